"""The Fourier transform of a real frame in each lane.

N real samples are taken as N/2 complex ones and transformed in place, by radix 4. That leaves the
spectra of the even and of the odd samples mixed and out of order; `bins` reads the frame's from it.
A strip holds a complex number as two items in a row.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.simd import Complex, Strip, helper, item, lanes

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
    """Transform the samples in `z`: N of them, or N over a power of two."""
    points = len(z) // 2
    for start in range(0, points, _CACHED_POINTS):
        run = points
        while run > _CACHED_POINTS:  # Each long run is split just before its first part is due.
            if start % run == 0:
                _split_in_four(z, plan.twiddles, run // 4, start, start + run)
            run //= 4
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
        at = j * turn
        w1, w2, w3 = item(twiddles, at), item(twiddles, 2 * at), item(twiddles, 3 * at)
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
    """Return bins k and N/2 − k of the transformed frame. Bin j of N/m samples is k = j·m."""
    low, high = read(z, item(plan.places, k)), read(z, item(plan.places, len(plan.places) - 1 - k))
    even = Complex(0.5 * (low.real + high.real), 0.5 * (low.imag - high.imag))
    odd = Complex(0.5 * (low.imag + high.imag), 0.5 * (high.real - low.real))
    odd = odd * item(plan.twiddles, k)
    return even + odd, Complex(even.real - odd.real, odd.imag - even.imag)


@helper
def invert(spectrum: Strip, plan: Plan, work: np.ndarray) -> None:
    """Replace bins 0 to N/2 of a real spectrum by as many lags of its inverse transform, times N.

    Of powers, that is the circular autocorrelation; of their logarithms, the cepstrum. `work` is a
    buffer of N items.

    The spectrum is even, so bins 3, 7, 11, ... mirror bins 1, 5, 9, ..., and a transform of a
    quarter of the size gives all that the odd bins add. The even bins are split likewise.
    """
    half = len(spectrum) - 1
    size = 2
    while size < half:  # The samples of each transform lie from `size` to twice that.
        z, step = lanes(work[size : 2 * size]), half // (2 * size)
        for i in range(size // 2):
            z[i], z[size - 1 - i] = spectrum[(4 * i + 1) * step], spectrum[(4 * i + 3) * step]
        transform(z, plan)
        size *= 2

    # Bins 0, N/4 and N/2 are left, and give the first three lags.
    ends, middle = spectrum[0] + spectrum[half], 2 * spectrum[half // 2]
    spectrum[1] = spectrum[0] - spectrum[half]
    spectrum[0], spectrum[2] = ends + middle, ends - middle
    size = 2
    while size < half:  # Lags 0 to `size` become twice as many.
        z, step = lanes(work[size : 2 * size]), half // (2 * size)
        for k in range(size // 4 + 1):
            low, high = bins(z, plan, 4 * step * k)
            _add_odd_bins(spectrum, size, k, low, plan.twiddles, step)
            if 4 * k < size:
                _add_odd_bins(spectrum, size, size // 2 - k, high, plan.twiddles, step)
        size *= 2


@helper
def _add_odd_bins(
    lags: Strip, size: int, k: int, odd: Complex, twiddles: np.ndarray, step: int
) -> None:
    """Add a transform's bin k, and its mirror image, to the four lags that they belong to."""
    near = 2 * (odd * item(twiddles, k * step)).real
    far = 2 * (Complex(odd.real, -odd.imag) * item(twiddles, (size - k) * step)).real
    low, high = lags[k], lags[size - k]
    lags[k], lags[2 * size - k] = low + near, low - near
    lags[size - k], lags[size + k] = high + far, high - far
