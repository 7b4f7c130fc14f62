"""The Fourier transform of eight real frames at once.

N real samples are taken as N/2 complex ones, transformed in place by radix 4, and then separated.
A strip holds a complex number as two items in a row.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.simd import Complex, Strip, helper


class Plan(NamedTuple):
    places: np.ndarray  # Where in the strip each of the N samples must be put.
    twiddles: np.ndarray  # exp(−2πik/N)


@cache
def plan(size: int) -> Plan:
    """Return the tables for a transform of `size` samples, a power of two."""
    bit_reversed = np.zeros(1, np.uint32)
    while len(bit_reversed) < size // 2:
        bit_reversed = np.concatenate([2 * bit_reversed, 2 * bit_reversed + 1])
    places = np.stack([2 * bit_reversed, 2 * bit_reversed + 1], axis=1).ravel()
    return Plan(places, np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64))


@helper
def read(z: Strip, k: int) -> Complex:
    return Complex(z[2 * k], z[2 * k + 1])


@helper
def write(z: Strip, k: int, value: Complex) -> None:
    z[2 * k], z[2 * k + 1] = value


@helper
def transform(z: Strip, twiddles: np.ndarray) -> None:
    """Turn N samples, each at its place in `z`, into bins 0 to N/2. `z` has N + 2 items."""
    half = len(twiddles) // 2
    quarter = _first_pass(z, half)
    while quarter < half:
        _merge_quarters(z, twiddles, quarter)
        quarter *= 4
    _separate(z, twiddles)


@helper
def invert(spectrum: Strip, plan: Plan, z: Strip) -> None:
    """Replace bins 0 to N/2 of a real spectrum by as many lags of its inverse transform, times N.

    Of powers, that is the circular autocorrelation; of their logarithms, the cepstrum.
    """
    size = len(plan.places)
    for k in range(size):
        z[plan.places[k]] = spectrum[min(k, size - k)]
    transform(z, plan.twiddles)  # For a real and even sequence it is its own inverse.
    for lag in range(len(spectrum)):
        spectrum[lag] = z[2 * lag]


@helper
def _first_pass(z: Strip, points: int) -> int:
    """Merge pairs if `points` is no power of four. Return the length of the finished runs."""
    if points & 0x55555555:
        return 1
    for k in range(0, points, 2):
        a, b = read(z, k), read(z, k + 1)
        write(z, k, a + b)
        write(z, k + 1, a - b)
    return 2


@helper
def _merge_quarters(z: Strip, twiddles: np.ndarray, quarter: int) -> None:
    """Merge every four transforms of `quarter` points into one."""
    turn = len(twiddles) // (4 * quarter)
    for j in range(quarter):
        w1, w2, w3 = twiddles[j * turn], twiddles[2 * j * turn], twiddles[3 * j * turn]
        k = j
        while k < len(twiddles) // 2:
            a, b = read(z, k), read(z, k + quarter) * w2
            c, d = read(z, k + 2 * quarter) * w1, read(z, k + 3 * quarter) * w3
            even, odd, turned = a + b, a - b, Complex(c.imag - d.imag, d.real - c.real)
            write(z, k, even + (c + d))
            write(z, k + quarter, odd + turned)
            write(z, k + 2 * quarter, even - (c + d))
            write(z, k + 3 * quarter, odd - turned)
            k += 4 * quarter


@helper
def _separate(z: Strip, twiddles: np.ndarray) -> None:
    """Part the spectra of the even and of the odd samples, and merge them into the frame's."""
    half = len(twiddles) // 2
    z[2 * half], z[2 * half + 1] = z[0], z[1]
    for k in range(half // 2 + 1):
        low, high = read(z, k), read(z, half - k)
        even = Complex(0.5 * (low.real + high.real), 0.5 * (low.imag - high.imag))
        odd = Complex(0.5 * (low.imag + high.imag), 0.5 * (high.real - low.real)) * twiddles[k]
        write(z, k, even + odd)
        write(z, half - k, Complex(even.real - odd.real, odd.imag - even.imag))
