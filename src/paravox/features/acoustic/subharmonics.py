"""Pitch candidates by subharmonic summation (Hermes, 1988).

On an octave scale the harmonics of any pitch lie at fixed distances above it. So the sum of the
spectrum and its shifted copies peaks at the pitch.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import fft, octave_scale, spectrum
from paravox.features.acoustic.octave_scale import LOWEST_OCTAVE
from paravox.features.acoustic.timing import Frame
from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    any_lane,
    buffer,
    count_groups,
    helper,
    item,
    kernel,
    lanes,
    narrow,
    per_thread,
    where,
)

CANDIDATES = 6
_HARMONICS = 15
_DECAY = np.array([0.85**h / _HARMONICS for h in range(_HARMONICS)], np.float32)
_GATE_RMS = 0.001
_TINY = float(np.finfo(np.float32).smallest_subnormal)
_BLOCK = 8  # Points of the sum that the search for peaks takes or skips together.


class Peaks(NamedTuple):
    """The highest peaks of each frame's sum, as (frame, candidate). A missing one has score 0."""

    octaves: np.ndarray  # log₂ of the frequency in Hz.
    scores: np.ndarray
    mean_score: np.ndarray  # For each frame, the mean of the whole sum.
    power: np.ndarray  # For each frame, in units of the gate: up to 1 it cannot be voiced.


class _Plan(NamedTuple):
    window: np.ndarray
    transform: fft.Plan
    scale: octave_scale.Scale
    shifts: np.ndarray  # From a pitch to each of its harmonics, in points.
    gate: float  # The sum of the bins' powers in a frame at the gate's level.


@cache
def _plan(frame: Frame) -> _Plan:
    scale = octave_scale.scale_of(frame)
    shifts = [math.floor(scale.per_octave * math.log2(h + 1)) for h in range(_HARMONICS)]
    gate = _GATE_RMS**2 * frame.length * frame.fft_size
    return _Plan(spectrum.window(frame), fft.plan(frame.fft_size), scale, np.array(shifts), gate)


class _Work(NamedTuple):
    shared: np.ndarray  # For the transform, then for the spline, and last for the sums.
    points: np.ndarray  # The spectrum on the octave scale, and three zeros.
    ranks: np.ndarray  # Heights, then places.
    listed: np.ndarray  # Numbers of blocks, then of points.


@per_thread
def _work(bins: int) -> _Work:
    shared, points = buffer(2 * bins + octave_scale.MARGIN), buffer(bins + 3)
    points[bins:] = 0
    listed = np.empty((2, bins), np.uint32)
    return _Work(shared, points, buffer(2, CANDIDATES + 1), listed)


def find_peaks(
    hops: np.ndarray, frame: Frame, frames: int, *, keep_spectra: bool
) -> tuple[Peaks, np.ndarray]:
    """Return the peaks of the first `frames` frames of folded samples, and their spectra.

    Unless they are kept, each group's spectra lie where its points will, and stay in the cache.
    """
    groups, bins = count_groups(frames), frame.fft_size // 2 + 1
    work = _work(bins)
    magnitudes = buffer(groups, bins) if keep_spectra else work.points[None, :bins]
    each_peak = np.empty((2, groups * LANES, CANDIDATES))
    each_frame = np.empty((2, groups * LANES), np.float32)
    peaks = Peaks(each_peak[0], each_peak[1], each_frame[0], each_frame[1])
    _find_peaks(hops, _plan(frame), work, magnitudes, peaks)
    return peaks, magnitudes


@kernel
def _find_peaks(
    hops: np.ndarray, plan: _Plan, work: _Work, magnitudes: np.ndarray, out: Peaks
) -> None:
    size = magnitudes.shape[1]
    z, sums = lanes(work.shared[: 2 * (size - 1)]), work.shared[:size]
    tops, heights, places = lanes(work.shared[size:]), lanes(work.ranks[0]), work.ranks[1]
    for group in range(len(out.power) // LANES):
        magnitude, first = lanes(magnitudes[group % len(magnitudes)]), group * LANES
        spectrum.cut(hops, group, plan.window, z)
        spectrum.transform(z, plan.transform, magnitude)
        power = octave_scale.resample(magnitude, plan.scale, work.shared, lanes(work.points))
        lanes(out.power)[first] = power / plan.gate
        _sum_harmonics(lanes(work.points), plan.shifts, lanes(work.shared))
        lanes(out.mean_score)[first] = _survey(lanes(sums), tops, heights)
        count = _shortlist(lanes(sums), tops, heights[CANDIDATES], work.listed)
        _rank_maxima(lanes(sums), work.listed[1, :count], heights, lanes(places))
        for lane in range(LANES):
            for rank in range(CANDIDATES):
                i, offset, score = int(places[rank + 1, lane]), 0.0, 0.0
                if i > 0:
                    offset, score = vertex(sums[i - 1, lane], sums[i, lane], sums[i + 1, lane])
                out.octaves[first + lane, rank] = LOWEST_OCTAVE + (i + offset) * plan.scale.step
                out.scores[first + lane, rank] = score


@helper
def vertex(before: float, value: float, after: float) -> tuple[float, float]:
    """Return the offset and the height of the top of the parabola through three neighbours."""
    left, middle, right = np.float64(before), np.float64(value), np.float64(after)
    offset = 0.5 * (left - right) / (left - 2 * middle + right)
    return offset, middle - 0.25 * (left - right) * offset


@helper
def _sum_harmonics(points: Strip, shifts: np.ndarray, sums: Strip) -> None:
    size, harmonics = len(points) - 3, _HARMONICS
    for i in range(0, size, 4):
        while i + item(shifts, harmonics - 1) >= size:
            harmonics -= 1
        odd = _sum_every_other(points, i, shifts, 0, harmonics)
        even = _sum_every_other(points, i, shifts, 1, harmonics)
        for j in range(4):
            sums[i + j] = odd[j] + even[j]


@helper
def _sum_every_other(
    points: Strip, i: int, shifts: np.ndarray, harmonic: int, stop: int
) -> tuple[Lanes, ...]:
    """Return the sums for four points from i on, which share the loads of shifts and weights."""
    a = b = c = d = narrow(0)
    while harmonic < stop:
        at, weight = i + item(shifts, harmonic), item(_DECAY, harmonic)
        a += weight * points[at]
        b += weight * points[at + 1]
        c += weight * points[at + 2]
        d += weight * points[at + 3]
        harmonic += 2
    return a, b, c, d


@helper
def _maximum_at(sums: Strip, i: int) -> Lanes:
    """Return the sum at a strict maximum, and 0 elsewhere."""
    return where(sums[i] > max(sums[i - 1], sums[i + 1]), sums[i], 0)


@helper
def _survey(sums: Strip, tops: Strip, heights: Strip) -> Lanes:
    """Find each block's highest maximum, and rank these in `heights`. Return the mean sum."""
    for rank in range(CANDIDATES + 1):
        heights[rank] = 0 if rank else np.inf
    total, last = sums[0], len(sums) - 1
    for block in range(last // _BLOCK):
        top = narrow(0)
        for i in range(block * _BLOCK + 1, (block + 1) * _BLOCK + 1):
            total += sums[i]
            if i < last:
                top = max(top, _maximum_at(sums, i))
        tops[block] = top
        for rank in range(CANDIDATES, 0, -1):
            heights[rank] = min(max(top, heights[rank]), heights[rank - 1]) + 0
    return total / len(sums)


@helper
def _shortlist(sums: Strip, tops: Strip, sixth: Lanes, listed: np.ndarray) -> int:
    """List the points at which some lane has a maximum as high as its `sixth` block's.

    No other can be among the highest six. Counting stands in for branches, which would be toss-ups.
    """
    floor, last = max(sixth, _TINY), len(sums) - 1
    blocks, points, count = listed[0], listed[1], 0
    for block in range(last // _BLOCK):
        blocks[count] = block
        count += any_lane(tops[block] >= floor)
    blocks, count = blocks[:count], 0
    for block in blocks:
        for i in range(block * _BLOCK + 1, min((block + 1) * _BLOCK + 1, last)):
            points[np.uintp(count)] = i
            count += any_lane(_maximum_at(sums, i) >= floor)
    return count


@helper
def _rank_maxima(sums: Strip, points: np.ndarray, heights: Strip, places: Strip) -> None:
    """Put the highest strict maxima at ranks 1 to 6, by insertion. Rank 0 is a sentinel."""
    for rank in range(1, CANDIDATES + 1):
        heights[rank] = places[rank] = 0
    for i in points:
        height = _maximum_at(sums, i)
        for rank in range(CANDIDATES, 0, -1):
            # Adding 0 prevents a masked store, which AMD's processors are slow at.
            place = where(height > heights[rank], i, places[rank])
            places[rank] = where(height > heights[rank - 1], places[rank - 1], place) + 0
            heights[rank] = min(max(height, heights[rank]), heights[rank - 1]) + 0
