"""The harmonics-to-noise ratio (Boersma 1993), from the match of one period with the next."""

import numpy as np

from paravox.features.voice.correlation import DEPTH, best_maxima, cross_correlate
from paravox.features.voice.pitch import unvoiced_strength
from paravox.features.voice.sound import Sound
from paravox.features.voice.timing import frame_times
from paravox.simd import LANES, count_groups, kernel

_SILENCE_THRESHOLD = 0.1
_LEAST_NOISE = 1e-6  # 60 dB: float32 tells no more.


def track(sound: Sound, floor_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of the frames and their ratios in dB, which are NaN where it is quiet."""
    times_s, period = frame_times(sound.duration_s, 2 / floor_hz), int(sound.rate / floor_hz)
    length = 2 * (period // 2 - 1)
    lag_count = LANES * count_groups(length + DEPTH)
    periodic = np.empty(len(times_s))
    for rows, samples, centres in sound.excerpts(times_s, period + lag_count):
        r, peaks = np.zeros((len(centres), lag_count), np.float32), np.empty(len(centres))
        work, quiet = np.empty(length + lag_count, np.float32), _SILENCE_THRESHOLD / 2 * sound.peak
        _correlate(samples, centres, period, quiet, work, r, peaks)
        heights = best_maxima(r, range(2, length), 1).heights[:, 0]
        counts = heights > unvoiced_strength(peaks / (sound.peak or 1), _SILENCE_THRESHOLD, 0)
        periodic[rows] = np.where(counts, heights, np.nan)
    return times_s, 10 * np.log10(periodic / np.maximum(1 - periodic, _LEAST_NOISE))  # Eq. 4.


@kernel
def _correlate(
    samples: np.ndarray,
    centres: np.ndarray,
    period: int,
    quiet: float,
    work: np.ndarray,
    r: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Correlate the longest period before each centre with what follows, unless it is quiet."""
    length = len(work) - r.shape[1]
    for frame in range(len(centres)):
        around = samples[centres[frame] - period - 1 :]
        total = 0.0
        for i in range(2 * period):
            total += around[i + 1]
        mean, peak = np.float32(total / (2 * period)), np.float32(0)
        for i in range(len(work)):
            work[i] = around[i] - mean
        middle = work[period + 1 - length // 2 :]
        for i in range(length):
            peak = max(peak, abs(middle[i]))
        peaks[frame] = peak
        if peak > quiet:
            cross_correlate(work[:length], work, r[frame])
