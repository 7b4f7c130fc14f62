"""Exact sums of products of 16-bit samples, which processors multiply two to a lane.

A pair is an int32 whose halves are two successive samples.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paravox.simd.compiler import helper
from paravox.simd.strips import Strip
from paravox.simd.vector import DOUBLES, LANES, Lanes, LanesType, widen

_PAIRS = LanesType(types.int32)
# Sums for the weights' high bytes and for their low, twice over. They take turns, so that the
# processor need not wait on one.
_SUMS = types.UniTuple(_PAIRS, 4)
_MOST_TERMS = 128  # So many products of a pair of samples and a pair of bytes fit an int32.


def _vector(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


@helper
def pair_up(samples: np.ndarray, pairs: np.ndarray) -> None:
    """Fill `pairs` with each sample but the last, and the one after it."""
    halves = pairs.view(np.int16)
    for i in range(len(samples) - 1):
        halves[2 * i] = samples[i]
        halves[2 * i + 1] = samples[i + 1]


@helper
def dot_pairs(x: Strip, weights: np.ndarray, count: int) -> Lanes:
    """Return the `dot` of the samples in the first `count` pairs at even places, in float64."""
    total = widen(0)
    for start in range(0, count, _MOST_TERMS):
        sums = _zeros()
        for i in range(start, min(start + _MOST_TERMS, count)):
            sums = _add_products(sums, x[2 * i], weights[np.uintp(2 * i)])
        total += _join(sums)
    return total


@intrinsic
def _zeros(typing: Any) -> Any:
    return _SUMS(), lambda context, *_: context.get_constant_null(_SUMS)


@intrinsic
def _add_products(typing: Any, sums: Any, pairs: Any, weight: Any) -> Any:
    """Add to the first two sums, and put them last."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves, wide = _vector(16, 2 * LANES), _vector(32, 2 * LANES)
        x = builder.sext(builder.bitcast(values[1], halves), wide)
        w = builder.bitcast(context.cast(builder, values[2], weight, _PAIRS), halves)
        totals = cgutils.unpack_tuple(builder, values[0])
        for part in (builder.ashr(w, halves(8)), builder.and_(w, halves(255))):
            products = builder.mul(x, builder.sext(part, wide))
            even, odd = (
                builder.shuffle_vector(products, products, _vector(32, LANES)(list(picks)))
                for picks in (range(0, 2 * LANES, 2), range(1, 2 * LANES, 2))
            )
            totals = [*totals[1:], builder.add(totals[0], builder.add(even, odd))]
        return context.make_tuple(builder, _SUMS, totals)

    return _SUMS(_SUMS, _PAIRS, weight), emit


@intrinsic
def _join(typing: Any, sums: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        doubles, totals = context.get_value_type(DOUBLES), cgutils.unpack_tuple(builder, values[0])
        high, low = (builder.sitofp(reduce(builder.add, totals[i::2]), doubles) for i in (0, 1))
        return builder.fadd(builder.fmul(high, doubles(256.0)), low)

    return DOUBLES(_SUMS), emit
