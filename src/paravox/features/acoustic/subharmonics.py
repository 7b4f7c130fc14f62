"""Pitch candidates by subharmonic summation (Hermes, 1988).

On an octave scale the harmonics of any pitch lie at fixed distances above it. So the sum of the
spectrum and its shifted copies peaks at the pitch.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.timing import Frame
from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    any_lane,
    helper,
    kernel,
    lanes,
    narrow,
    scratch,
    where,
)

CANDIDATES = 6
_LOWEST_OCTAVE = math.log2(25)
_HARMONICS = 15
_GATE_RMS = 0.001


class Peaks(NamedTuple):
    """The highest peaks of each frame's sum, as (frame, candidate). A missing one has score 0."""

    octaves: np.ndarray  # log₂ of the frequency in Hz.
    scores: np.ndarray
    mean_score: np.ndarray  # For each frame, the mean of the whole sum.
    power: np.ndarray  # For each frame, in units of the gate: up to 1 it cannot be voiced.


class _Scale(NamedTuple):
    """A natural cubic spline from the bins to as many points, evenly spaced in octaves."""

    elimination: np.ndarray  # (bin, 4): the spline's tridiagonal system, factorised.
    bins: np.ndarray  # For each point, the bin below it.
    weights: np.ndarray  # (point, 4): of that bin, the next, and their two curvatures.
    shifts: tuple[int, ...]  # From a pitch to each of its harmonics, in points.
    decay: tuple[np.float32, ...]  # The weight of each harmonic.
    step: float  # Octaves from point to point.
    gate: float  # The sum of the bins' powers in a frame at the gate's level.


@cache
def _scale(frame: Frame) -> _Scale:
    knots = np.log2(np.maximum(frame.frequencies, frame.bin_hz / 2))
    size, gaps = len(knots), np.diff(knots)
    elimination = np.zeros((size, 4))
    for k in range(1, size - 1):
        below, above = gaps[k - 1], gaps[k]
        pivot = 2 * (below + above) - below * elimination[k - 1, 3]
        elimination[k] = np.array([6 / above, 6 / below, below, above]) / pivot

    points, step = np.linspace(_LOWEST_OCTAVE, knots[-1], size, retstep=True)
    bins = np.minimum(np.searchsorted(knots, points, side="right") - 1, size - 2)
    upper = (points - knots[bins]) / gaps[bins]
    lower, bend = 1 - upper, gaps[bins] ** 2 / 6
    weights = np.stack([lower, upper, (lower**3 - lower) * bend, (upper**3 - upper) * bend], axis=1)

    per_octave = size / (knots[-1] - _LOWEST_OCTAVE)  # One point too many, as in openSMILE.
    audibility = 0.5 + np.arctan(3 * ((np.arange(size) + 2) / per_octave - math.log2(1.3))) / np.pi
    return _Scale(
        elimination.astype(np.float32),
        bins,
        (weights * audibility[:, None]).astype(np.float32),
        tuple(math.floor(per_octave * math.log2(h + 1)) for h in range(_HARMONICS)),
        tuple(np.float32(0.85**h / _HARMONICS) for h in range(_HARMONICS)),
        float(step),
        _GATE_RMS**2 * frame.length * frame.fft_size,
    )


def find_peaks(magnitudes: np.ndarray, frame: Frame) -> Peaks:
    groups, bins, _ = magnitudes.shape
    scale, frames = _scale(frame), groups * LANES
    each_peak, each_frame = np.empty((2, frames, CANDIDATES)), np.empty((2, frames), np.float32)
    peaks = Peaks(each_peak[0], each_peak[1], each_frame[0], each_frame[1])
    _find_peaks(magnitudes, scale, scratch(3, bins + scale.shifts[-1]), peaks)
    return peaks


@kernel
def _find_peaks(magnitudes: np.ndarray, scale: _Scale, work: np.ndarray, out: Peaks) -> None:
    size = magnitudes.shape[1]
    # Three arrays serve all steps in turn, to stay within the processor's nearest cache.
    marks, smooth, curvature = lanes(work[0]), lanes(work[1, :size]), lanes(work[2, :size])
    octave_spectrum, sums, ranking = lanes(work[0]), work[1, :size], work[2]
    heights, places = ranking[: CANDIDATES + 1], ranking[CANDIDATES + 1 :]
    for group in range(len(magnitudes)):
        magnitude, first = lanes(magnitudes[group]), group * LANES
        lanes(out.power)[first] = _total_power(magnitude) / scale.gate
        _keep_peaks(magnitude, marks, smooth)
        _fit_spline(smooth, scale.elimination, curvature)
        _resample(smooth, curvature, scale, octave_spectrum)
        lanes(out.mean_score)[first] = _sum_harmonics(octave_spectrum, scale, lanes(sums))
        _rank_maxima(lanes(sums), lanes(heights), lanes(places))
        for lane in range(LANES):
            for rank in range(CANDIDATES):
                i, offset, score = int(places[rank + 1, lane]), 0.0, 0.0
                if i > 0:
                    offset, score = vertex(sums[i - 1, lane], sums[i, lane], sums[i + 1, lane])
                out.octaves[first + lane, rank] = _LOWEST_OCTAVE + (i + offset) * scale.step
                out.scores[first + lane, rank] = score


@helper
def vertex(before: float, value: float, after: float) -> tuple[float, float]:
    """Return the offset and the height of the top of the parabola through three neighbours."""
    left, middle, right = np.float64(before), np.float64(value), np.float64(after)
    offset = 0.5 * (left - right) / (left - 2 * middle + right)
    return offset, middle - 0.25 * (left - right) * offset


@helper
def _total_power(a: Strip) -> Lanes:
    """Return the power of all N bins, of which the strip holds the lower half."""
    last, inner = len(a) - 1, 0.0
    for k in range(1, last, 2):
        inner += a[k] * a[k] + a[k + 1] * a[k + 1]
    return 2 * inner + a[0] * a[0] - a[last] * a[last]


@helper
def _keep_peaks(a: Strip, marks: Strip, out: Strip) -> None:
    """Zero the bins between peaks that lie three or more from all of them, then smooth."""
    last = len(a) - 1
    # marks[k + 2] is 1 if bin k is a peak.
    marks[0] = marks[1] = marks[last + 3] = marks[last + 4] = 0
    marks[2], marks[last + 2] = where(a[0] > a[1], 1, 0), where(a[last] > a[last - 1], 1, 0)
    peaks = marks[2] + marks[last + 2]
    for k in range(1, last):
        marks[k + 2] = where((a[k] > a[k - 1]) & (a[k] >= a[k + 1]), 1, 0)
        peaks += marks[k + 2]

    passed = 0.0
    for k in range(len(a)):
        near = marks[k] + marks[k + 1] + marks[k + 2] + marks[k + 3] + marks[k + 4]
        out[k] = where((near > 0) | (passed == 0) | (passed == peaks), a[k], 0)
        passed += marks[k + 2]
    if any_lane(peaks == 1):  # Of a spectrum with one peak, openSMILE keeps the first three bins.
        for k in range(len(a)):
            out[k] = where((peaks == 1) & (k > 2), 0, out[k])

    before = 0.0
    for k in range(last):
        before, out[k] = out[k], 0.25 * (before + 2 * out[k] + out[k + 1])


@helper
def _fit_spline(y: Strip, elimination: np.ndarray, curvature: Strip) -> None:
    last = len(y) - 1
    running = curvature[0] = curvature[last] = 0.0
    for k in range(1, last):
        bend = elimination[k, 0] * (y[k + 1] - y[k]) - elimination[k, 1] * (y[k] - y[k - 1])
        running = curvature[k] = bend - elimination[k, 2] * running
    running = 0.0
    for k in range(last - 1, 0, -1):
        running = curvature[k] = curvature[k] - elimination[k, 3] * running


@helper
def _resample(y: Strip, curvature: Strip, scale: _Scale, out: Strip) -> None:
    for i in range(len(y)):
        k, w = scale.bins[i], scale.weights[i]
        value = (w[0] * y[k] + w[1] * y[k + 1]) + (w[2] * curvature[k] + w[3] * curvature[k + 1])
        out[i] = max(value, 0)
    for i in range(len(y), len(out)):
        out[i] = 0


@helper
def _sum_harmonics(spectrum: Strip, scale: _Scale, sums: Strip) -> Lanes:
    """Fill `sums` and return their mean."""
    total = 0.0
    for i in range(len(sums)):
        odd, even = scale.decay[0] * spectrum[i], narrow(0)
        for h in range(1, _HARMONICS, 2):
            even += scale.decay[h] * spectrum[i + scale.shifts[h]]
            odd += scale.decay[h + 1] * spectrum[i + scale.shifts[h + 1]]
        sums[i] = odd + even
        total += sums[i]
    return total / len(sums)


@helper
def _rank_maxima(sums: Strip, heights: Strip, places: Strip) -> None:
    """Put the highest strict maxima at ranks 1 to 6, by insertion. Rank 0 is a sentinel."""
    for rank in range(CANDIDATES + 1):
        heights[rank] = places[rank] = 0
    heights[0] = np.inf
    for i in range(1, len(sums) - 1):
        enters = sums[i] > max(max(sums[i - 1], sums[i + 1]), heights[CANDIDATES])
        if not any_lane(enters):
            continue
        height = where(enters, sums[i], 0)
        for rank in range(CANDIDATES, 0, -1):
            # Adding 0 prevents a masked store, which AMD's processors are slow at.
            place = where(height > heights[rank], i, places[rank])
            places[rank] = where(height > heights[rank - 1], places[rank - 1], place) + 0
            heights[rank] = min(max(height, heights[rank]), heights[rank - 1]) + 0
