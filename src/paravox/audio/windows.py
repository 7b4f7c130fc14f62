"""Windows along a recording of any length."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paravox.audio.cutting import Cut, Cutter, Cutting, SampleBuffer
from paravox.audio.samples import SHORTEST_S, span
from paravox.errors import InputError

LONGEST_WINDOW_S = 3600.0
SHORTEST_HOP_S = 0.010


@dataclass(frozen=True)
class Windowing(Cutting):
    """Windows of one length, since functionals of different lengths do not compare.

    Where 60 ms or more would be left over at the end, a last window ends with the recording. A
    recording shorter than a window is one window.

    >>> [first for first, _ in Windowing(2, 2).cut([np.zeros(300), np.zeros(200)], 100)]
    [0, 200, 300]
    """

    window_s: float
    hop_s: float

    @classmethod
    def of(cls, window_s: float | None, hop_s: float | None) -> "Windowing | None":
        """Check a user's `--window` and `--hop`. The hop defaults to the window."""
        if window_s is None:
            if hop_s is not None:
                raise InputError("--hop is the step from window to window, so give --window too.")
            return None
        if not SHORTEST_S <= window_s <= LONGEST_WINDOW_S:
            raise InputError(
                f"--window is {window_s:g}. Give it in seconds, "
                f"from {SHORTEST_S:g} to {LONGEST_WINDOW_S:g}."
            )
        if hop_s is not None and not SHORTEST_HOP_S <= hop_s < math.inf:
            raise InputError(f"--hop is {hop_s:g}. Give it in seconds, {SHORTEST_HOP_S:g} or more.")
        return cls(window_s, hop_s or window_s)

    @property
    def longest_s(self) -> float:
        return self.window_s

    @property
    def work_per_s(self) -> float:
        # However short a window is, its row takes as much memory as a second of frames.
        return max(1.0, max(self.window_s, 1.0) / self.hop_s)

    def cutter(self, rate: int) -> Cutter:
        return _WindowCutter(self, rate)


class _WindowCutter:
    def __init__(self, windowing: Windowing, rate: int) -> None:
        self._windowing, self._rate = windowing, rate
        self._length = span(windowing.window_s, rate)
        self._held = SampleBuffer()
        self._count = self._covered = 0

    def feed(self, block: np.ndarray) -> Iterator[Cut]:
        held, hop_s = self._held, self._windowing.hop_s
        held.append(block)
        # Not a sum of rounded hops, which drifts.
        while (first := round(self._count * hop_s * self._rate)) + self._length <= held.end:
            self._count, self._covered = self._count + 1, first + self._length
            yield held.cut(first, self._covered)
        held.forget(before=held.end - self._length)

    def flush(self) -> Iterator[Cut]:
        end, gapless = self._held.end, self._windowing.hop_s <= self._windowing.window_s
        if self._count == 0 or (gapless and end - self._covered >= SHORTEST_S * self._rate):
            yield self._held.cut(max(0, end - self._length), end)
