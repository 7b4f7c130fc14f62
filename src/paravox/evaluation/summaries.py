"""The record of a run: its corpus, what each system chose, and the software."""

import platform
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version

import numpy as np

from paravox import features
from paravox.corpus import Corpus
from paravox.corpus.splits import speaker_of
from paravox.corpus.task import Task
from paravox.evaluation.protocol import Fold
from paravox.evaluation.results import CorpusSummary, FoldRun, Setting, SystemRun, Trial
from paravox.systems.fitting import Fit, Record
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.settings import settings_of
from paravox.systems.system import Recipe, System
from paravox.version import __version__

LIBRARIES = ("numpy", "numba", "scikit-learn", "soundfile", "soxr")


def corpus_summary(corpus: Corpus, task: Task, seconds: float | None) -> CorpusSummary:
    truth = task.truth(corpus)
    known = all(clip.speaker is not None for clip in corpus.clips)
    return CorpusSummary(
        source=corpus.source,
        clips=len(corpus),
        speakers=len({speaker_of(clip) for clip in corpus.clips}) if known else None,
        seconds=seconds,
        class_clips=[int(np.sum(truth == number)) for number in range(len(task.classes))],
    )


def system_runs(
    recipe: Recipe, fitted: Sequence[tuple[Fold, Fit]], seconds: np.ndarray
) -> list[SystemRun]:
    runs = []
    for system in recipe.systems:
        records = {fold.name: one.records[system.name] for fold, one in fitted}
        notes = dict.fromkeys(note for record in records.values() for note in record.notes)
        names: list[Setting] = [one.name for one in system.features]
        runs.append(
            SystemRun(
                name=system.name,
                description=system.description,
                source=system.source,
                settings={"features": names, **settings_of(system.learner)},
                notes=[*_cut(system, seconds), *notes],
                folds=[_fold_run(name, record) for name, record in records.items()],
            )
        )
    if recipe.fused:
        weights = {fold.name: dict(one.ensemble.weights) for fold, one in fitted}
        runs.insert(len(runs) - 1, fusion_run(recipe.fusion, recipe.fused, weights))
    return runs


def fusion_run(
    fusion: Fusion, members: Sequence[str], weights: dict[str, dict[str, float]]
) -> SystemRun:
    """`weights` has the members' weights in each fold."""
    folds = [FoldRun(name, {**own}, 1.0, [], []) for name, own in weights.items()]
    return SystemRun(FUSION, fusion.describe(members), "", settings_of(fusion), [], folds)


def versions(extras: Iterable[str] = ()) -> dict[str, str]:
    own = {"paravox": __version__, "features": str(features.VERSION)}
    libraries = {name: version(name) for name in dict.fromkeys([*LIBRARIES, *extras])}
    return own | {"python": platform.python_version()} | libraries


def _fold_run(name: str, record: Record) -> FoldRun:
    tuning = record.tuning
    trials = [Trial(dict(choice), score) for choice, score in tuning.trials.items()]
    return FoldRun(name, dict(tuning.choice), tuning.temperature, trials, record.losses)


def _cut(system: System, seconds: np.ndarray) -> Iterator[str]:
    if (most := getattr(system.learner, "max_seconds", None)) is None:
        return
    lost = np.maximum(seconds - most, 0)
    extent = (
        f"That cut {np.count_nonzero(lost):,} of {len(seconds):,} clips, and "
        f"{lost.sum() / seconds.sum():.1%} of all audio."
    )
    yield f"It hears at most {most:g} s of a clip. {extent if lost.any() else 'None was longer.'}"
