"""Percentiles of contours. A histogram sieves out most of a long one, and the rest is sorted."""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.functionals.distribution import squeeze
from paravox.simd import LANES, Strip, helper, item, lanes

PERCENTILES = """quartile1 quartile2 quartile3 iqr1-2 iqr2-3 iqr1-3 percentile1.0 percentile99.0
    pctlrange0-1 percentile20.0 percentile50.0 percentile80.0 pctlrange0-2"""

_SHARES = (0.01, 0.2, 0.25, 0.5, 0.75, 0.8, 0.99)
_SIEVED_FROM = 800  # Fewer values are sorted faster than they are sieved.
_MOST_BINS = 2**13


class Work(NamedTuple):
    values: np.ndarray  # Of one contour,
    bins: np.ndarray  # and the bin of each.
    counts: np.ndarray
    places: np.ndarray  # (lane, share): where it lies among the values that are left, sorted.

    @classmethod
    def of(cls, frames: int) -> "Work":
        values, bins = np.empty(frames, np.float32), np.empty(frames, np.uint16)
        return cls(values, bins, np.empty(_MOST_BINS, np.uint32), np.empty((LANES, len(_SHARES))))


@helper
def percentiles(
    table: np.ndarray,
    rows: np.ndarray,
    drop_zeros: bool,
    left: np.ndarray,
    work: Work,
    out: np.ndarray,
) -> None:
    """Fill a column of `out` for each of a group of rows. `left` is a buffer of their length."""
    longest = 0
    for lane, row in enumerate(rows):
        x = table[row, : len(left)]
        if drop_zeros:  # Of zeros alone, one stays.
            x = work.values[: max(squeeze(x, work.values), 1)]
        for i, share in enumerate(_SHARES):
            work.places[lane, i] = share * (len(x) - 1)
        if len(x) >= _SIEVED_FROM:
            x = work.values[: _sieve(x, work.places[lane], work)]
        for t in range(longest, len(x)):
            lanes(left)[t] = np.inf
        for t in range(len(x)):
            left[t, lane] = x[t]
        longest = max(longest, len(x))
    _sort(lanes(left[:longest]))
    for lane in range(len(rows)):
        _read(left[:, lane], work.places[lane], out[:, lane])


@helper
def _sieve(x: np.ndarray, places: np.ndarray, work: Work) -> int:
    """Copy the values in the bins that hold the `places` to `work`, and return their number.

    Each place moves down by the number of values that are dropped below it.
    """
    bins = work.bins
    counts = work.counts[: _bin(x.view(np.uint32), min(len(x) // 2, _MOST_BINS), bins)]
    counts[:] = 0
    for t in range(len(x)):
        counts[bins[t]] += 1

    k = passed = dropped = 0
    for i, place in enumerate(places):  # Each count becomes 1 if its bin is kept, and else 0.
        while k < len(counts) and passed + item(counts, k) <= math.floor(place):
            passed, dropped = passed + item(counts, k), dropped + item(counts, k)
            counts[np.uintp(k)], k = 0, k + 1
        while passed <= math.ceil(place):
            passed, counts[k], k = passed + counts[k], 1, k + 1
        places[i] -= dropped
    counts[k:] = 0

    length = np.uintp(0)
    for t in range(len(x)):
        work.values[length] = x[t]
        length += counts[bins[t]]
    return int(np.intp(length))


@helper
def _bin(bits: np.ndarray, most: int, bins: np.ndarray) -> int:
    """Give each float the number of its bin, by its leading bits. Return the number of bins."""
    lowest = highest = _in_order(bits[0])
    for t in range(len(bits)):
        lowest, highest = min(lowest, _in_order(bits[t])), max(highest, _in_order(bits[t]))
    shift = 0
    while (highest - lowest) >> shift >= most:
        shift += 1
    for t in range(len(bits)):
        bins[t] = np.uint32(_in_order(bits[t]) - lowest) >> np.uint32(shift & 31)
    return int((highest - lowest) >> shift) + 1


@helper
def _in_order(bits: np.uint32) -> np.uint32:
    """Return a whole number that rises with the float that has these bits."""
    return np.uint32(bits ^ ((np.int32(bits) >> 31) | 2**31))


@helper
def _read(ordered: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    lower, median, upper = _at(ordered, places[2]), _at(ordered, places[3]), _at(ordered, places[4])
    out[0], out[1], out[2] = lower, median, upper
    out[3], out[4], out[5] = median - lower, upper - median, upper - lower
    bottom, top = _at(ordered, places[0]), _at(ordered, places[6])
    out[6], out[7], out[8] = bottom, top, top - bottom
    low, high = _at(ordered, places[1]), _at(ordered, places[5])
    out[9], out[10], out[11], out[12] = low, median, high, high - low


@helper
def _at(ordered: np.ndarray, place: float) -> np.float32:
    below, above = np.float64(ordered[math.floor(place)]), np.float64(ordered[math.ceil(place)])
    return np.float32(below + (above - below) * (place - math.floor(place)))


@helper
def _sort(x: Strip) -> None:
    """Sort by Batcher's merge exchange (Knuth's algorithm 5.2.2M), which never branches on data."""
    top = 1
    while 2 * top < len(x):
        top *= 2
    bit = top
    while bit > 0:
        _exchange(x, bit, 0, bit)
        reach = top
        while reach > bit:
            _exchange(x, bit, bit, reach - bit)
            reach //= 2
        bit //= 2


@helper
def _exchange(x: Strip, bit: int, wanted: int, distance: int) -> None:
    """Put x[i] and x[i + distance] in order, for every i with i & bit == wanted."""
    i, stop = wanted, len(x) - distance
    while i < stop:
        a, b = x[i], x[i + distance]
        # Without the 0, LLVM makes this a masked store, which AMD's processors are slow at.
        x[i], x[i + distance] = min(a, b) + 0, max(a, b)
        i = ((i | bit) + 1) & ~bit | wanted
