"""Logarithm, exponential and other small functions of lanes, good to float32's last bit or two."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from paravox.features.acoustic.simd.compiler import helper
from paravox.features.acoustic.simd.vector import FLOATS, LANES, Lanes, Strip, where

_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_LN2 = math.log(2)
# ln 2 in two parts. The first is so short that a whole multiple of it is exact.
_LN2_HEAD = 355 / 512
_LN2_TAIL = _LN2 - _LN2_HEAD
# A float32 of this size has no fraction, so adding it rounds to a whole number.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS


@intrinsic
def _exponent(typing: Any, x: Any) -> Any:
    """Return ⌊log₂ x⌋ of positive float32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        biased = builder.lshr(builder.bitcast(values[0], _INTEGERS), _INTEGERS(_MANTISSA_BITS))
        return builder.sitofp(builder.sub(biased, _INTEGERS(_EXPONENT_BIAS)), values[0].type)

    return (FLOATS(x), emit) if x == FLOATS else None


@intrinsic
def _scale(typing: Any, x: Any, power: Any) -> Any:
    """Return x · 2^power, for a whole power and a result within float32's normal range."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        step = builder.shl(builder.fptosi(values[1], _INTEGERS), _INTEGERS(_MANTISSA_BITS))
        bits = builder.add(builder.bitcast(values[0], _INTEGERS), step)
        return builder.bitcast(bits, values[0].type)

    return (FLOATS(x, power), emit) if x == power == FLOATS else None


@helper
def log(x: Lanes) -> Lanes:
    """Return ln x for positive float32 lanes."""
    power = _exponent(x * math.sqrt(2))
    mantissa = _scale(x, -power)  # Between √½ and √2, where the series of artanh is short.
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    return power * _LN2 + s * (2 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7 + s2 * (2 / 9)))))


@helper
def exp(x: Lanes) -> Lanes:
    """Return eˣ for float32 lanes. Arguments beyond ±87, which would not fit, count as ±87."""
    bounded = min(max(x, -87), 87)
    power = (bounded * (1 / _LN2) + _ROUNDER) - _ROUNDER
    r = (bounded - power * _LN2_HEAD) - power * _LN2_TAIL
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return _scale(1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail))), power)


@helper
def ratio(numerator: Lanes, denominator: Lanes) -> Lanes:
    """Return the quotient, or 0 where the denominator is 0."""
    return where(denominator == 0, 0, numerator / denominator)


@helper
def dot(x: Strip, weights: np.ndarray) -> Lanes:
    """Return Σ weights[i] · x[i]. Four partial sums keep the processor from waiting on one."""
    a = b = c = d = 0.0
    whole = len(weights) // 4
    for i in range(whole):
        a += weights[4 * i] * x[4 * i]
        b += weights[4 * i + 1] * x[4 * i + 1]
        c += weights[4 * i + 2] * x[4 * i + 2]
        d += weights[4 * i + 3] * x[4 * i + 3]
    for i in range(4 * whole, len(weights)):
        a += weights[i] * x[i]
    return (a + b) + (c + d)
