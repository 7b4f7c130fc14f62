"""The smoothed cepstral peak prominence (Hillenbrand and Houde 1996), as set for the AVQI."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import correlate1d

from paravox.features.voice import frames
from paravox.features.voice.sound import Sound
from paravox.features.voice.timing import NARROW_RATE, STEP_S, frame_times

_WINDOW_S = 0.1
_WINDOW, _SIZE = round(_WINDOW_S * NARROW_RATE), 1024
_CEPSTRA_PER_FRAME = 5
_HOP = round(STEP_S * NARROW_RATE / _CEPSTRA_PER_FRAME)
# The mean, over 10 ms of time and over 1 ms of quefrency, of the lines that join the points.
_TIME_WEIGHTS = np.array([1, 7, 8, 8, 8, 7, 1], np.float32) / 40
_QUEFRENCY_WEIGHTS = np.array([1, *[2] * 9, 1], np.float32) / 20
_PEAK_BINS = slice(math.ceil(NARROW_RATE / 330), NARROW_RATE // 60 + 1)
_TINY = np.float32(1e-30)


def track(sound: Sound) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of the frames, and how many dB each cepstrum's peak is above its trend."""
    times_s, reach = frame_times(sound.duration_s, _WINDOW_S), len(_TIME_WEIGHTS) // 2
    result = np.empty(len(times_s))
    for rows, samples, centres in sound.excerpts(times_s, _WINDOW // 2 + reach * _HOP + 2):
        steps = np.arange(-reach, _CEPSTRA_PER_FRAME * (len(centres) - 1) + reach + 1)
        power = _power_cepstra(samples, centres[0] + _HOP * steps)
        nearby = sliding_window_view(power, len(_TIME_WEIGHTS), axis=0)[::_CEPSTRA_PER_FRAME]
        smoothed = correlate1d(nearby @ _TIME_WEIGHTS, _QUEFRENCY_WEIGHTS, mode="mirror")
        result[rows] = _prominence(10 * np.log10(np.maximum(smoothed, _TINY)))
    return times_s, result


def _power_cepstra(samples: np.ndarray, centres: np.ndarray) -> np.ndarray:
    frames.emphasise(samples, NARROW_RATE)
    spectra, _ = frames.power_spectra(samples, centres, frames.gaussian(_WINDOW), _SIZE)
    np.log(np.maximum(spectra, _TINY, out=spectra), out=spectra)
    frames.invert(spectra)
    return frames.as_rows(np.square(spectra, out=spectra), len(centres))


def _prominence(levels_db: np.ndarray) -> np.ndarray:
    """The trend is Theil's line: the median slope between points half the length apart."""
    pairs, bins = levels_db.shape[1] // 2, np.arange(levels_db.shape[1], dtype=np.float32)
    slopes = _row_medians(levels_db[:, -pairs:] - levels_db[:, :pairs]) / (len(bins) - pairs)
    level = levels_db - slopes[:, None] * bins
    peaks = levels_db[:, _PEAK_BINS].argmax(axis=1) + _PEAK_BINS.start
    return level[np.arange(len(level)), peaks] - _row_medians(level)


def _row_medians(table: np.ndarray) -> np.ndarray:
    middle = table.shape[1] // 2
    return np.partition(table, middle)[:, middle]
