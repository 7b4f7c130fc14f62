"""How well a signal matches itself some time later, and the lags at which it matches best."""

import math
from typing import NamedTuple

import numpy as np

from paravox.simd import LANES, dot, helper, kernel, lanes

DEPTH = 16  # So many lags to either side shape the curve between two of them.
_FINE_STEP, _FINE_POINTS = 0.2, 8
_OFFSETS = (np.arange(LANES) % _FINE_POINTS - (_FINE_POINTS - 1) / 2) * _FINE_STEP


def _sinc_table() -> np.ndarray:
    """Return the weight of each neighbouring lag at each of the `_OFFSETS` from the middle one."""
    distances = np.arange(-DEPTH, DEPTH + 1)[:, None] - _OFFSETS
    weights = np.sinc(distances) * np.cos(np.pi / 2 * distances / (DEPTH + 1)) ** 2
    return (weights / weights.sum(axis=0)).astype(np.float32)


_SINC = _sinc_table()


class Maxima(NamedTuple):
    """(frames, places) arrays, best first. A place that is empty has height −∞."""

    lags: np.ndarray
    heights: np.ndarray


def best_maxima(
    r: np.ndarray, lags: range, count: int, *, lowest: float = 0.0, octave_cost: float = 0.0
) -> Maxima:
    """Return the `count` best maxima above `lowest` of each row, by sin x / x interpolation.

    `r` is (frames, lag), and extends `DEPTH` past `lags`. In the ranking, a maximum loses
    `octave_cost` for each doubling of its lag (Boersma 1993, eq. 22 and 24).
    """
    shape = len(r), count
    found = Maxima(np.ones(shape, np.float32), np.full(shape, -np.inf, np.float32))
    mirrored = np.concatenate([r[:, DEPTH:0:-1], r], axis=1)
    fine = np.empty((1, LANES), np.float32)
    _best_maxima(mirrored, lags.start, lags.stop, lowest, octave_cost, _SINC, fine, found)
    return Maxima(found.lags, found.heights + octave_cost * np.log2(found.lags))


def heights_near(r: np.ndarray, frames: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Return the most that the curves of some frames reach within a sample of some lags."""
    around = np.rint(lags).astype(int)[:, None] + np.arange(-DEPTH, DEPTH + 1)
    return np.einsum("ij,jk->ik", r[frames[:, None], around], _SINC).max(axis=1)


@kernel
def _best_maxima(
    mirrored: np.ndarray,
    first: int,
    stop: int,
    lowest: float,
    octave_cost: float,
    sinc: np.ndarray,
    fine: np.ndarray,
    found: Maxima,
) -> None:
    for frame in range(len(mirrored)):
        row, lags, heights = mirrored[frame], found.lags[frame], found.heights[frame]
        r = row[DEPTH:]
        for lag in range(first, stop):
            if not (r[lag] > lowest and r[lag] > r[lag - 1] and r[lag] >= r[lag + 1]):
                continue
            lanes(fine)[0] = dot(lanes(sinc), row[lag : lag + 2 * DEPTH + 1])
            best = 1
            for i in range(2, _FINE_POINTS - 1):
                best = i if fine[0, i] > fine[0, best] else best
            shift, height = vertex(fine[0, best - 1], fine[0, best], fine[0, best + 1])
            period = lag + _OFFSETS[best] + shift * _FINE_STEP
            # Dividing by the window's own correlation can overshoot 1.
            height = min(height, 1 / height) - octave_cost * math.log2(period)
            place = len(heights) - 1
            if height > heights[place]:
                while place and height > heights[place - 1]:
                    lags[place], heights[place] = lags[place - 1], heights[place - 1]
                    place -= 1
                lags[place], heights[place] = period, height


@helper
def vertex(before: float, middle: float, after: float) -> tuple[float, float]:
    """Return where the parabola through three neighbours peaks, within ±1, and how high."""
    slope, bend = 0.5 * (after - before), 2.0 * middle - before - after
    shift = min(max(slope / bend, -1.0), 1.0) if bend > 0 else 0.0
    return shift, middle + shift * (slope - 0.5 * bend * shift)


@helper
def cross_correlate(template: np.ndarray, samples: np.ndarray, r: np.ndarray) -> None:
    """Set r[i] to the cosine between `template` and as many `samples` from i on.

    `r` is filled in whole sets of lanes.
    """
    length, own = len(template), 0.0
    for lag in range(0, len(r), LANES):
        lanes(r)[lag] = dot(lanes(samples[lag:]), template)
    energy = 0.0
    for i in range(length):
        own += np.float64(template[i]) ** 2
        energy += np.float64(samples[i]) ** 2
    for lag in range(len(r)):
        r[lag] = r[lag] / math.sqrt(own * energy) if own * energy > 0 else 0
        energy += np.float64(samples[lag + length]) ** 2 - np.float64(samples[lag]) ** 2
