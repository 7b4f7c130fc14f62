"""Intensity, and from it phonation time, pauses and syllables (de Jong and Wempe 2009)."""

import itertools

import numpy as np

from paravox.features.voice.sound import Sound
from paravox.features.voice.statistics import quantile
from paravox.features.voice.timing import STEP_S, runs

_REFERENCE_POWER = 2e-5**2  # Praat's scale: a sample of 1 is taken for 1 Pa.
_SMOOTHING = np.exp(-0.5 * np.arange(-3, 4) ** 2 / 1.3**2)  # Leaves no ripple of a low pitch.
_SILENCE_DB = 25
_SHORTEST_PAUSE, _SHORTEST_SOUND = round(0.3 / STEP_S), round(0.1 / STEP_S)
_DIP_DB = 2


def powers(sound: Sound, times_s: np.ndarray) -> np.ndarray:
    """Return the mean square around each frame, which is 0 in digital silence."""
    half, steps = round(STEP_S * sound.rate / 2), np.empty(len(times_s))
    for rows, samples, centres in sound.excerpts(times_s, half):
        edges = centres - half
        squares = np.square(samples - sound.mean)
        moves = np.maximum.reduceat(samples, edges) > np.minimum.reduceat(samples, edges)
        steps[rows] = moves * np.add.reduceat(squares, edges) / np.diff(edges, append=len(samples))
    padded = np.pad(steps, len(_SMOOTHING) // 2, "edge")
    return np.convolve(padded, _SMOOTHING / _SMOOTHING.sum(), "valid")


def decibels(power: np.ndarray) -> np.ndarray:
    """Digital silence has no level."""
    return 10 * np.log10(np.where(power > 0, power, np.nan) / _REFERENCE_POWER)


def measure(intensity_db: np.ndarray, voiced: np.ndarray) -> dict[str, float]:
    """Silence before the first sound and after the last is no pause, and counts in no rate."""
    loud = intensity_db >= quantile(intensity_db, 0.99) - _SILENCE_DB
    stretches = _stretches(loud)
    pauses_s = (stretches[1:, 0] - stretches[:-1, 1]) * STEP_S
    phonation_s = float(np.diff(stretches).sum()) * STEP_S
    span_s = phonation_s + pauses_s.sum()
    peaks = _peaks(np.nan_to_num(intensity_db, nan=-np.inf))
    syllables = np.count_nonzero((loud & voiced)[peaks])
    return {
        "phonation_time_s": phonation_s,
        "pause_count": len(pauses_s),
        "pause_percent": 100 * pauses_s.sum() / span_s,
        "syllable_count": syllables,
        "syllable_rate_per_s": syllables / span_s,
        "articulation_rate_per_s": syllables / phonation_s,
    }


def _stretches(loud: np.ndarray) -> np.ndarray:
    """Return the starts and stops of what lies between pauses."""
    edges = runs(loud).ravel()
    is_pause = np.diff(edges)[1::2] >= _SHORTEST_PAUSE
    stretches = edges[np.pad(is_pause.repeat(2), 1, constant_values=True)].reshape(-1, 2)
    lengths = stretches[:, 1] - stretches[:, 0]
    return stretches[lengths >= min(_SHORTEST_SOUND, lengths.max())]


def _peaks(levels_db: np.ndarray) -> list[int]:
    """Return the frames of the peaks that a dip parts from each other."""
    peaks, rising, extreme, place = [], True, -np.inf, 0
    for frame, level in enumerate(itertools.chain(levels_db.tolist(), [-np.inf])):
        if level > extreme if rising else level < extreme:
            extreme, place = level, frame
        elif abs(level - extreme) >= _DIP_DB:
            peaks += [place] if rising else []
            rising, extreme, place = not rising, level, frame
    return peaks
