"""`compare`: runs side by side, with their differences paired on the clips that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from paravox.errors import InputError, unknown
from paravox.evaluation.pairing import shared_clips
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES, FORMAT, EvaluationResults, Scoreboard
from paravox.evaluation.scoring import FoldPredictions, ScoredUnits, ScoreGroup, Scorer
from paravox.metrics import Estimate, wording
from paravox.metrics.intervals import ALPHA, corrected

MOST_ENTRIES = 50


@dataclass(frozen=True)
class Entry:
    """One system of one run, on the shared clips."""

    name: str
    run: str
    system: str
    description: str
    score: Estimate  # With repeats, their mean.
    repeats: list[float]  # The score under each seed.
    clips: int  # All that its own report scores.
    optimistic: str | None  # Why, as a sentence.


@dataclass(frozen=True)
class Difference:
    """The first entry's score less the second's."""

    first: str
    second: str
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
    metric: str
    shared: Scoreboard  # What was scored. It has no rows.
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
                description=next((s.description for s in results.systems if s.name == system), ""),
                score=units[name].estimate(),
                repeats=[one.score.value for one in repeats],
                clips=boards[run].clips,
                optimistic=boards[run].optimistic or picked,
            )
        )
    known = boards[first].speakers is not None
    board = Scoreboard(
        name="shared",
        folds=[],
        optimistic=None,
        unit=unit,
        intervals_over=boards[first].intervals_over,
        clips=len(corpus),
        speakers=len(np.unique(scorer.speakers)) if known else None,
        chance=units[entries[0].name].chance,
        rows=[],
        averaged=averaged,
    )
    return ComparisonResults(
        label=scorer.task.label,
        metric=scorer.task.metric,
        shared=board,
        entries=entries,
        differences=_differences(units, reference),
        settings=_differing({name: _settings(run.results) for name, run in runs.items()}),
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


def _differences(units: Mapping[str, ScoredUnits], reference: str | None) -> list[Difference]:
    if reference is None:
        pairs = list(combinations(units, 2))
    elif reference in units:
        pairs = [(name, reference) for name in units if name != reference]
    else:
        raise unknown("entry", reference, units, where="--reference")
    p = [(units[first].score - units[second].score).p_value() for first, second in pairs]
    return [
        Difference(first, second, units[first].lead_over(units[second]), own, holm)
        for (first, second), own, holm in zip(pairs, p, corrected(p, "holm").tolist(), strict=True)
    ]


def _settings(results: EvaluationResults) -> dict[tuple[str, str], str]:
    """Return all that may differ between runs, by owner (a system or a library) and name."""
    own = {
        "corpus": results.corpus.source,
        "test corpus": results.test_corpus and results.test_corpus.source,
        "label": results.label,
        "selection": " ".join(line for one in results.curation for line in one.sentences()),
        "clips": f"{results.corpus.clips:,}",
        "protocol": results.protocol,
        "unit": results.scoreboards[-1].unit,
        "false alarms": results.false_alarms,
        "seeds": results.repeats.seeds if results.repeats else results.seed,
        "systems": [run.name for run in results.systems if run.name not in BASELINES],
    }
    found: dict[tuple[str, str], object] = {("", name): value for name, value in own.items()}
    for run in results.systems:
        if run.name not in BASELINES:
            found |= {(run.name, name): value for name, value in run.settings.items()}
    found |= {(f"version of {name}", ""): value for name, value in results.versions.items()}
    return {key: "" if value is None else wording.setting(value) for key, value in found.items()}


def _differing(runs: Mapping[str, Mapping[tuple[str, str], str]]) -> dict[str, dict[str, str]]:
    """A system's setting differs only between the runs that have the system."""
    owners = {run: {owner for owner, _ in settings} for run, settings in runs.items()}
    differing = {}
    for key in dict.fromkeys(key for settings in runs.values() for key in settings):
        values = {run: runs[run].get(key, "") for run in runs if key[0] in owners[run]}
        if len(set(values.values())) > 1:
            differing[".".join(filter(None, key))] = values
    return differing
