"""`compare` for runs on events, which are paired on each speaker's counts."""

from collections.abc import Mapping

import numpy as np

from paravox.comparison.run import (
    ComparisonResults,
    Entry,
    Shared,
    differences,
    differing_settings,
)
from paravox.errors import InputError
from paravox.evaluation.events.results import EventResults
from paravox.metrics import jackknife
from paravox.metrics.events import METRICS, Counts
from paravox.metrics.wording import ALARM_RATE
from paravox.text import listing

# A detector buys found events with false alarms, so no one score says which is better.
COMPARED = {
    "events found": "events_found",
    ALARM_RATE: "false_alarms_per_hour",
    "event F1": "event_f1",
    "segment F1": "segment_f1",
}
_OF_THE_TRUTH = [Counts._fields.index(name) for name in ("events", "episodes", "segments", "hours")]


def compare(runs: Mapping[str, EventResults], reference: str | None) -> ComparisonResults:
    tallies = _shared_tallies(runs)
    entries, scores = [], {}
    for title, name in COMPARED.items():
        metric = METRICS[name]
        scores[title] = {run: jackknife(metric, own) for run, own in tallies.items()}
        for run, results in runs.items():
            score = metric.estimate(tallies[run])
            size = int(results.primary.counts["events"])
            entries.append(Entry(run, run, results.headline, title, score, [score.value], size))
    first = next(iter(tallies.values()))
    return ComparisonResults(
        label=next(iter(runs.values())).label,
        metrics=list(COMPARED),
        shared=Shared("event", int(Counts(*first.sum(axis=0)).events), len(first)),
        entries=entries,
        differences=differences(scores, reference),
        settings=differing_settings({name: (_settings(run), run) for name, run in runs.items()}),
        commands={name: run.command for name, run in runs.items()},
    )


def _shared_tallies(runs: Mapping[str, EventResults]) -> dict[str, np.ndarray]:
    """Return each run's `Counts` for the speakers whom all of them scored."""
    (first, leader), *others = runs.items()
    if not others:
        raise InputError("A run on events has one detector. Name a second folder of results.")
    boards = {name: run.primary.speakers for name, run in runs.items()}
    speakers = [one for one in boards[first] if all(one in own for own in boards.values())]
    if len(speakers) < 2:
        raise InputError(
            f"{listing(runs)} have under two speakers in common, so they cannot be paired. "
            "Evaluate the detectors on the same corpus, with the same --speaker."
        )
    tallies = {name: np.array([own[one] for one in speakers]) for name, own in boards.items()}
    for name, run in others:
        if sorted(run.classes) != sorted(leader.classes):
            raise InputError(
                f"{first} finds {listing(leader.classes)}, but {name} finds "
                f"{listing(run.classes)}. Their scores cannot be paired."
            )
        ours, theirs = (tallies[one][:, _OF_THE_TRUTH] for one in (first, name))
        if len(unlike := np.flatnonzero(~np.isclose(ours, theirs, rtol=1e-3).all(axis=1))):
            raise InputError(
                f"{first} and {name} have other recordings or other true events for "
                f"{listing(speakers[n] for n in unlike)}. Evaluate both on the same table."
            )
    return tallies


def _settings(results: EventResults) -> dict[str, object]:
    return {
        "corpus": results.source,
        "recordings": results.primary.recordings,
        "protocol": results.protocol,
        "false alarms": next(iter(results.detections.values())).false_alarms,
        "seeds": results.seed,
    }
