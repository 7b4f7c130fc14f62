"""Formants, from the roots of a linear predictor for the short frame resampled to 11 kHz."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.acoustic.lpc import predict
from paravox.features.acoustic.timing import Frame
from paravox.simd import (
    LANES,
    Complex,
    Strip,
    any_lane,
    buffer,
    helper,
    kernel,
    lanes,
    multiply_add,
    narrow,
    per_thread,
    reciprocal,
    squared_size,
    where,
    widen,
)

FORMANTS = 3
_RATE = 11000
_ORDER = 11
# Roots count from 50 to 5,450 Hz, where the cosine of their angle lies within ± this.
_WIDEST_COSINE = math.cos(2 * math.pi * 50 / _RATE)
# As a rule one root lies far out on the real axis, and the others in a ring.
_FIRST_GUESSES = np.r_[-2.5 + 0.05j, 0.75 * np.exp(2j * np.pi * (np.arange(10) + 0.2) / 10)]
_SETTLED = 1e-5  # For the sum of a sweep's squared corrections.
_MOST_SWEEPS = 100
# The grid samples the 110 bins over twice as densely as they need, so that a Kaiser window of few
# taps interpolates it to float32's accuracy.
_GRID, _TAPS, _KAISER_BETA = 512, 8, 19.5


class _Resampler(NamedTuple):
    """Sums the low bins' waves on a grid by one transform, and interpolates from that."""

    gains: np.ndarray  # For each bin: a turn of phase, and the inverse of the taps' response.
    firsts: np.ndarray  # For each sample, the first point of the grid that it reads.
    taps: np.ndarray  # (sample, tap)
    plan: fft.Plan


class _Work(NamedTuple):
    spectrum: np.ndarray
    grid: np.ndarray
    wave: np.ndarray
    terms: np.ndarray  # Autocorrelation, then coefficients.
    roots: np.ndarray
    lowest: np.ndarray


@per_thread
def _work(length: int) -> _Work:
    wave, terms = buffer(length, dtype=np.float64), buffer(2, _ORDER + 1, dtype=np.float64)
    roots, lowest = buffer(2 * _ORDER), buffer(2 * FORMANTS)
    return _Work(buffer(_GRID), buffer(_GRID + 2 * _TAPS), wave, terms, roots, lowest)


@cache
def _resampler(frame: Frame) -> _Resampler:
    length = math.floor(_RATE * frame.length / frame.rate + 0.5)
    bins, point = np.arange(length // 2), frame.fft_size / _GRID
    # openSMILE resamples the start of the padded frame: half of the padding, and not the end.
    # Times are in points of the grid, which starts early enough for the first sample's taps.
    start = -((frame.fft_size - frame.length) // 2) / point - _TAPS / 2
    places = np.arange(length) * frame.length / length / point + _TAPS / 2
    firsts = places.astype(int) - _TAPS // 2 + 1
    distances = (firsts[:, None] + np.arange(_TAPS) - places[:, None]) / (_TAPS / 2)
    taps = np.i0(_KAISER_BETA * np.sqrt(1 - distances**2)) / np.i0(_KAISER_BETA)
    root = np.sqrt(_KAISER_BETA**2 - (np.pi * _TAPS * bins / _GRID) ** 2)
    response = _TAPS * np.sinh(root) / root / np.i0(_KAISER_BETA)
    gains = np.exp(2j * np.pi * bins * start / _GRID) / (2 * response)
    return _Resampler(gains.astype(np.complex64), firsts, taps.astype(np.float32), fft.plan(_GRID))


def count_bins(frame: Frame) -> int:
    """Return how many of the spectrum's low bins `find` needs."""
    return len(_resampler(frame).gains)


def find(low_bins: np.ndarray, frame: Frame, frames: np.ndarray, out: np.ndarray) -> None:
    """Fill the columns `frames` of `out`. Formant m has its frequency in row 3m, then its width."""
    resampler = _resampler(frame)
    _find(low_bins, resampler, frames, _work(len(resampler.taps)), out)


@kernel
def _find(
    low_bins: np.ndarray, resampler: _Resampler, frames: np.ndarray, work: _Work, out: np.ndarray
) -> None:
    wave, alpha, roots = lanes(work.wave), lanes(work.terms[1]), lanes(work.roots)
    group = -1
    for t in frames:
        if t // LANES != group:
            group = t // LANES
            _resample(lanes(low_bins[group]), resampler, work)
            predict(wave, lanes(work.terms[0]), alpha)
            _find_roots(alpha, roots)
            _rank_roots(roots, lanes(work.lowest))
        for m in range(FORMANTS):
            cosine, radius = work.lowest[2 * m, t % LANES], work.lowest[2 * m + 1, t % LANES]
            if radius > 0:
                out[3 * m, t] = math.acos(cosine) * _RATE / (2 * math.pi)
                out[3 * m + 1, t] = abs(math.log(radius)) * _RATE / math.pi


@helper
def _resample(bins: Strip, resampler: _Resampler, work: _Work) -> None:
    """Turn `bins` into the wave. Hartley's transform inverts them by the forward one."""
    z, grid, wave = lanes(work.spectrum), lanes(work.grid), lanes(work.wave)
    count = len(resampler.gains)
    z[0] = 2 * (fft.read(bins, 0) * resampler.gains[0]).real
    for k in range(1, count):
        real, imag = fft.read(bins, k) * resampler.gains[k]
        z[k], z[_GRID - k] = real + imag, real - imag
    for k in range(count, _GRID - count + 1):
        z[k] = 0
    fft.transform(z, resampler.plan)
    for i in range(_GRID // 4 + 1):
        low, high = fft.bins(z, resampler.plan, i)
        grid[i], grid[_GRID - i] = low.real + low.imag, low.real - low.imag
        grid[_GRID // 2 - i], grid[_GRID // 2 + i] = high.real + high.imag, high.real - high.imag
    for i in range(_GRID, len(grid)):
        grid[i] = grid[i - _GRID]

    for i in range(len(wave)):
        total, first = narrow(0), resampler.firsts[i]
        for tap in range(_TAPS):
            total = multiply_add(grid[first + tap], resampler.taps[i, tap], total)
        wave[i] = total


@helper
def _find_roots(alpha: Strip, roots: Strip) -> None:
    """Solve z¹¹ = Σ alpha[m] z¹¹⁻ᵐ by Aberth's iteration.

    The predictor's own poles would need the opposite sign; this one is openSMILE's. A lane stops
    once it has settled, so that its result does not depend on its neighbours.
    """
    size = abs(alpha[1])
    for m in range(2, _ORDER + 1):
        size += abs(alpha[m])
    moving = size > 0  # In silence all roots are 0, which the iteration would never reach.
    for m in range(_ORDER):
        fft.write(roots, m, Complex(where(moving, 1, 0), narrow(0)) * _FIRST_GUESSES[m])

    for _ in range(_MOST_SWEEPS):
        if not any_lane(moving):
            break
        change = 0.0
        for m in range(_ORDER):
            z, step = fft.read(roots, m), _correction(alpha, roots, m)
            taken = Complex(where(moving, step.real, 0), where(moving, step.imag, 0))
            fft.write(roots, m, z - taken)
            change += squared_size(step)
        moving &= change >= _SETTLED


@helper
def _correction(alpha: Strip, roots: Strip, m: int) -> Complex:
    """Return Newton's step for root m, bent away from the other roots."""
    z = fft.read(roots, m)
    value, slope = _evaluate(alpha, Complex(widen(z.real), widen(z.imag)))
    repulsion = Complex(narrow(0), narrow(0))
    for i in range(1, _ORDER):
        other = fft.read(roots, m + i if m + i < _ORDER else m + i - _ORDER)
        real, imag = z - other
        scale = 1 / multiply_add(real, real, imag * imag)
        repulsion = Complex(
            multiply_add(real, scale, repulsion.real), multiply_add(-imag, scale, repulsion.imag)
        )
    step = value * reciprocal(slope - value * repulsion)
    return Complex(narrow(step.real), narrow(step.imag))


@helper
def _evaluate(alpha: Strip, z: Complex) -> tuple[Complex, Complex]:
    """Return the polynomial and its derivative at z, in float64.

    Dividing twice by the real quadratic that vanishes at z takes half the work of Horner's rule.
    """
    twice_real, square = 2 * z.real, squared_size(z)
    b, b_before, c, c_before = twice_real - alpha[1], widen(1), widen(0), widen(0)
    for power in range(2, _ORDER + 1):
        c, c_before = multiply_add(twice_real, c, multiply_add(-square, c_before, b_before)), c
        b, b_before = multiply_add(twice_real, b, -multiply_add(square, b_before, alpha[power])), b
    value = Complex(b - b_before * z.real, b_before * z.imag)
    quotient = Complex(c - c_before * z.real, c_before * z.imag)
    return value, Complex(b_before - 2 * z.imag * quotient.imag, 2 * z.imag * quotient.real)


@helper
def _rank_roots(roots: Strip, out: Strip) -> None:
    """Write the cosine and radius of the three roots of lowest frequency; radius 0 for none."""
    for m in range(_ORDER):
        z = fft.read(roots, m)
        radius = math.sqrt(squared_size(z))
        roots[2 * m], roots[2 * m + 1] = where(z.imag > 0, z.real / radius, -1), radius
    ceiling = narrow(_WIDEST_COSINE)
    for formant in range(FORMANTS):
        best, radius = -_WIDEST_COSINE, 0.0
        for m in range(_ORDER):
            cosine, size = fft.read(roots, m)
            is_lower = (best < cosine) & (cosine < ceiling)
            best, radius = where(is_lower, cosine, best), where(is_lower, size, radius)
        out[2 * formant], out[2 * formant + 1], ceiling = best, radius, best
