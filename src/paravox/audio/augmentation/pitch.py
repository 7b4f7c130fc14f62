"""A sound at another pitch, and of the same length."""

import numpy as np
import soxr

from paravox.audio.samples import RATE

_HOP = RATE // 50  # Half a grain.
_REACH = RATE // 100  # How far a grain may move either way. Together, a period of 50 Hz.


def shifted(signal: np.ndarray, semitones: float) -> np.ndarray:
    """Resample, which moves pitch and formants alike, and then restore the tempo."""
    faster = soxr.resample(signal, RATE * 2 ** (semitones / 12), RATE)
    return _stretched(faster, len(signal)).clip(-1, 1)


def _stretched(signal: np.ndarray, length: int) -> np.ndarray:
    """Overlap-add grains, each from where it best continues the one before (WSOLA)."""
    padded = np.pad(signal.astype(np.float64), (_HOP + _REACH, 6 * _HOP + _REACH))
    grains = np.lib.stride_tricks.sliding_window_view(padded, 2 * _HOP)
    window, output = np.hanning(2 * _HOP + 1)[:-1], np.zeros(length + 3 * _HOP)
    start = _REACH
    for place in range(0, length + _HOP, _HOP):
        if place:
            first = round(place * len(signal) / length)
            near = padded[first : first + 2 * (_REACH + _HOP)]
            start = first + int(np.correlate(near, grains[start + _HOP]).argmax())
        output[place : place + 2 * _HOP] += window * grains[start]
    return output[_HOP:][:length].astype(np.float32)
