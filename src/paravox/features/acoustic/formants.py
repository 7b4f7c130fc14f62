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
    dot_four,
    helper,
    kernel,
    lanes,
    narrow,
    reciprocal,
    scratch,
    squared_size,
    where,
    widen,
)

FORMANTS = 3
_RATE = 11000
_ORDER = 11
# Roots count from 50 to 5,450 Hz, where the cosine of their angle lies within ± this.
_WIDEST_COSINE = math.cos(2 * math.pi * 50 / _RATE)
_FIRST_GUESSES = np.exp(2j * np.pi * (np.arange(_ORDER) + 0.3) / _ORDER)
_SETTLED = 1e-5  # For the sum of a sweep's squared corrections.
_MOST_SWEEPS = 100


class _Resampler(NamedTuple):
    """The low bins' waves, timed from the middle of the result, which halves the work."""

    delays: np.ndarray  # For each bin, the turn of phase that moves time 0 to the middle.
    cosines: np.ndarray  # (sample of the first half, bin), with rows in fours.
    sines: np.ndarray
    length: int


class _Work(NamedTuple):
    spectrum: np.ndarray  # Real parts, then imaginary parts.
    wave: np.ndarray
    terms: np.ndarray  # Autocorrelation, then coefficients.
    roots: np.ndarray


@cache
def _resampler(frame: Frame) -> _Resampler:
    length = math.floor(_RATE * frame.length / frame.rate + 0.5)
    radians = 2 * np.pi * np.arange(length // 2) / frame.fft_size
    # openSMILE resamples the start of the padded frame: half of the padding, and not the end.
    times = np.arange(length) * frame.length / length - (frame.fft_size - frame.length) // 2
    angles = np.outer(times[: 4 * math.ceil(length / 8)] - times.mean(), radians)
    return _Resampler(
        np.exp(1j * radians * times.mean()).astype(np.complex64),
        np.cos(angles).astype(np.float32),
        np.sin(angles).astype(np.float32),
        length,
    )


def count_bins(frame: Frame) -> int:
    """Return how many of the spectrum's low bins `find` needs."""
    return len(_resampler(frame).delays)


def find(low_bins: np.ndarray, frame: Frame, frames: np.ndarray, out: np.ndarray) -> None:
    """Fill the columns `frames` of `out`. Formant m has its frequency in row 3m, then its width."""
    resampler = _resampler(frame)
    work = _Work(
        scratch(2, len(resampler.delays)),
        scratch(resampler.length, dtype=np.float64),
        scratch(2, _ORDER + 1, dtype=np.float64),
        scratch(2 * _ORDER),
    )
    _find(low_bins, resampler, frames, work, out)


@kernel
def _find(
    low_bins: np.ndarray, resampler: _Resampler, frames: np.ndarray, work: _Work, out: np.ndarray
) -> None:
    wave, alpha, roots = lanes(work.wave), lanes(work.terms[1]), lanes(work.roots)
    for first in range(0, len(frames), LANES):
        group = frames[first : first + LANES]
        _gather(low_bins, group, work.spectrum)
        _resample(lanes(work.spectrum[0]), lanes(work.spectrum[1]), resampler, wave)
        predict(wave, lanes(work.terms[0]), alpha)
        _find_roots(alpha, roots)
        _rank_roots(roots, lanes(work.terms[0]))
        for lane in range(len(group)):
            for m in range(FORMANTS):
                cosine, radius = work.terms[0, 2 * m, lane], work.terms[0, 2 * m + 1, lane]
                if radius > 0:
                    out[3 * m, group[lane]] = math.acos(cosine) * _RATE / (2 * math.pi)
                    out[3 * m + 1, group[lane]] = abs(math.log(radius)) * _RATE / math.pi


@helper
def _gather(low_bins: np.ndarray, frames: np.ndarray, out: np.ndarray) -> None:
    """Copy a frame's bins into each lane. Lanes that are left over repeat the last."""
    for lane in range(LANES):
        t = frames[min(lane, len(frames) - 1)]
        bins = low_bins[t // LANES, :, t % LANES]
        for k in range(out.shape[1]):
            out[0, k, lane], out[1, k, lane] = bins[2 * k], bins[2 * k + 1]


@helper
def _resample(real: Strip, imag: Strip, resampler: _Resampler, wave: Strip) -> None:
    for k in range(len(real)):
        real[k], imag[k] = Complex(real[k], imag[k]) * resampler.delays[k]
    for start in range(0, len(resampler.cosines), 4):
        even = dot_four(real, resampler.cosines[start:])
        odd = dot_four(imag, resampler.sines[start:])
        for i in range(4):
            wave[start + i], wave[len(wave) - 1 - start - i] = even[i] - odd[i], even[i] + odd[i]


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
        repulsion = repulsion + reciprocal(z - other)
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
        c, c_before = (b_before - square * c_before) + twice_real * c, c
        b, b_before = twice_real * b - (alpha[power] + square * b_before), b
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
