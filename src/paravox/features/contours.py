"""`contours`: how often, how unevenly and how late random patterns occur in ComParE's descriptors.

A functional describes one contour alone. A pattern here joins a few, such as a falling pitch while
the loudness rises, and so tells what happens together. As in ROCKET (Dempster et al. 2020) the
patterns are drawn once and never trained: there are enough for a linear learner to find good ones.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paravox.audio import RATE
from paravox.features.base import Feature, FeatureSet, Level
from paravox.runtime import one_blas_thread

_GROUPS, _INPUTS, _PATTERNS = 512, 4, 4  # A group's patterns draw on the same few inputs.
_STATISTICS = "deviation", "mean", "trend"
_REACH = 32  # Frames to each side.
_HOP = 3  # Frames.
_CHUNK = 128  # Steps at a time: few enough to stay in the processor's cache.
_PITCH, _HNR, _ENERGY, _MFCC = 0, 5, 8, slice(51, 65)


class _Contour(NamedTuple):
    """Descriptors of one kind, and the round values that bring speech near to unit variance."""

    columns: Sequence[int]  # Of ComParE's frames, and of what `_contours` appends to them.
    centre: float
    spread: float
    share: float  # Of the patterns' inputs.
    floor: float = 0  # If given, the logarithm of a value plus this is taken first.


# fmt: off
_TABLE = (
    _Contour([_PITCH],      0,    0.6,  2),            # In octaves from 180 Hz.
    _Contour([1],           0.7,  0.15, 0.35),         # Voicing.
    _Contour([2, 3],        -4,   0.7,  0.35, 0.01),   # Jitter.
    _Contour([4],           -3,   1.5,  0.15, 0.01),   # Shimmer.
    _Contour([_HNR],        0,    10,   0.35),
    _Contour([6],           -0.6, 0.7,  0.35, 0.05),   # Loudness.
    _Contour([7],           0.3,  0.7,  0.35, 0.05),   # Loudness after RASTA.
    _Contour([_ENERGY],     -3.5, 1,    0.35, 0.001),
    _Contour([9],           -2,   0.8,  0.1,  0.01),   # Zero crossings.
    _Contour(range(10, 14), -1,   0.8,  0.1,  0.01),   # The auditory spectrum after RASTA.
    _Contour(range(14, 36), 0.3,  0.8,  0.4,  0.01),
    _Contour([36, 37],      -4,   1.7,  0.4,  0.001),  # Two bands' energy.
    _Contour(range(38, 42), 6.7,  0.9,  0.8,  100),    # Roll-offs.
    _Contour([42],          -2,   1,    0.2,  0.01),   # Flux.
    _Contour([43],          6.5,  1,    0.2,  1),      # Centroid.
    _Contour([44],          4,    1.3,  0.2),          # Entropy.
    _Contour([45],          13,   1.3,  0.2,  1e4),    # Variance.
    _Contour([46],          1.3,  1,    0.2,  0.1),    # Skewness.
    _Contour([47],          3.5,  1.5,  0.2,  1),      # Kurtosis.
    _Contour([49],          0.8,  0.75, 0.2),          # Sharpness.
    _Contour([50],          -3,   1.3,  0.2,  0.01),   # Harmonicity.
    _Contour([51],          20,   17,   0.15),         # MFCCs.
    _Contour(range(52, 65), -5,   17,   1.35),
    _Contour(range(65, 79), 0,    15,   2),            # Less their mean, which a microphone shifts.
    _Contour([79],          0,    0.25, 2),            # Pitch, in octaves from the clip's median.
    _Contour([80],          0.6,  0.5,  0.35),         # Voiced or not.
    _Contour([81],          0,    0.6,  0.3),          # Time, from -1 to 1.
)
# fmt: on
_COLUMNS = np.concatenate([row.columns for row in _TABLE])
_CENTRES, _SPREADS, _SHARES, _FLOORS = np.array(
    [(*row[1:3], row.share / len(row.columns), row.floor) for row in _TABLE for _ in row.columns],
    np.float32,
).T


class Contours(FeatureSet):
    rates = RATE, RATE
    offered = False
    source = Feature("compare", "frames")

    def columns(self, level: Level) -> Sequence[str]:
        return _names()

    @classmethod
    def compute(
        cls, frames: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
    ) -> list[np.ndarray]:
        return [_pooled(*_contours(frames))]


@cache
def _names() -> list[str]:
    return [f"pattern[{n}]_{name}" for n in range(_GROUPS * _PATTERNS) for name in _STATISTICS]


def _contours(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the standardised (frames, contours), and weights that favour the loud frames."""
    weights = (frames[:, _ENERGY] + 0.03 * frames[:, _ENERGY].mean() + 1e-9) ** 0.6
    centred = frames[:, _MFCC] - weights @ frames[:, _MFCC] / weights.sum()
    voiced, steps = frames[:, _PITCH] > 0, np.arange(len(frames))
    octaves, median = np.zeros(len(frames)), 0.0
    if voiced.any():
        octaves = np.interp(steps, steps[voiced], np.log2(frames[voiced, _PITCH] / 180))
        # A running median drops most octave errors.
        octaves = np.sort(_windows(octaves, 2))[:, 2]
        median = float(np.median(octaves[voiced]))
    time = np.linspace(-1, 1, len(frames))
    table = np.column_stack([frames, centred, octaves - median, voiced, time]).astype(np.float32)
    table[:, _PITCH], table[:, _HNR] = octaves, np.maximum(table[:, _HNR], -10)
    table = table[:, _COLUMNS]
    logged = _FLOORS > 0
    table[:, logged] = np.log(np.abs(table[:, logged]) + _FLOORS[logged])
    return np.ascontiguousarray((table - _CENTRES) / _SPREADS), weights


@one_blas_thread()
def _pooled(contours: np.ndarray, weights: np.ndarray) -> np.ndarray:
    inputs, mixes = _patterns()
    windows, weights = _windows(contours, _REACH)[::_HOP].swapaxes(1, 2), weights[::_HOP]
    steps, weights = len(weights), weights / weights.sum()
    # From -1 to 1, by the sound that has passed and not by the clock, so that pauses do not count.
    lateness = 2 * np.cumsum(weights) - weights - 1
    pools = np.array([np.full(steps, 1 / steps), weights, weights * lateness], np.float32).T
    sums, squares = np.zeros((_GROUPS * _PATTERNS, 3)), np.zeros(_GROUPS * _PATTERNS)
    for start in range(0, steps, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        filtered = np.clip(_filters() @ windows[chunk], -4, 4)
        rows = np.ones((filtered[0].size + 1, len(filtered)), np.float32)  # The last is for biases.
        rows[:-1] = filtered.reshape(len(filtered), -1).T
        matches = mixes @ rows.take(inputs, axis=0)
        matches = matches.clip(0, np.inf, out=matches).reshape(len(sums), -1)
        sums += matches @ pools[chunk]
        squares += np.vecdot(matches, matches) / steps
    even_mean, mean, trend = sums.T
    deviation = np.sqrt(np.maximum(squares - even_mean**2, 0))
    return np.column_stack([deviation, mean, trend]).astype(np.float32).reshape(1, -1)


def _windows(rows: np.ndarray, reach: int) -> np.ndarray:
    padded = rows.take(np.arange(-reach, len(rows) + reach), axis=0, mode="clip")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


@cache
def _filters() -> np.ndarray:
    """Return (filters, taps): a contour's value, slope and curvature, each at several scales."""
    scales = np.array([1, 4, 1.5, 4, 10, 3, 8])[:, None]
    time = np.arange(-_REACH, _REACH + 1) / scales
    shapes = np.exp(-(time**2) / 2) * np.r_[time[:2] ** 0, time[2:5], 1 - time[5:] ** 2]
    gains = np.array([1, 1.2, 2.5, 2.5, 2.5, 2.5, 2.5])[:, None]  # For about unit variance.
    return (shapes * gains / np.abs(shapes).sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def _patterns() -> tuple[np.ndarray, np.ndarray]:
    """Return each group's inputs, and its patterns' weights for them. The last is a constant."""
    # Saved models rest on these draws, and only the legacy generator promises never to change.
    rng = np.random.RandomState(0)
    shares = np.outer([2, 2, 1, 1, 1, 1, 1], _SHARES.astype(np.float64))
    shares[1:, -1] = 0  # Time has no slope or curvature to speak of.
    inputs = rng.choice(shares.size, (_GROUPS, _INPUTS), p=shares.ravel() / shares.sum())
    mixes = rng.standard_normal((_GROUPS, _PATTERNS, _INPUTS))
    ranks = rng.random_sample(mixes.shape).argsort()
    mixes *= ranks < rng.choice([2, 3, 4], (_GROUPS, _PATTERNS, 1))
    mixes /= np.linalg.norm(mixes, axis=2, keepdims=True)
    biases = rng.uniform(-1, 1, (_GROUPS, _PATTERNS, 1))
    inputs = np.column_stack([inputs, np.full(_GROUPS, shares.size)])
    return inputs, np.concatenate([mixes, biases], axis=2, dtype=np.float32)
