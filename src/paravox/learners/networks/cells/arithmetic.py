"""The activations and the matrix product of a recurrent step, in lanes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from paravox.simd import LANES, Lanes, Strip, helper, lanes, narrow

PANEL = 4 * LANES  # Columns of a product that are summed together, in registers.

# The rational approximation of tanh that Eigen uses, highest power of x² first.
_SATURATED = 7.9
_ODD = (
    -2.76076847742355e-16,
    2.00018790482477e-13,
    -8.60467152213735e-11,
    5.12229709037114e-08,
    1.48572235717979e-05,
    6.37261928875436e-04,
    4.89352455891786e-03,
)
_EVEN = (1.19825839466702e-06, 1.18534705686654e-04, 2.268434632439e-03, 4.89352518554385e-03)


@intrinsic
def _multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a·b + c for lanes `a`, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = zip(values, signature.args, strict=True)
        operands = [context.cast(builder, value, kind, a) for value, kind in kinds]
        shape = ir.FunctionType(operands[0].type, [operands[0].type] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), operands)

    return a(a, b, c), emit


@helper
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = narrow(coefficients[0])
    for coefficient in coefficients[1:]:
        total = _multiply_add(total, x, coefficient)
    return total


@helper
def tanh(x: Lanes) -> Lanes:
    """Within 4e-7 of the true value. NaN stays NaN, so that divergence shows."""
    x = min(_SATURATED, max(-_SATURATED, x))
    return x * _polynomial(x * x, _ODD) / _polynomial(x * x, _EVEN)


@helper
def sigmoid(x: Lanes) -> Lanes:
    return _multiply_add(tanh(0.5 * x), 0.5, 0.5)


@helper
def multiply(rows: np.ndarray, panels: np.ndarray, products: np.ndarray) -> None:
    """Put `rows` times a matrix in `products`. The matrix is (columns / PANEL, rows, PANEL).

    Two rows share each load of the weights; the sums of three would not fit AVX2's registers.
    """
    zero = narrow(0)
    for panel in range(len(panels)):
        for upper in range(0, len(rows), 2):
            lower = min(upper + 1, len(rows) - 1)
            upper_sums = lower_sums = (zero, zero, zero, zero)
            for k in range(rows.shape[1]):
                weights = lanes(panels[panel, k])
                upper_sums = _add_scaled(upper_sums, weights, rows[upper, k])
                lower_sums = _add_scaled(lower_sums, weights, rows[lower, k])
            for part in range(4):
                column = panel * PANEL + part * LANES
                lanes(products[upper])[column] = upper_sums[part]
                lanes(products[lower])[column] = lower_sums[part]


@helper
def _add_scaled(sums: tuple, weights: Strip, factor: float) -> tuple[Lanes, ...]:
    return (
        _multiply_add(weights[0], factor, sums[0]),
        _multiply_add(weights[LANES], factor, sums[1]),
        _multiply_add(weights[2 * LANES], factor, sums[2]),
        _multiply_add(weights[3 * LANES], factor, sums[3]),
    )
