"""From scores for windows and frames to events.

A system says whether a window holds an event, and of which class. Within a run of such windows,
another says which frames belong to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paravox.audio import RATE, Audio
from paravox.audio.windows import Windowing
from paravox.features import FeatureBatch
from paravox.features.envelope import FRAME_RATE, PAST, in_context
from paravox.systems.ensemble import Member

_TINY = 1e-15
_BACKGROUND = 0.55  # A frame must score this for it. A little above half keeps events in one piece.
_BOUT_PAUSE_S = 1.5  # An event that follows another so soon has at least that one's score.


@dataclass(frozen=True)
class Detection:
    """How a model finds events. A score is the probability that a window holds one."""

    window_s: float  # Each window starts halfway through the one before.
    rate: int  # The band that it hears is that of this sample rate.
    floor: float  # Windows that score less hold no events.
    threshold: float  # An event takes such a `paired` score, itself or earlier in its bout.
    pause_s: float  # Shorter pauses do not end an event.
    shortest_s: float
    false_alarms: float | None  # The rate per hour that set the threshold, if one did.

    @property
    def windowing(self) -> Windowing:
        return Windowing(self.window_s, self.window_s / 2)

    @property
    def delay_s(self) -> float:
        """The most audio that must follow an event's end before it is known."""
        return round(self.window_s + self.pause_s, 2)


@dataclass(frozen=True, eq=False)
class Detector:
    detection: Detection
    boundaries: Member  # It scores frames.


class Found(NamedTuple):
    start: float
    end: float
    scores: np.ndarray  # The background's first.


def within_band(samples: np.ndarray, rate: int) -> np.ndarray:
    """Return 16 kHz samples with no more in them than this sample rate can hold."""
    return Audio(samples, RATE, RATE).at(rate).at(RATE).samples[: len(samples)]


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the probability whose log odds are the mean of those of two windows.

    Two windows hear each moment. A sound that fools one of them less often fools both.

    >>> paired(np.array([0.9, 0.8]), np.array([0.1, 0.8])).round(2)
    array([0.5, 0.8])
    """
    odds = [
        np.sqrt(np.maximum(a, _TINY) * np.maximum(b, _TINY))
        for a, b in ((first, second), (1 - first, 1 - second))
    ]
    return odds[0] / (odds[0] + odds[1])


class Decoder:
    """Follows one recording, window by window. Events of any score above the floor come out."""

    def __init__(self, detector: Detector) -> None:
        self._boundaries, detection = detector.boundaries, detector.detection
        self._hop, self._pause, self._shortest = (
            round(seconds * FRAME_RATE)
            for seconds in (detection.window_s / 2, detection.pause_s, detection.shortest_s)
        )
        # The latest frames of a run of windows, from frame `_first`, and their windows' scores.
        self._envelope = self._scores = np.empty((0, 0), np.float32)
        self._first = self._decided = 0
        self._event: _Event | None = None
        self._latest = _Event(0, 0, 1.0, 0.0)  # That was found.
        # Scores for the background: the last window's, and that paired with the one before.
        self._before: np.ndarray | None = None
        self._background = 1.0

    def feed(self, start_s: float, scores: np.ndarray, envelope: np.ndarray | None) -> list[Found]:
        """Take the next window. One below the floor has no `envelope`."""
        start = round(start_s * FRAME_RATE)
        before, self._before = self._before, scores[:1]
        self._background = (scores if before is None else paired(before, scores[:1]))[0]
        if envelope is not None:
            self._join(start, np.tile(scores, (len(envelope), 1)), envelope)
        return list(self._decide(start + self._hop))

    def flush(self) -> list[Found]:
        found = list(self._decide(self._first + len(self._envelope)))
        return found + list(self._close())

    def _join(self, start: int, scores: np.ndarray, envelope: np.ndarray) -> None:
        end = self._first + len(self._envelope)
        if start > end or not len(self._envelope):
            self._first, self._envelope, self._scores = start, envelope, scores
            return
        seam, first = (start + end) // 2, max(self._first, self._decided - PAST)
        kept = slice(first - self._first, seam - self._first)
        self._envelope = np.vstack([self._envelope[kept], envelope[seam - start :]])
        self._scores = np.vstack([self._scores[kept], scores[seam - start :]])
        self._first = first

    def _decide(self, until: int) -> Iterator[Found]:
        first, end = max(self._decided, self._first), self._first + len(self._envelope)
        if first < min(until, end):
            frames = slice(first - self._first, until - self._first)
            rows = FeatureBatch.of_rows(in_context(self._envelope, frames))
            own = self._boundaries.scores({self._boundaries.system.features: rows})
            votes = own[:, 1:] * self._scores[frames, 1:]
            edges = np.flatnonzero(np.diff(own[:, 0] < _BACKGROUND, prepend=False, append=False))
            for start, stop in edges.reshape(-1, 2).tolist():
                if self._event and first + start - self._event.end >= self._pause:
                    yield from self._close()
                event = self._event = self._event or self._open(first + start)
                event.end, event.background = first + stop, min(event.background, self._background)
                event.votes += votes[start:stop].sum(axis=0)
        self._decided = max(self._decided, until)
        if self._event and self._decided - self._event.end >= self._pause:
            yield from self._close()

    def _open(self, start: int) -> "_Event":
        in_bout = start - self._latest.end < _BOUT_PAUSE_S * FRAME_RATE
        return _Event(start, 0, self._latest.background if in_bout else 1.0, 0.0)

    def _close(self) -> Iterator[Found]:
        event, self._event = self._event, None
        if event and event.end - event.start >= self._shortest:
            self._latest = event
            shares = (event.votes + 1e-30) / np.sum(event.votes + 1e-30)
            scores = np.r_[event.background, (1 - event.background) * shares]
            yield Found(event.start / FRAME_RATE, event.end / FRAME_RATE, scores)


@dataclass
class _Event:
    start: int
    end: int
    background: float  # Its lowest score among the windows that vouch for the event.
    votes: np.ndarray | float  # For each class.
