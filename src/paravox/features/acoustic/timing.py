"""Where the frames lie in a signal, and when each row of a table starts and ends."""

from functools import cache

import numpy as np

from paravox.audio.samples import span
from paravox.features.base import Feature

HOP_S = 0.010
SHORT_FRAME_S = 0.020
VOC_FRAME_S = 0.025
LONG_FRAME_S = 0.060

# Smoothing yields one row more than it is given, and a delta two more.
_EXTRA_ROWS = {"frames": 1, "deltas": 3}


class Frame:
    """A frame's duration at a sample rate, and the sizes and bins that follow from the two."""

    def __init__(self, seconds: float, rate: int) -> None:
        self.seconds, self.rate = seconds, rate
        self.length, self.hop = span(seconds, rate), span(HOP_S, rate)
        self.fft_size = 1 << (self.length - 1).bit_length()
        # openSMILE trusts the nominal duration, so this is rate / size only for a whole length.
        self.bin_hz = 1 / (seconds * (self.fft_size / self.length))

    def count(self, samples: int) -> int:
        """Return how many whole frames a signal holds. One starts at every hop."""
        return max(0, (samples - self.length) // self.hop + 1)

    @property
    def frequencies(self) -> np.ndarray:
        return np.arange(self.fft_size // 2 + 1) * self.bin_hz

    def band(self, low_hz: float, high_hz: float) -> np.ndarray:
        """Return each bin's share in a band. The top fraction goes to the last bin inside it."""
        hz = self.frequencies
        first, last = np.searchsorted(hz, [low_hz, high_hz], side="right") - 1
        shares = np.zeros(len(hz))
        shares[first : last + 1] = 1
        shares[first] = (hz[first + 1] - low_hz) / self.bin_hz
        if hz[last] != high_hz and last < len(hz) - 1:
            shares[last] = (high_hz - hz[last]) / self.bin_hz
        return shares


frame_of = cache(Frame)  # One object for each duration and rate, by which tables are cached.


def shortest_s(feature: Feature) -> float:
    """Return the duration of the shortest signal that can be analysed."""
    return VOC_FRAME_S if feature.name == "voc" else LONG_FRAME_S


def row_times(
    feature: Feature, rows: int | range, samples: int, rate: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and the ends, in seconds, of the first `rows` rows or of a range of rows.

    `samples` is the signal's length or, while it is streamed, how much of it has been read.
    """
    index = np.arange(rows) if isinstance(rows, int) else np.arange(rows.start, rows.stop)
    if feature.level == "functionals":
        return np.zeros(len(index)), np.full(len(index), samples / rate)
    hop_s = span(HOP_S, rate) / rate
    if feature.name == "voc":
        return index * hop_s, index * hop_s + span(VOC_FRAME_S, rate) / rate

    frames = frame_of(LONG_FRAME_S, rate).count(samples)
    is_compare = feature.name == "compare"
    starts = (np.minimum(index, frames - 1) if is_compare else index) * hop_s
    frame_s = LONG_FRAME_S if is_compare else SHORT_FRAME_S
    is_last = index == frames + _EXTRA_ROWS[feature.level] - 1
    return starts, np.where(is_last, samples / rate, starts + span(frame_s, rate) / rate)
