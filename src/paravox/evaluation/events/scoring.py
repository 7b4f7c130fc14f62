"""From held-out recordings' events to a scoreboard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paravox.corpus.splits import count_speakers
from paravox.evaluation.events.prepare import AnnotatedRecording
from paravox.evaluation.events.results import EventScoreboard, TradeOff
from paravox.evaluation.scoring import ScoreGroup
from paravox.inference.prediction import Prediction
from paravox.metrics import Estimate
from paravox.metrics.events import METRICS, Counts, Event, count_events

_POINTS = 25  # Of the trade-off curve.


@dataclass(frozen=True, eq=False)
class Outcome:
    """A held-out recording."""

    recording: AnnotatedRecording
    fold: str
    threshold: float
    candidates: list[Prediction]  # Also those below the threshold.

    def rows(self, threshold: float | None = None) -> list[Prediction]:
        least = self.threshold if threshold is None else threshold
        return [row for row in self.candidates if _confidence(row) > least]

    def events(self, threshold: float | None = None) -> list[Event]:
        return [Event(row.start, row.end, row.label) for row in self.rows(threshold)]

    def counts(self, threshold: float | None = None, label: str | None = None) -> Counts:
        truth, predicted = (
            [event for event in events if label in (None, event.label)]
            for events in (self.recording.events, self.events(threshold))
        )
        return count_events(truth, predicted, self.recording.seconds)


def scoreboard(
    group: ScoreGroup, outcomes: Sequence[Outcome], classes: Sequence[str]
) -> EventScoreboard:
    own = [
        one
        for one in outcomes
        if one.fold in group.folds and group.corpus in (None, one.recording.clip.corpus)
    ]
    speakers = _by_speaker(own)
    return EventScoreboard(
        name=group.name,
        folds=list(group.folds),
        recordings=len(own),
        people=count_speakers([one.recording.clip for one in own]),
        scores=_estimates(speakers),
        by_class={name: _estimates(_by_speaker(own, name)) for name in classes if len(classes) > 1},
        counts=Counts(*np.sum([*speakers.values()], axis=0).tolist())._asdict(),
        speakers={name: counts.tolist() for name, counts in speakers.items()},
        trade_off=_trade_off(own),
    )


def _by_speaker(outcomes: Sequence[Outcome], label: str | None = None) -> dict[str, np.ndarray]:
    """A recording of several speakers counts for its first."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(Counts._fields)))
    for one in outcomes:
        totals[one.recording.clip.speaker or one.recording.clip.file] += one.counts(label=label)
    return dict(sorted(totals.items()))


def _estimates(speakers: dict[str, np.ndarray]) -> dict[str, Estimate]:
    tallies = np.array([*speakers.values()])
    return {name: metric.estimate(tallies) for name, metric in METRICS.items()}


def _trade_off(outcomes: Sequence[Outcome]) -> list[TradeOff]:
    """The points are dense where the first events are lost, where one would choose."""
    scores = [_confidence(row) for one in outcomes for row in one.candidates]
    shares = np.linspace(0, 1, _POINTS) ** 2
    points = []
    for threshold in np.unique([0, *np.quantile(scores or [0], shares[1:-1])]).tolist():
        total = np.sum([one.counts(threshold) for one in outcomes], axis=0)
        points.append(TradeOff(threshold, {n: float(m(total)) for n, m in METRICS.items()}))
    return points


def _confidence(row: Prediction) -> float:
    assert row.scores is not None
    return 1 - float(row.scores[0])
