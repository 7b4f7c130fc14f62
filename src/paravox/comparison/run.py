"""`compare`: runs side by side, with their differences paired on the clips that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from paravox.comparison.pairing import shared_clips
from paravox.errors import InputError, unknown
from paravox.evaluation.events.results import EventResults
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES, FORMAT, EvaluationResults
from paravox.evaluation.scoring import FoldPredictions, ScoredUnits, ScoreGroup, Scorer
from paravox.metrics import Estimate, Jackknife, wording
from paravox.metrics.intervals import ALPHA, corrected

MOST_ENTRIES = 50


@dataclass(frozen=True)
class Shared:
    """What all the runs scored."""

    unit: Literal["clip", "speaker", "step", "event"]
    size: int  # Clips, or the steps of traces, or true events.
    speakers: int | None
    chance: float | None = None
    averaged: bool = False  # Scores are means over corpora or test sets.


@dataclass(frozen=True)
class Entry:
    """One score of one system of one run, on what is shared."""

    name: str
    run: str
    system: str
    metric: str
    score: Estimate  # With repeats, their mean.
    repeats: list[float]  # The score under each seed.
    size: int  # Of all that its own report scores.
    description: str = ""
    optimistic: str | None = None  # Why, as a sentence.


@dataclass(frozen=True)
class Difference:
    """The first entry's score less the second's."""

    first: str
    second: str
    metric: str
    difference: Estimate  # Its interval holds for this pair alone.
    p: float
    p_holm: float  # Corrected for all the pairs.

    @property
    def is_clear(self) -> bool:
        return self.p_holm < ALPHA


@dataclass(frozen=True)
class ComparisonResults:
    """The schema of `comparison.json`. Scores are fractions."""

    label: str
    metrics: list[str]
    shared: Shared
    entries: list[Entry]
    differences: list[Difference]
    settings: dict[str, dict[str, str]]  # Those that differ: each run's value, if it has one.
    commands: dict[str, str]  # By run.
    format: int = FORMAT


def compare(
    runs: Mapping[str, Evaluation], systems: Sequence[str], reference: str | None
) -> ComparisonResults:
    """Compare every pair of entries, or each with the `reference`."""
    chosen, shared = _chosen(runs, systems), shared_clips(runs)
    first = next(iter(runs))
    boards = {name: run.results.scoreboards[-1] for name, run in runs.items()}
    # Where the runs were scored differently, all are scored in the plainer way.
    by_speaker = all(board.unit == "speaker" for board in boards.values())
    unit: Literal["clip", "speaker"] = "speaker" if by_speaker else "clip"
    averaged = all(board.averaged for board in boards.values())
    corpus = runs[first].scorer.corpus.take(shared[first])
    scorer = Scorer(corpus, runs[first].scorer.task, {"unit": unit})

    entries, units = [], {}
    for name, (run, system) in chosen.items():
        repeats = _repeats(runs[run], system, shared[run], scorer, averaged)
        units[name], results = ScoredUnits.mean(repeats), runs[run].results
        picked = results.headline_optimistic if system == results.headline else None
        entries.append(
            Entry(
                name=name,
                run=run,
                system=system,
                metric=results.metric,
                description=next((s.description for s in results.systems if s.name == system), ""),
                score=units[name].estimate(),
                repeats=[one.score.value for one in repeats],
                size=boards[run].clips,
                optimistic=boards[run].optimistic or picked,
            )
        )
    speakers = boards[first].speakers and len(np.unique(scorer.speakers))
    kind: Literal["clip", "speaker", "step"] = "step" if boards[first].unit == "step" else unit
    scores, metric = {name: one.score for name, one in units.items()}, scorer.task.metric
    settings = {name: (_settings(run.results), run.results) for name, run in runs.items()}
    return ComparisonResults(
        label=scorer.task.label,
        metrics=[metric],
        shared=Shared(kind, len(corpus), speakers, units[entries[0].name].chance, averaged),
        entries=entries,
        differences=differences({metric: scores}, reference),
        settings=differing_settings(settings),
        commands={name: run.results.command for name, run in runs.items()},
    )


def _chosen(runs: Mapping[str, Evaluation], systems: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the run and the system of each entry, under the shortest names that differ."""
    known = [system for run in runs.values() for system in run.predictions]
    if strange := set(systems) - {*known, "all"}:
        raise unknown("system", min(strange), known, where="--systems")
    everything = "all" in systems or (len(runs) == 1 and not systems)
    chosen = {}
    for name, run in runs.items():
        own = [s for s in run.predictions if s in systems or (everything and s not in BASELINES)]
        for system in own or [run.results.headline]:
            entry = system if len(runs) == 1 else f"{name}: {system}" if own else name
            chosen[entry] = name, system
    if not 2 <= len(chosen) <= MOST_ENTRIES:
        raise InputError(
            f"A comparison takes 2 to {MOST_ENTRIES} systems, but these results give "
            f"{len(chosen)}. Name other folders of results, or choose with --systems."
        )
    return chosen


def _repeats(
    run: Evaluation, system: str, shared: np.ndarray, scorer: Scorer, averaged: bool
) -> list[ScoredUnits]:
    """Score a system's predictions for the shared clips, under each seed."""
    own = run.scorer.task
    numbers = np.array([scorer.task.number(name, where=own.label) for name in own.classes], int)
    units = []
    for outputs in (run.predictions, *run.repeats.values()):
        output = outputs[system]
        places = np.empty(len(run.scorer.corpus), np.int64)
        places[output.rows] = np.arange(len(output.rows))
        output = replace(output.take(places[shared]), rows=np.arange(len(shared)))
        group = ScoreGroup("shared", np.unique(output.folds).tolist(), averaged=averaged)
        units.append(scorer.units(_renumbered(output, numbers) if own.classes else output, group))
    return units


def _renumbered(output: FoldPredictions, numbers: np.ndarray) -> FoldPredictions:
    """Give the classes other numbers, since another spelling may have put them in another order."""
    return replace(
        output,
        predicted=numbers[output.predicted],
        scores=None if output.scores is None else output.scores[:, np.argsort(numbers)],
        operating_points={
            fold: replace(point, positive=int(numbers[point.positive]))
            for fold, point in output.operating_points.items()
        },
    )


def differences(
    scores: Mapping[str, Mapping[str, Jackknife]], reference: str | None
) -> list[Difference]:
    """Test the pairs of entries on each metric, and correct for all of these tests together."""
    names = list(next(iter(scores.values())))
    if reference is None:
        pairs = list(combinations(names, 2))
    elif (reference := str(reference).rstrip("/\\")) in names:  # A shell ends a folder with one.
        pairs = [(name, reference) for name in names if name != reference]
    else:
        raise unknown("entry", reference, names, where="--reference")
    gaps = {(a, b, metric): own[a] - own[b] for metric, own in scores.items() for a, b in pairs}
    p = [gap.p_value() for gap in gaps.values()]
    found = []
    for (a, b, metric), own, holm in zip(gaps, p, corrected(p, "holm").tolist(), strict=True):
        widest = {"CCC": 2, wording.ALARM_RATE: np.inf}.get(metric, 1)
        estimate = gaps[a, b, metric].estimate(-widest, widest)
        found.append(Difference(a, b, metric, estimate, own, holm))
    return found


def _settings(results: EvaluationResults) -> dict[str, object]:
    return {
        "corpus": results.corpus.source,
        "test corpus": results.test_corpus and results.test_corpus.source,
        "label": results.label,
        "selection": " ".join(line for one in results.curation for line in one.sentences()),
        f"{results.corpus.unit}s": f"{results.corpus.clips:,}",
        "protocol": results.protocol,
        "unit": results.scoreboards[-1].unit,
        "false alarms": results.false_alarms,
        "seeds": results.repeats.seeds if results.repeats else results.seed,
    }


def differing_settings(
    runs: Mapping[str, tuple[Mapping[str, object], EvaluationResults | EventResults]],
) -> dict[str, dict[str, str]]:
    """Given each run's own settings and its results, also compare its systems and software.

    A system's setting differs only between the runs that have the system, and so does a version.
    """
    owned: dict[str, dict[str, Mapping[str, object]]] = defaultdict(dict)
    for run, (own, results) in runs.items():
        systems = [system for system in results.systems if system.name not in BASELINES]
        owned[""][run] = {**own, "systems": [system.name for system in systems]}
        for system in (one for one in systems if one.settings):
            owned[f"{system.name}."][run] = system.settings
        for name, version in results.versions.items():
            owned[f"version of {name}"][run] = {"": version}
    differing = {}
    for owner, by_run in owned.items():
        for name in dict.fromkeys(name for settings in by_run.values() for name in settings):
            values = {run: settings.get(name) for run, settings in by_run.items()}
            texts = {run: "" if v is None else wording.setting(v) for run, v in values.items()}
            if len(set(texts.values())) > 1:
                differing[owner + name] = texts
    return differing
