"""Complex numbers in lanes."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.extending import overload

from paravox.simd.compiler import OPTIONS, helper
from paravox.simd.vector import Lanes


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
