"""Functionals of a contour's values, whatever their order: means, moments and percentiles."""

import math
from typing import NamedTuple

import numpy as np

from paravox.simd import Lanes, Strip, exp, helper, log, narrow, ratio, split, where, widen

MEANS = "flatness posamean rqmean"
MOMENTS = "stddev stddevNorm skewness kurtosis"
PERCENTILES = """quartile1 quartile2 quartile3 iqr1-2 iqr2-3 iqr1-3 percentile1.0 percentile99.0
    pctlrange0-1 percentile20.0 percentile50.0 percentile80.0 pctlrange0-2"""


class Outline(NamedTuple):
    """What most functionals need to know beforehand."""

    mean: Lanes
    lowest: Lanes
    highest: Lanes
    range: Lanes


@helper
def outline(x: Strip) -> Outline:
    total, lowest, highest = 0.0, x[0], x[0]
    for i in range(len(x)):
        total += widen(x[i])
        lowest, highest = min(lowest, x[i]), max(highest, x[i])
    return Outline(narrow(total / len(x)), lowest, highest, highest - lowest)


@helper
def means(x: Strip, out: Strip) -> None:
    sizes = squares = positive_sum = positives = nonzeros = powers = 0.0
    product = narrow(1)  # Times 2 to the `powers`, it is that of all sizes other than 0.
    for i in range(len(x)):
        size = widen(abs(x[i]))
        sizes += size
        squares += size * size
        positive_sum += widen(max(x[i], 0))
        positives += where(x[i] > 0, 1, 0)
        nonzeros += where(x[i] == 0, 0, 1)
        product, power = split(product * where(x[i] == 0, 1, abs(x[i])))
        powers += widen(power)
    geometric_mean = exp(narrow((log(product) + powers * math.log(2)) / max(nonzeros, 1)))
    out[0] = where(nonzeros == 0, 1, geometric_mean / (sizes / len(x)))
    out[1] = ratio(positive_sum, widen(positives))
    out[2] = math.sqrt(squares / len(x))


@helper
def moments(x: Strip, whole: Outline, out: Strip) -> None:
    second = third = fourth = 0.0
    for i in range(len(x)):
        distance = widen(x[i]) - whole.mean
        square = distance * distance
        second += square
        third += square * distance
        fourth += square * square
    variance = second / len(x)
    deviation = math.sqrt(variance)
    out[0], out[1] = deviation, where(whole.mean == 0, deviation, deviation / whole.mean)
    out[2], out[3] = ratio(third, second * deviation), ratio(fourth, second * variance)


@helper
def percentiles(ordered: np.ndarray, out: np.ndarray) -> None:
    """Read the percentiles off one sorted contour."""
    lower, median, upper = (
        _quantile(ordered, 0.25),
        _quantile(ordered, 0.5),
        _quantile(ordered, 0.75),
    )
    out[0], out[1], out[2] = lower, median, upper
    out[3], out[4], out[5] = median - lower, upper - median, upper - lower
    bottom, top = _quantile(ordered, 0.01), _quantile(ordered, 0.99)
    out[6], out[7], out[8] = bottom, top, top - bottom
    low, high = _quantile(ordered, 0.2), _quantile(ordered, 0.8)
    out[9], out[10], out[11], out[12] = low, median, high, high - low


@helper
def _quantile(ordered: np.ndarray, share: float) -> np.float32:
    place = share * (len(ordered) - 1)
    below, above = np.float64(ordered[math.floor(place)]), np.float64(ordered[math.ceil(place)])
    return np.float32(below + (above - below) * (place - math.floor(place)))


@helper
def sort(x: Strip) -> None:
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
    count, i = 0, wanted
    while i + distance < len(x):
        a, b = x[i], x[i + distance]
        # Without the 0, LLVM makes this a masked store, which AMD's processors are slow at.
        x[i], x[i + distance] = min(a, b) + 0, max(a, b)
        count += 1
        i = count + (count & -bit) + wanted
