"""Windows along a recording of any length."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from paravox.audio.samples import SHORTEST_S, span
from paravox.errors import InputError

LONGEST_WINDOW_S = 3600.0
SHORTEST_HOP_S = 0.010


@dataclass(frozen=True)
class Windowing:
    """Windows of one length, since functionals of different lengths do not compare.

    Where 60 ms or more would be left over at the end, a last window ends with the recording. A
    recording shorter than a window is one window.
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

    def cut(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each window's first sample and its samples, however the signal comes in blocks.

        >>> [first for first, _ in Windowing(2, 2).cut([np.zeros(300), np.zeros(200)], 100)]
        [0, 200, 300]
        """
        length = span(self.window_s, rate)
        held: list[np.ndarray] = []
        offset = total = 0  # `held` has the samples from `offset` up to `total`.
        count = first = covered = 0
        for block in blocks:
            held.append(block)
            total += len(block)
            if total < min(first + length, offset + 2 * length):
                continue
            samples = held[0] if len(held) == 1 else np.concatenate(held)
            while first + length <= total:
                yield first, samples[first - offset :][:length]
                covered, count = first + length, count + 1
                first = round(count * self.hop_s * rate)  # Not a sum of rounded hops, which drifts.
            held, offset = [samples[-length:]], total - length

        leftover = self.hop_s <= self.window_s and total - covered >= SHORTEST_S * rate
        if count == 0 or leftover:
            samples = np.concatenate(held or [np.empty(0, np.float32)])[-length:]
            yield total - len(samples), samples
