"""The record of a run: its scores, its corpus, what each system chose, and the software."""

import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from paravox import features
from paravox.corpus import Corpus
from paravox.corpus.task import Task
from paravox.evaluation.findings.explanations import AttentionExample
from paravox.evaluation.findings.listening import with_listening
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import (
    BASELINES,
    CorpusSummary,
    EvaluationResults,
    FoldRun,
    Scoreboard,
    Setting,
    SystemRun,
    Trial,
)
from paravox.evaluation.scoring import Scorer, SystemPredictions
from paravox.features import registry
from paravox.metrics import wording
from paravox.options import TrainOptions
from paravox.systems.fitting import FitResult
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.settings import settings_of
from paravox.systems.system import Recipe, System
from paravox.systems.tuning import TuningResult
from paravox.version import __version__

LIBRARIES = ("numpy", "numba", "scikit-learn", "soundfile", "soxr")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results, and the arrays behind them that `results.json` does not hold."""

    results: EvaluationResults
    scorer: Scorer  # It has the clips that the predictions count, and their truth.
    predictions: SystemPredictions
    attention: list[AttentionExample] = field(default_factory=list)
    filters: dict[str, np.ndarray] = field(default_factory=dict)  # By system: (filters, taps).
    repeats: Mapping[int, SystemPredictions] = field(default_factory=dict)  # Of the later seeds.


def results(
    scorer: Scorer,
    protocol: Protocol,
    outputs: SystemPredictions,
    headline: str | None,
    needs: Iterable[str] = (),
    **fields: Any,
) -> EvaluationResults:
    """Score each group of a protocol. Without a `headline`, the best system becomes it."""
    task, optimistic = scorer.task, None
    if headline is None:
        headline = scorer.best(outputs, protocol.selection or protocol.groups[-1])
        if protocol.selection is None:
            optimistic = (
                f"It is the best of {len(outputs.keys() - {*BASELINES})} systems on these very "
                "clips, so its score is optimistic."
            )
    scored = EvaluationResults(
        label=task.label,
        classes=list(task.classes),
        metric=task.metric,
        protocol=protocol.text,
        headline=headline,
        headline_optimistic=optimistic,
        scoreboards=scoreboards(scorer, protocol, outputs, headline),
        positive=None if scorer.positive is None else task.classes[scorer.positive],
        by=scorer.by,
        curation=list(scorer.corpus.curation),
        versions=versions(needs),
        **fields,
    )
    return with_listening(scored, scorer, outputs)


def versions(needs: Iterable[str]) -> dict[str, str]:
    own = {"paravox": __version__, "features": str(features.VERSION)}
    libraries = {name: version(name) for name in (*LIBRARIES, *needs)}
    return own | {"python": platform.python_version()} | libraries


def scoreboards(
    scorer: Scorer, protocol: Protocol, outputs: SystemPredictions, headline: str
) -> list[Scoreboard]:
    made = []
    for group in protocol.groups:
        parts = (scorer.scoreboard(outputs, part, headline) for part in group.parts)
        made += [replace(part, part_of=group.name) for part in parts]
        made.append(scorer.scoreboard(outputs, group, headline))
    return made


def corpus_summaries(
    audited: AuditedCorpus, tests: Sequence[Corpus], scorer: Scorer, seconds: np.ndarray
) -> dict[str, Any]:
    """Return the results' fields that describe what was learnt from and what was only tested."""

    def summary(source: str, chosen: np.ndarray) -> CorpusSummary:
        return corpus_summary(scorer, source, np.flatnonzero(chosen), seconds)

    names = list(dict.fromkeys(audited.corpora.tolist()))
    tested = np.isin(audited.corpora, names[len(names) - len(tests) :])
    several = len(tests) > 1 or len(names) - len(tests) > 1
    return {
        "corpus": summary(audited.corpus.source, ~tested),
        "test_corpus": summary(", ".join(one.source for one in tests), tested) if tests else None,
        "corpora": [summary(name, audited.corpora == name) for name in names if several],
    }


def corpus_summary(
    scorer: Scorer, source: str, rows: np.ndarray, seconds: np.ndarray | None = None
) -> CorpusSummary:
    return CorpusSummary(
        source=source,
        clips=len(rows),
        speakers=scorer.count_speakers(rows),
        seconds=None if seconds is None else float(seconds[rows].sum()),
        class_clips=[int(np.sum(scorer.truth[rows] == n)) for n in range(len(scorer.task.classes))],
        unit="step" if scorer.task.is_trace else "clip",
    )


def system_runs(
    recipe: Recipe, fits: Mapping[Fold, FitResult], task: Task, seconds: np.ndarray
) -> list[SystemRun]:
    names = {one: fold.name for fold, one in fits.items()}  # Folds may share a fit.
    runs = []
    for system in recipe.systems:
        tunings = {name: one.tunings[system.name] for one, name in names.items()}
        notes = dict.fromkeys(note for tuning in tunings.values() for note in tuning.notes)
        read: list[Setting] = [str(one.name) for one in system.features]
        original_rate = system.name not in BASELINES and any(
            map(registry.reads_original_rate, system.features)
        )
        runs.append(
            SystemRun(
                name=system.name,
                description=_described(system),
                source=system.source,
                settings={"features": read, **system.learner.fixed_settings, **system.settings},
                notes=[*system.notes, *_cut(system, seconds), *notes],
                original_rate=original_rate,
                folds=[_fold_run(name, tuning) for name, tuning in tunings.items()],
                equal_priors=system.learner.equal_priors if task.classes else None,
            )
        )
    if recipe.fused:
        weights = {name: dict(one.ensemble.weights) for one, name in names.items()}
        fused = fusion_run(recipe.fusion, recipe.fused, weights)
        if task.classes:
            equal = all(run.equal_priors for run in runs if run.name in recipe.fused)
            fused = replace(fused, equal_priors=equal)
        runs.insert(sum(run.name not in BASELINES for run in runs), fused)
    return runs


def changed_settings(recipe: Recipe, options: TrainOptions) -> dict[str, str]:
    """Return what `--epochs` and `--set` changed, under the names that `--set` takes."""
    networks = (system for system in recipe.systems if "epochs" in settings_of(system.learner))
    epochs = {f"{system.name}.epochs": options["epochs"] for system in networks}
    changed = {**epochs, **(options["settings"] or {})}
    return {name: wording.setting(value) for name, value in changed.items() if value is not None}


def fusion_run(
    fusion: Fusion, members: Sequence[str], weights: dict[str, dict[str, float]]
) -> SystemRun:
    """`weights` has the members' weights in each fold."""
    folds = [FoldRun(name, {**own}, 1.0, [], []) for name, own in weights.items()]
    return SystemRun(FUSION, fusion.describe(members), "", settings_of(fusion), [], folds)


def _described(system: System) -> str:
    steps = system.robustness.steps()
    return system.description + (f", in a system that {', '.join(steps)}" if steps else "")


def _fold_run(name: str, tuning: TuningResult) -> FoldRun:
    trials = [Trial(dict(params), score) for params, score in tuning.trials.items()]
    return FoldRun(name, dict(tuning.params), tuning.temperature, trials, [*tuning.losses])


def _cut(system: System, seconds: np.ndarray) -> Iterator[str]:
    if (most := system.learner.longest_s) is None:
        return
    lost = np.maximum(seconds - most, 0)
    extent = "None was longer."
    if lost.any():
        extent = (
            f"That cut {np.count_nonzero(lost):,} of {len(seconds):,} clips, and "
            f"{lost.sum() / seconds.sum():.1%} of all audio."
        )
    yield f"It hears at most {most:g} s of a clip. {extent}"
