"""Pitch where no range is given: a first path finds the voice, and a second one follows it.

The candidates come from a normalised cross-correlation (Talkin 1995), whose window grows with the
lag. So a high voice is not blurred by the long window that a low one needs.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from paravox.features.voice import frames
from paravox.features.voice.correlation import DEPTH, best_maxima, heights_near
from paravox.features.voice.pitch import CANDIDATES, best_path
from paravox.features.voice.sound import Sound
from paravox.features.voice.statistics import quantile
from paravox.features.voice.timing import NARROW_RATE
from paravox.simd import buffer, count_groups, kernel, lanes, narrow, scratch, widen

_LAGS = range(4, 208)  # 50 to 2000 Hz, with room to spare.
_HIGHEST_HZ = 2200
_WINDOW, _WINDOW_PER_LAG = 90, 0.55  # In samples.
_LEVEL_WINDOW = 150
_REACH = math.ceil((_WINDOW + (1 + _WINDOW_PER_LAG) * (_LAGS.stop + DEPTH)) / 2) + 1
_LOWEST_HEIGHT = 0.2
_OCTAVE_COST = 0.03
_RINGING_LAGS, _RINGING_WEIGHT = 20, 0.4
_USUAL_OCTAVE = math.log2(180)
_MEMORY_FRAMES = 401  # The voice's usual pitch is the median of so many voiced frames around.


class _Candidates(NamedTuple):
    octaves: np.ndarray  # (frames, candidates): log₂ of the frequency.
    strengths: np.ndarray
    levels_db: np.ndarray  # (frames,).


def track(sound: Sound, times_s: np.ndarray) -> np.ndarray:
    """Return each frame's pitch in Hz, or NaN. `sound` is at `NARROW_RATE`."""
    found = _candidates(sound.filtered(_band), times_s)
    clear = _clearly_voiced(found)
    return _follow(found, clear) if np.isfinite(clear).any() else clear


def _band(hertz: np.ndarray) -> np.ndarray:
    """Rumble below 45 Hz and hiss above 2 kHz say little about the pitch.

    A harmonic next to half the rate cannot be interpolated, and would favour a multiple of the
    period that is a whole number of samples.
    """
    edge = np.clip((4800 - hertz) / 600, 0, 1)
    return edge * hertz**2 / np.sqrt((hertz**4 + 45**4) * (1 + (hertz / 2000) ** 2))


def _clearly_voiced(found: _Candidates) -> np.ndarray:
    """Return a cautious path, which takes only what is loud, periodic and steady."""
    strengths = found.strengths + 0.045 * (found.octaves - _USUAL_OCTAVE)
    faintness_db = quantile(found.levels_db, 0.98) - found.levels_db
    unvoiced = 0.65 + 0.02 * np.maximum(0, faintness_db - 15)
    return best_path(found.octaves, strengths, unvoiced, jump_cost=1.0, change_cost=0.3)


def _follow(found: _Candidates, clear_hz: np.ndarray) -> np.ndarray:
    """Return the path that keeps near the pitch and the level of the clear frames."""
    clear = np.flatnonzero(np.isfinite(clear_hz))
    usual = ndimage.median_filter(np.log2(clear_hz[clear]), min(_MEMORY_FRAMES, len(clear)))
    rise = found.octaves - np.interp(np.arange(len(clear_hz)), clear, usual)[:, None].astype("f4")
    straying = np.clip(np.maximum(0.2 * (-rise - 0.6), 0.15 * (rise - 1)), 0, 0.45)

    levels_db = found.levels_db
    faintness_db = quantile(levels_db[clear], 0.75) - levels_db
    fall_db = ndimage.maximum_filter1d(levels_db, 5, origin=2) - levels_db  # Within 40 ms.
    noise_share = 10 ** ((quantile(levels_db, 0.1) - levels_db) / 10)
    unvoiced = (
        0.48
        + 0.035 * np.maximum(0, faintness_db - 15)
        + 0.015 * np.maximum(0, faintness_db - 25)
        + 0.015 * np.maximum(0, fall_db - 4)  # The room rings on after the folds have stopped.
        - 0.4 * np.minimum(noise_share, 0.3)  # In noise even a perfect voice correlates less.
    )
    strengths = found.strengths + _OCTAVE_COST * rise - straying
    return best_path(found.octaves, strengths, unvoiced, jump_cost=0.5, change_cost=0.2)


def _candidates(sound: Sound, times_s: np.ndarray) -> _Candidates:
    periods, strengths = np.empty((2, len(times_s), CANDIDATES), np.float32)
    powers = np.empty(len(times_s))
    work = scratch(2 * _REACH), scratch(2 * _REACH + 1, dtype=np.float64)
    for rows, samples, centres in sound.excerpts(times_s, _REACH):
        groups = count_groups(len(centres))
        correlations, energies = buffer(groups, _LAGS.stop + DEPTH), buffer(groups)
        _correlate(samples, centres, *work, correlations, energies)
        r = frames.as_rows(correlations, len(centres))
        lags, heights = best_maxima(
            r, _LAGS, CANDIDATES, lowest=_LOWEST_HEIGHT, octave_cost=_OCTAVE_COST
        )
        periods[rows], strengths[rows] = lags, heights - _ringing(r, lags, heights)
        powers[rows] = energies.ravel()[: len(centres)]
    strengths[periods < NARROW_RATE / _HIGHEST_HZ] = -np.inf
    return _Candidates(np.log2(NARROW_RATE / periods), strengths, 10 * np.log10(powers + 1e-20))


def _ringing(r: np.ndarray, lags: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return what a short period loses if, like a formant in noise, it fades within 2 ms."""
    short, loss = np.nonzero((lags < _RINGING_LAGS) & (heights > 0)), np.zeros_like(heights)
    later = heights_near(r, short[0], np.ceil(_RINGING_LAGS / lags[short]) * lags[short])
    loss[short] = _RINGING_WEIGHT * np.maximum(0, heights[short] - later)
    return loss


@kernel
def _correlate(
    samples: np.ndarray,
    centres: np.ndarray,
    frame: np.ndarray,
    running: np.ndarray,
    correlations: np.ndarray,
    energies: np.ndarray,
) -> None:
    """At each lag, compare two windows that lie evenly about the centre."""
    x, total = lanes(frame), lanes(running)
    for group in range(len(correlations)):
        frames.gather(samples, centres, group, frame)
        total[0] = 0
        for i in range(len(x)):
            total[i + 1] = total[i] + widen(x[i] * x[i])
        lanes(energies)[group] = (
            total[_REACH + _LEVEL_WINDOW // 2] - total[_REACH - _LEVEL_WINDOW // 2]
        )
        r = lanes(correlations[group])
        for lag in range(len(r)):
            length = int(_WINDOW + _WINDOW_PER_LAG * lag) // 2 * 2
            early = _REACH - (length + lag) // 2
            late, even, odd = early + lag, narrow(0), narrow(0)
            for i in range(0, length, 2):
                even += x[early + i] * x[late + i]
                odd += x[early + i + 1] * x[late + i + 1]
            both = (total[early + length] - total[early]) * (total[late + length] - total[late])
            r[lag] = (even + odd) / math.sqrt(both + 1e-60)
