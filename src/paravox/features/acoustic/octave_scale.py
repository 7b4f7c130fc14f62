"""A spectrum's peaks on a scale of octaves, by a natural cubic spline through its bins."""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.timing import Frame
from paravox.simd import Lanes, Strip, any_lane, helper, item, lanes, narrow, where

LOWEST_OCTAVE = math.log2(25)
MARGIN = 5  # The items beyond the bins that `resample` needs to work in.


class Scale(NamedTuple):
    """As many points as there are bins, evenly spaced in octaves."""

    elimination: np.ndarray  # (4, bin): the spline's tridiagonal system, factorised.
    bins: np.ndarray  # For each point, the bin below it.
    weights: np.ndarray  # (4, point): of that bin, the next, and their two curvatures.
    step: float  # Octaves from point to point.
    per_octave: float  # Points, as openSMILE counts them: one too many.


def scale_of(frame: Frame) -> Scale:
    knots = np.log2(np.maximum(frame.frequencies, frame.bin_hz / 2))
    size, gaps = len(knots), np.diff(knots)
    elimination = np.zeros((4, size))
    for k in range(1, size - 1):
        below, above = gaps[k - 1], gaps[k]
        pivot = 2 * (below + above) - below * elimination[3, k - 1]
        elimination[:, k] = np.array([6 / above, 6 / below, below, above]) / pivot

    points, step = np.linspace(LOWEST_OCTAVE, knots[-1], size, retstep=True)
    bins = np.minimum(np.searchsorted(knots, points, side="right") - 1, size - 2)
    upper = (points - knots[bins]) / gaps[bins]
    lower, bend = 1 - upper, gaps[bins] ** 2 / 6
    weights = np.stack([lower, upper, (lower**3 - lower) * bend, (upper**3 - upper) * bend])

    per_octave = float(size / (knots[-1] - LOWEST_OCTAVE))
    weights *= 0.5 + np.arctan(3 * ((np.arange(size) + 2) / per_octave - math.log2(1.3))) / np.pi
    return Scale(
        elimination.astype(np.float32), bins, weights.astype(np.float32), float(step), per_octave
    )


@helper
def resample(magnitude: Strip, scale: Scale, work: np.ndarray, out: Strip) -> Lanes:
    """Fill `out` with the points, weighted by their audibility. Return the power of all N bins.

    `work` holds the bins twice, and the MARGIN.
    """
    size = len(magnitude)
    # The second part serves three steps in turn, to stay within the processor's nearer caches.
    smooth, counts = lanes(work[:size]), lanes(work[size : 2 * size + MARGIN])
    kept = curvature = lanes(work[size : 2 * size])
    power = _count_peaks(magnitude, counts)
    _keep_peaks(magnitude, counts, kept)
    _smooth_and_eliminate(kept, scale.elimination, smooth, curvature)
    _substitute_and_read(smooth, curvature, scale, out)
    return power


@helper
def _count_peaks(a: Strip, counts: Strip) -> Lanes:
    """Put the number of peaks up to bin k in counts[k + 3]. Return the power of all N bins."""
    last, power = len(a) - 1, narrow(0)
    counts[0] = counts[1] = counts[2] = 0
    count = counts[3] = where(a[0] > a[1], 1, 0)
    for k in range(1, last):
        count += where((a[k] > a[k - 1]) & (a[k] >= a[k + 1]), 1, 0)
        power += a[k] * a[k]
        counts[k + 3] = count
    count += where(a[last] > a[last - 1], 1, 0)
    counts[last + 3] = counts[last + 4] = counts[last + 5] = count
    return 2 * power + a[0] * a[0] + a[last] * a[last]


@helper
def _keep_peaks(a: Strip, counts: Strip, out: Strip) -> None:
    """Zero the bins between peaks that lie three or more from all of them."""
    peaks = counts[len(counts) - 1]
    for k in range(len(a)):
        below, through = counts[k], counts[k + 5]
        out[k] = where((below > 0) & (below == through) & (through < peaks), 0, a[k])
    if any_lane(peaks == 1):  # Of a spectrum with one peak, openSMILE keeps the first three bins.
        for k in range(3, len(a)):
            out[k] = where(peaks == 1, 0, out[k])


@helper
def _smooth_and_eliminate(a: Strip, elimination: np.ndarray, y: Strip, curvature: Strip) -> None:
    """Smooth `a` into `y`, and take the forward half of solving for its spline's curvature.

    Each step of the solving waits for the last, and the other work fills those waits.
    """
    last = len(a) - 1
    here = y[0] = 0.25 * (2 * a[0] + a[1])
    after = y[1] = 0.25 * (a[0] + 2 * a[1] + a[2])
    running = 0.0
    for k in range(1, last):
        rise, here = after - here, after
        after = y[k + 1] = 0.25 * (a[k] + 2 * a[k + 1] + a[k + 2]) if k + 1 < last else a[last]
        bend = elimination[0, k] * (after - here) - elimination[1, k] * rise
        running = curvature[k] = bend - elimination[2, k] * running
    curvature[0] = curvature[last] = 0


@helper
def _substitute_and_read(y: Strip, curvature: Strip, scale: Scale, out: Strip) -> None:
    """Finish the spline from the top down, and read each point off it on the way."""
    k, here, above, w = len(y) - 1, narrow(0), narrow(0), scale.weights
    for i in range(len(y) - 1, -1, -1):
        while k > item(scale.bins, i):
            k -= 1
            here, above = curvature[k] - item(scale.elimination[3], k) * here, here
        line = item(w[0], i) * y[k] + item(w[1], i) * y[k + 1]
        out[i] = max(line + (item(w[2], i) * here + item(w[3], i) * above), 0)
