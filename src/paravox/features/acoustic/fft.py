"""The Fourier transform of eight real frames at once.

N real samples are taken as N/2 complex ones and transformed in place, by radix 4. That leaves the
spectra of the even and of the odd samples mixed and out of order; `bins` reads the frame's from it.
A strip holds a complex number as two items in a row.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.simd import Complex, Strip, helper

_CACHED_POINTS = 256  # So many fit the processor's nearest cache, with room to spare.


class Plan(NamedTuple):
    twiddles: np.ndarray  # exp(−2πik/N), for each k below N.
    places: np.ndarray  # Where the transform leaves each of its points; point N/2 is point 0.


@cache
def plan(size: int) -> Plan:
    """Return the tables for a transform of `size` samples, a power of two."""
    bit_reversed = np.zeros(1, np.uint32)
    while len(bit_reversed) < size // 2:
        bit_reversed = np.concatenate([2 * bit_reversed, 2 * bit_reversed + 1])
    twiddles = np.exp(-2j * np.pi * np.arange(size) / size)
    return Plan(twiddles.astype(np.complex64), np.append(bit_reversed, bit_reversed[0]))


@helper
def read(z: Strip, k: int) -> Complex:
    return Complex(z[2 * k], z[2 * k + 1])


@helper
def write(z: Strip, k: int, value: Complex) -> None:
    z[2 * k], z[2 * k + 1] = value


@helper
def transform(z: Strip, plan: Plan) -> None:
    """Transform the N samples in `z`."""
    points = run = len(plan.twiddles) // 2
    while run > _CACHED_POINTS:
        _split_in_four(z, plan.twiddles, run // 4, 0, points)
        run //= 4
    for start in range(0, points, _CACHED_POINTS):
        _finish(z, plan.twiddles, run, start, min(start + _CACHED_POINTS, points))


@helper
def _finish(z: Strip, twiddles: np.ndarray, run: int, start: int, stop: int) -> None:
    """Transform each run of points from `start` to `stop`."""
    while run >= 4:
        _split_in_four(z, twiddles, run // 4, start, stop)
        run //= 4
    if run == 2:
        for k in range(start, stop, 2):
            a, b = read(z, k), read(z, k + 1)
            write(z, k, a + b)
            write(z, k + 1, a - b)


@helper
def _split_in_four(z: Strip, twiddles: np.ndarray, quarter: int, start: int, stop: int) -> None:
    """Turn each run of 4 · `quarter` points into four runs that remain to be transformed."""
    turn = len(twiddles) // (4 * quarter)
    for j in range(quarter):
        w1, w2, w3 = twiddles[j * turn], twiddles[2 * j * turn], twiddles[3 * j * turn]
        k = start + j
        while k < stop:
            a, b = read(z, k), read(z, k + quarter)
            c, d = read(z, k + 2 * quarter), read(z, k + 3 * quarter)
            turned = Complex(b.imag - d.imag, d.real - b.real)  # −i (b − d)
            write(z, k, (a + c) + (b + d))
            write(z, k + quarter, ((a + c) - (b + d)) * w2)
            write(z, k + 2 * quarter, ((a - c) + turned) * w1)
            write(z, k + 3 * quarter, ((a - c) - turned) * w3)
            k += 4 * quarter


@helper
def bins(z: Strip, plan: Plan, k: int) -> tuple[Complex, Complex]:
    """Return bins k and N/2 − k of the transformed frame."""
    low, high = read(z, plan.places[k]), read(z, plan.places[len(plan.places) - 1 - k])
    even = Complex(0.5 * (low.real + high.real), 0.5 * (low.imag - high.imag))
    odd = Complex(0.5 * (low.imag + high.imag), 0.5 * (high.real - low.real)) * plan.twiddles[k]
    return even + odd, Complex(even.real - odd.real, odd.imag - even.imag)


@helper
def invert(spectrum: Strip, plan: Plan, z: Strip) -> None:
    """Replace bins 0 to N/2 of a real spectrum by as many lags of its inverse transform, times N.

    Of powers, that is the circular autocorrelation; of their logarithms, the cepstrum.
    """
    half = len(spectrum) - 1
    for k in range(half):
        z[k], z[half + k] = spectrum[k], spectrum[half - k]
    transform(z, plan)  # For a real and even sequence it is its own inverse.
    for lag in range(half // 2 + 1):
        low, high = bins(z, plan, lag)
        spectrum[lag], spectrum[half - lag] = low.real, high.real
