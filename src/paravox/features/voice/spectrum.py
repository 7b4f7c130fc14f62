"""What the spectra of the voiced frames say: H1−H2, and the slope and tilt of their mean."""

import math

import numpy as np

from paravox.features.voice import frames
from paravox.features.voice.sound import Sound
from paravox.features.voice.statistics import median
from paravox.features.voice.timing import NARROW_RATE

_WINDOW, _SIZE = 640, 1024  # Three periods of the lowest voice, so that harmonics stand apart.
_HERTZ = np.fft.rfftfreq(_SIZE, 1 / NARROW_RATE)
_NEAR = np.linspace(0.9, 1.1, 9)  # A harmonic is sought within a tenth of where it should be.
_SPLIT_HZ = 1000
_TILT_BAND_HZ = 100


def measure(sound: Sound, times_s: np.ndarray, f0_hz: np.ndarray) -> dict[str, float]:
    """`sound` is at `NARROW_RATE`, and the frames are voiced."""
    total, differences_db = np.full(len(_HERTZ), 1e-30), np.empty(len(times_s))
    for rows, samples, centres in sound.excerpts(times_s, _WINDOW // 2):
        spectra, _ = frames.power_spectra(samples, centres, frames.hann(_WINDOW), _SIZE)
        power = frames.as_rows(spectra, len(centres))
        total += power.sum(axis=0)
        first, second = (_harmonic(power, number * f0_hz[rows]) for number in (1, 2))
        differences_db[rows] = 10 * np.log10(first / second)
    low, high = total[_HERTZ < _SPLIT_HZ], total[_HERTZ >= _SPLIT_HZ]
    return {
        "h1_h2_db": median(differences_db),
        "ltas_slope_db": 10 * math.log10(high.mean() / low.mean()),
        "ltas_tilt_db_per_khz": _tilt(total),
    }


def _harmonic(power: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    bins = np.rint(hertz[:, None] * _NEAR / _HERTZ[1]).astype(int)
    return np.take_along_axis(power, np.minimum(bins, len(_HERTZ) - 1), 1).max(axis=1) + 1e-30


def _tilt(power: np.ndarray) -> float:
    """Return the slope of the least-squares line through the levels of the bands."""
    bands = (_HERTZ[:-1] // _TILT_BAND_HZ).astype(int)
    levels_db = 10 * np.log10(np.bincount(bands, power[:-1]) / np.bincount(bands))
    khz = (np.arange(len(levels_db)) - (len(levels_db) - 1) / 2) * _TILT_BAND_HZ / 1000
    return float(khz @ levels_db / (khz @ khz))
