"""A clip's fingerprint: a few landmarks a second, which survive lossy coding, scaling and cutting.

A landmark lies on a peak of the loudness, so a duplicate has it too, wherever that was cut.
Its bits tell how the harmonics move across the peak: they are the signs of random projections, and
so the fewer of them differ, the more alike two landmarks are (Charikar 2002).
"""

from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from paravox.audio import Audio

RATE = 4000  # Every codec keeps the band below 2 kHz, and spends most of its bits there.
BITS = 128
LANDMARK = np.dtype([("ms", np.int32), ("bits", np.uint8, BITS // 8)])

_PER_MS = RATE // 1000
_SMOOTHING = np.hanning(24).astype(np.float32)  # Over milliseconds.
_APART_MS = 16
_QUIETEST = 3e-3  # Of the power of the loud peaks.
_WINDOW = np.hanning(1024).astype(np.float32)
_FRAME_STARTS = np.array([-768, -256])  # Their centres are 64 ms before and after the peak.
_BAND = slice(24, 424)  # 94 Hz to 1.66 kHz.
_FLOOR = 0.1  # Of the strongest bin. What is far weaker, a codec replaces with its own noise.
_AT_ONCE = 512


def fingerprint(audio: Audio) -> np.ndarray:
    """Return the clip's landmarks, in order of time."""
    # The difference weakens rumble, which speech codecs remove.
    signal = np.pad(np.diff(soxr.resample(audio.samples, audio.rate, RATE, "LQ")), len(_WINDOW))
    peaks_ms = _peaks_ms(signal)
    landmarks = np.empty(len(peaks_ms), LANDMARK)
    landmarks["ms"] = peaks_ms - len(_WINDOW) // _PER_MS
    frames = sliding_window_view(signal, len(_WINDOW))
    for first in range(0, len(peaks_ms), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        landmarks["bits"][some] = _bits(frames[peaks_ms[some, None] * _PER_MS + _FRAME_STARTS])
    return landmarks


def _peaks_ms(signal: np.ndarray) -> np.ndarray:
    by_ms = signal[: len(signal) // _PER_MS * _PER_MS].reshape(-1, _PER_MS)
    power = np.convolve(np.einsum("ij,ij->i", by_ms, by_ms), _SMOOTHING, "same")
    peaks = np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:])) + 1
    around = sliding_window_view(power, 2 * _APART_MS + 1)[peaks - _APART_MS]
    peaks = peaks[power[peaks] >= around.max(axis=1)]
    # Not the very loudest, which may be a click.
    loud = np.sort(power[peaks])[len(peaks) * 19 // 20] if len(peaks) else 0
    return peaks[power[peaks] >= _QUIETEST * loud]


def _bits(frames: np.ndarray) -> np.ndarray:
    """From (landmarks, 2, samples) to (landmarks, bytes)."""
    power = np.abs(np.fft.rfft(frames * _WINDOW, norm="ortho")[..., _BAND]) ** 2
    floor = _FLOOR * power.max(axis=(1, 2), keepdims=True) + np.finfo(np.float32).tiny
    level = np.log(power + floor)
    return np.packbits(np.diff(level[:, 1] - level[:, 0]) @ _projections() > 0, axis=1)


@cache
def _projections() -> np.ndarray:
    # RandomState gives the same numbers in every release of NumPy, as cached fingerprints need.
    shape = (_BAND.stop - _BAND.start - 1, BITS)
    return np.random.RandomState(0).standard_normal(shape).astype(np.float32)
