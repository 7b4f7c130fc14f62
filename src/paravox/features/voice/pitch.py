"""Pitch by autocorrelation (Boersma 1993): candidates in each frame, and the best path through."""

import math
from functools import lru_cache

import numpy as np

from paravox.features.voice import frames
from paravox.features.voice.correlation import DEPTH, best_maxima
from paravox.features.voice.sound import Sound
from paravox.simd import kernel

_PERIODS_PER_WINDOW = 3
CANDIDATES = 14

# The standard settings, as in the paper and in Praat.
_SILENCE_THRESHOLD = 0.03
_VOICING_THRESHOLD = 0.45
_OCTAVE_COST = 0.01
_OCTAVE_JUMP_COST = 0.35
_VOICING_CHANGE_COST = 0.14


def track(sound: Sound, times_s: np.ndarray, floor_hz: float, ceiling_hz: float) -> np.ndarray:
    """Return each frame's pitch in Hz, or NaN."""
    length = 2 * (int(_PERIODS_PER_WINDOW * sound.rate / floor_hz) // 2 - 1)
    # Maxima above the ceiling take places too, so in hiss they push out a weak pitch.
    lags = range(2, length // _PERIODS_PER_WINDOW + 2)
    size = 2 ** math.ceil(math.log2(length + lags.stop + DEPTH))
    taper = _window_correlation(length)[: lags.stop + DEPTH]
    periods, strengths = np.empty((2, len(times_s), CANDIDATES), np.float32)
    peaks = np.empty(len(times_s))
    for rows, samples, centres in sound.excerpts(times_s, length // 2):
        spectra, peaks[rows] = frames.power_spectra(
            samples, centres, frames.hann(length), size, rim=length // 6
        )
        frames.invert(spectra)
        r = frames.as_rows(spectra[:, : len(taper)], len(centres))
        r /= np.maximum(r[:, :1], 1e-30) * taper  # Eq. 9.
        periods[rows], strengths[rows] = best_maxima(
            r, lags, CANDIDATES, lowest=_VOICING_THRESHOLD / 2, octave_cost=_OCTAVE_COST
        )
    octaves = np.log2(sound.rate / periods)
    strengths -= _OCTAVE_COST * (math.log2(ceiling_hz) - octaves)  # Eq. 24.
    strengths[octaves > math.log2(ceiling_hz)] = -np.inf
    unvoiced = unvoiced_strength(peaks / (sound.peak or 1), _SILENCE_THRESHOLD, _VOICING_THRESHOLD)
    return best_path(octaves, strengths, unvoiced, _OCTAVE_JUMP_COST, _VOICING_CHANGE_COST)


def unvoiced_strength(peaks: np.ndarray, silence: float, voicing: float) -> np.ndarray:
    """Return what a candidate must beat (eq. 23). `peaks` are shares of the recording's peak."""
    return voicing + np.maximum(0, 2 - peaks * (1 + voicing) / silence)


@lru_cache(maxsize=64)
def _window_correlation(length: int) -> np.ndarray:
    r = np.fft.irfft(np.abs(np.fft.rfft(frames.hann(length).astype(float), 2 * length)) ** 2)
    return (r / r[0]).astype(np.float32)


def best_path(
    octaves: np.ndarray,
    strengths: np.ndarray,
    unvoiced: np.ndarray,
    jump_cost: float,
    change_cost: float,
) -> np.ndarray:
    """Return the pitch along the path of most strength and fewest jumps (eq. 27); NaN if unvoiced.

    A row of `octaves` holds the log₂ of a frame's candidates in Hz.
    """
    octaves = np.column_stack([np.full(len(unvoiced), np.nan, np.float32), octaves])
    scores = np.column_stack([unvoiced.astype(float), strengths])
    path = np.empty(len(scores))
    _viterbi(octaves, scores, jump_cost, change_cost, np.zeros(scores.shape, np.uint8), path)
    return np.exp2(path)


@kernel
def _viterbi(
    octaves: np.ndarray,
    scores: np.ndarray,
    jump_cost: float,
    change_cost: float,
    came_from: np.ndarray,
    path: np.ndarray,
) -> None:
    """State 0 is unvoiced. `scores` become those of the best path into each state."""
    frame_count, states = scores.shape
    for t in range(1, frame_count):
        for now in range(states):
            if scores[t, now] == -np.inf:
                continue
            best = scores[t - 1, 0] - (change_cost if now else 0.0)
            for before in range(1, states):
                jump = abs(octaves[t, now] - octaves[t - 1, before])
                score = scores[t - 1, before] - (jump_cost * jump if now else change_cost)
                if score > best:
                    best, came_from[t, now] = score, before
            scores[t, now] += best
    state = 0
    for last in range(states):
        state = last if scores[-1, last] > scores[-1, state] else state
    for t in range(frame_count - 1, -1, -1):
        path[t], state = octaves[t, state], came_from[t, state]
