"""Scores of timed events, from counts that add up over recordings.

Event F1 and segment F1 are those of Mesaros et al. (2016), as `sed_eval` computes them.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paravox.metrics.intervals import Estimate, jackknife, widen_to_binomial

COLLAR_S, COLLAR_SHARE = 0.2, 0.2  # An end may also be off by this share of its event's length.
SEGMENT_S = 1.0
# Events nearer to each other are one episode, false ones count once, and background lies farther.
APART_S = 5.0


class Event(NamedTuple):
    start: float
    end: float
    label: str


class Counts(NamedTuple):
    """Of a recording or a sum of them. Each field may be an array."""

    events: float
    found: float  # Overlapped by a predicted event of their class.
    episodes: float
    episodes_found: float
    predicted: float
    matched: float  # One to one, with start and end within the collars.
    segments: float
    predicted_segments: float
    matched_segments: float
    # These are of all classes together.
    false_alarms: float = 0
    hours: float = 0
    background_alarms: float = 0
    background_hours: float = 0


@dataclass(frozen=True)
class Metric:
    """A ratio of counts."""

    parts: Callable[[Counts], tuple[float, float]]
    is_rate: bool = False  # Per hour, and not a share.

    def __call__(self, tallies: np.ndarray) -> np.ndarray:
        """Return the score of `Counts` along the last axis, or NaN."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.divide(*self.parts(Counts(*np.moveaxis(tallies, -1, 0))))

    def estimate(self, tallies: np.ndarray) -> Estimate:
        """`tallies` has the `Counts` of each speaker."""
        from scipy.special import gammaincinv

        part, whole = self.parts(Counts(*tallies.sum(axis=0)))
        if not whole:
            return Estimate(math.nan, math.nan, math.nan)
        left_out = jackknife(self, tallies)
        if not self.is_rate:
            return widen_to_binomial(left_out.estimate(0, 1), np.array([part]), np.array([whole]))
        # A few alarms tell the jackknife little, so the interval is at least Poisson's.
        low, high = np.nan_to_num(gammaincinv([part, part + 1], [0.025, 0.975])) / whole
        own = left_out.estimate(0, math.inf)
        if math.isfinite(own.high):
            low, high = min(low, own.low), max(high, own.high)
        return Estimate(own.value, float(low), float(high))


METRICS = {
    "events_found": Metric(lambda n: (n.found, n.events)),
    "episodes_found": Metric(lambda n: (n.episodes_found, n.episodes)),
    "false_alarms_per_hour": Metric(lambda n: (n.false_alarms, n.hours), is_rate=True),
    "background_alarms_per_hour": Metric(
        lambda n: (n.background_alarms, n.background_hours), is_rate=True
    ),
    "event_f1": Metric(lambda n: (2 * n.matched, n.events + n.predicted)),
    "segment_f1": Metric(lambda n: (2 * n.matched_segments, n.segments + n.predicted_segments)),
}


def count_events(truth: Sequence[Event], predicted: Sequence[Event], seconds: float) -> Counts:
    """Compare the events of one recording, each class by itself."""
    totals, false_starts = np.zeros(len(Counts._fields)), []
    for label in {event.label for event in (*truth, *predicted)}:
        true = spans_of(event for event in truth if event.label == label)
        said = spans_of(event for event in predicted if event.label == label)
        totals += _count_class(true, said)
        false_starts += said[~overlapped(said, true), 0].tolist()
    near = joined(np.clip(widened(spans_of(truth)), 0, seconds), 0)
    said = spans_of(predicted)
    return Counts(*totals.tolist())._replace(
        false_alarms=count_alarms(false_starts),
        hours=seconds / 3600,
        background_alarms=count_alarms(said[~overlapped(said, near), 0].tolist()),
        background_hours=max(0.0, round(seconds - float(np.diff(near).sum()), 6)) / 3600,
    )


def _count_class(true: np.ndarray, said: np.ndarray) -> Counts:
    found, episodes = overlapped(true, said), joined(true, APART_S)
    true_segments, said_segments = _segments(true), _segments(said)
    return Counts(
        events=len(true),
        found=found.sum(),
        episodes=len(episodes),
        episodes_found=overlapped(episodes, true[found]).sum(),
        predicted=len(said),
        matched=_matches(true, said),
        segments=len(true_segments),
        predicted_segments=len(said_segments),
        matched_segments=len(true_segments & said_segments),
    )


def count_alarms(starts: Iterable[float]) -> int:
    """An alarm is silent for `APART_S` after it has gone off.

    >>> count_alarms([0, 1, 4, 7, 20])
    3
    """
    alarms, last = 0, -math.inf
    for start in sorted(starts):
        if start - last > APART_S:
            alarms, last = alarms + 1, start
    return alarms


def spans_of(events: Iterable[Event]) -> np.ndarray:
    """Return (events, 2) starts and ends, in order."""
    return np.array(sorted(event[:2] for event in events), float).reshape(-1, 2)


def widened(spans: np.ndarray) -> np.ndarray:
    """Return the spans with all that is too near them to be background."""
    return spans + np.array([-APART_S, APART_S])


def joined(spans: np.ndarray, gap: float) -> np.ndarray:
    """Join spans, which are in order, across gaps up to this long."""
    if not len(spans):
        return spans
    reach = np.maximum.accumulate(spans[:, 1])
    breaks = np.flatnonzero(spans[1:, 0] - reach[:-1] > gap)
    return np.column_stack([spans[np.r_[0, breaks + 1], 0], reach[np.r_[breaks, -1]]])


def overlapped(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each span whether any of the others, which are in order, shares time with it."""
    reach = np.r_[-math.inf, np.maximum.accumulate(others[:, 1])]
    return reach[others[:, 0].searchsorted(spans[:, 1])] > spans[:, 0]


def _segments(spans: np.ndarray) -> set[int]:
    bounds = (spans / SEGMENT_S).tolist()
    return {n for start, end in bounds for n in range(math.floor(start), math.ceil(end))}


def _matches(true: np.ndarray, said: np.ndarray) -> int:
    from scipy.sparse import csgraph, csr_array

    nearby = said[:, 0].searchsorted(true[:, :1] + [-2 * COLLAR_S, 2 * COLLAR_S]).tolist()
    pairs = [
        (row, column)
        for row, (start, end) in enumerate(true.tolist())
        for column in range(*nearby[row])
        if abs(start - said[column, 0]) <= COLLAR_S
        and abs(end - said[column, 1]) <= max(COLLAR_S, COLLAR_SHARE * (end - start))
    ]
    if len({row for row, _ in pairs}) == len({column for _, column in pairs}) == len(pairs):
        return len(pairs)
    graph = csr_array((np.ones(len(pairs)), np.array(pairs, np.int32).T))
    return int(np.sum(csgraph.maximum_bipartite_matching(graph) >= 0))
