"""Real and complex arithmetic on lanes, good to float32's last bit or two."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from paravox.simd.compiler import OPTIONS, helper
from paravox.simd.strips import Strip
from paravox.simd.vector import FLOATS, LANES, Lanes, multiply_add, narrow, where

_MANTISSA_BITS = 23
_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))  # Its bits.
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_LN2 = math.log(2)
# ln 2 in two parts. The first is so short that a whole multiple of it is exact.
_LN2_HEAD = 355 / 512
_LN2_TAIL = _LN2 - _LN2_HEAD
# A float32 of this size has no fraction, so adding it rounds to a whole number.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS

# The rational approximation of tanh that Eigen uses, highest power of x² first.
_SATURATED = 7.9
_ODD = (
    -2.76076847742355e-16, 2.00018790482477e-13, -8.60467152213735e-11, 5.12229709037114e-08,
    1.48572235717979e-05, 6.37261928875436e-04, 4.89352455891786e-03,
)  # fmt: skip
_EVEN = (1.19825839466702e-06, 1.18534705686654e-04, 2.268434632439e-03, 4.89352518554385e-03)


@intrinsic
def split(typing: Any, x: Any) -> Any:
    """Return m and k such that x = m · 2ᵏ and √½ ≤ m < √2, for positive float32 lanes."""
    result = types.UniTuple(FLOATS, 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, floats = builder.bitcast(values[0], _INTEGERS), values[0].type
        power = builder.ashr(builder.sub(bits, _INTEGERS(_ROOT_HALF)), _INTEGERS(_MANTISSA_BITS))
        mantissa = builder.sub(bits, builder.shl(power, _INTEGERS(_MANTISSA_BITS)))
        parts = builder.bitcast(mantissa, floats), builder.sitofp(power, floats)
        return context.make_tuple(builder, result, parts)

    return (result(x), emit) if x == FLOATS else None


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
    mantissa, power = split(x)
    s = (mantissa - 1) / (mantissa + 1)  # The logarithm is 2 artanh s, whose series is short.
    s2 = s * s
    tail = (2 / 3 + 2 / 5 * s2) + (s2 * s2) * (2 / 7 + 2 / 9 * s2)
    return power * _LN2 + (2 * s + (s * s2) * tail)


@helper
def exp(x: Lanes) -> Lanes:
    """Return eˣ for float32 lanes. Arguments beyond ±87, which would not fit, count as ±87."""
    bounded = min(max(x, -87), 87)
    power = (bounded * (1 / _LN2) + _ROUNDER) - _ROUNDER
    r = (bounded - power * _LN2_HEAD) - power * _LN2_TAIL
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    return _scale(1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail))), power)


@helper
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = narrow(coefficients[0])
    for coefficient in coefficients[1:]:
        total = multiply_add(total, x, coefficient)
    return total


@helper
def tanh(x: Lanes) -> Lanes:
    """Within 4e-7 of the true value. NaN stays NaN, so that divergence shows."""
    x = min(_SATURATED, max(-_SATURATED, x))
    return x * _polynomial(x * x, _ODD) / _polynomial(x * x, _EVEN)


@helper
def sigmoid(x: Lanes) -> Lanes:
    return multiply_add(tanh(0.5 * x), 0.5, 0.5)


@helper
def ratio(numerator: Lanes, denominator: Lanes) -> Lanes:
    """Return the quotient, or 0 where the denominator is 0."""
    return where(denominator == 0, 0, numerator / denominator)


@helper
def item(array: np.ndarray, index: int) -> Any:
    """Return array[index], without the test for a negative index that slows a tight loop."""
    return array[np.uintp(index)]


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


class Complex(NamedTuple):
    """In compiled code it takes `+ - *`, with another or with a plain number to its right."""

    real: Lanes
    imag: Lanes


def _define(function: Callable, formula: Callable) -> None:
    @overload(function, jit_options=OPTIONS, strict=False)
    def choose(a: Any, b: Any) -> Callable | None:
        return formula if getattr(a, "instance_class", None) is Complex else None


_define(operator.add, lambda a, b: Complex(a.real + b.real, a.imag + b.imag))
_define(operator.sub, lambda a, b: Complex(a.real - b.real, a.imag - b.imag))
_define(
    operator.mul,
    lambda a, b: Complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real),
)


@helper
def squared_size(z: Complex) -> Lanes:
    return z.real * z.real + z.imag * z.imag


@helper
def reciprocal(z: Complex) -> Complex:
    scale = 1 / squared_size(z)
    return Complex(z.real * scale, -z.imag * scale)
