"""Where the frames lie in a signal, and when each row of a table starts and ends."""

import math

import numpy as np

from paravox.features.feature import Feature

HOP_S = 0.010
SHORT_FRAME_S = 0.020
VOC_FRAME_S = 0.025
LONG_FRAME_S = 0.060

# Smoothing yields one row more than it is given, and a delta two more.
_EXTRA_ROWS = {"frames": 1, "deltas": 3}


def span(seconds: float, rate: int) -> int:
    """Return a duration in samples. Halves round up, and the odd quotient is openSMILE's.

    >>> span(HOP_S, 22050)
    221
    """
    return math.floor(seconds / (1 / rate) + 0.5)


def count_frames(samples: int, seconds: float, rate: int) -> int:
    """Return how many whole frames of a duration a signal holds. One starts at every hop."""
    return max(0, (samples - span(seconds, rate)) // span(HOP_S, rate) + 1)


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

    frames = count_frames(samples, LONG_FRAME_S, rate)
    if feature.name == "compare":
        starts, frame_s = np.minimum(index, frames - 1) * hop_s, LONG_FRAME_S
    else:
        starts, frame_s = index * hop_s, SHORT_FRAME_S
    is_last = index == frames + _EXTRA_ROWS[feature.level] - 1
    return starts, np.where(is_last, samples / rate, starts + span(frame_s, rate) / rate)
