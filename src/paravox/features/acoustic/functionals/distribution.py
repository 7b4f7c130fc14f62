"""Functionals of a contour's values, whatever their order: means and moments."""

import math
from typing import NamedTuple

import numpy as np

from paravox.simd import (
    Lanes,
    Strip,
    exp,
    helper,
    log,
    multiply_add,
    narrow,
    ratio,
    split,
    where,
    widen,
)

MEANS = "flatness posamean rqmean"
MOMENTS = "stddev stddevNorm skewness kurtosis"
_SHORT_SUM = 32  # So many terms are added in float32 before they join a sum in float64.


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
    sizes = squares = positive_sum = powers = widen(0)
    positives = nonzeros = 0.0
    product = narrow(1)  # Times 2 to the `powers`, it is that of all sizes other than 0.
    for start in range(0, len(x), _SHORT_SUM):
        some_sizes = some_positives = some_powers = narrow(0)
        for i in range(start, min(start + _SHORT_SUM, len(x))):
            some_sizes += abs(x[i])
            squares = multiply_add(widen(x[i]), x[i], squares)
            some_positives += max(x[i], 0)
            positives += where(x[i] > 0, 1, 0)
            nonzeros += where(x[i] == 0, 0, 1)
            mantissa, power = split(where(x[i] == 0, 1, abs(x[i])))
            product, some_powers = product * mantissa, some_powers + power
        product, power = split(product)
        sizes, positive_sum = sizes + some_sizes, positive_sum + some_positives
        powers += some_powers + power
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
        third, fourth = multiply_add(square, distance, third), multiply_add(square, square, fourth)
    variance = second / len(x)
    deviation = math.sqrt(variance)
    out[0], out[1] = deviation, where(whole.mean == 0, deviation, deviation / whole.mean)
    out[2], out[3] = ratio(third, second * deviation), ratio(fourth, second * variance)


@helper
def squeeze(contour: np.ndarray, out: Strip | np.ndarray) -> int:
    """Copy the values other than 0 to `out`, into every lane if it has any. Return their number."""
    length = 0
    for t in range(len(contour)):
        out[length] = contour[t]
        length += contour[t] != 0
    return length
