"""A Numba type that holds eight numbers, or sixteen with AVX-512, and behaves like one.

Such values take `+ - * /`, `abs`, `min`, `max` and `math.sqrt`, lane by lane. Comparisons give
masks, which take `& | ~` and steer `where`. A plain number stands for itself in every lane and
adopts the lanes' precision. So, with `x` a strip of such values,

    total = 0.0
    for i in range(len(x)):
        total += where(x[i] > 0, x[i], 0)

sums the positive values of that many contours, in float32 and in the order written.

The values are LLVM's generic vectors, which it maps to AVX, SSE or NEON as the processor allows.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)


def _has_avx512() -> bool:
    """Tell whether Numba compiles for it: NUMBA_CPU_FEATURES overrides the processor's own."""
    features = config.CPU_FEATURES
    if features is None:
        with suppress(RuntimeError):  # LLVM cannot query every processor.
            features = binding.get_host_cpu_features().flatten()
    return "+avx512f" in (features or "").split(",")


LANES = 16 if _has_avx512() else 8
_DOUBLINGS = [2**power for power in range(LANES.bit_length() - 1)]

# For annotations: such values exist only inside compiled code.
Lanes: TypeAlias = Any


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def unify(self, context: Any, other: Any) -> Any:
        return _common(self, other)


MASK, FLOATS, DOUBLES = map(LanesType, (types.boolean, types.float32, types.float64))


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, LANES))


def _common(*kinds: Any) -> Any:
    """Return the type in which values of these types meet, or None if they are not for lanes."""
    if all(isinstance(kind, LanesType | types.Number | types.Boolean) for kind in kinds):
        return next((kind for kind in (DOUBLES, FLOATS, MASK) if kind in kinds), None)
    return None


def transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Write the instructions that turn as many values as there are lanes about their diagonal."""
    for step in _DOUBLINGS:  # Swap the corners of each square that is twice as wide as the step.
        upper = [LANES + lane - step if lane & step else lane for lane in range(LANES)]
        lower = [pick + step for pick in upper]
        rows = [
            _shuffle(builder, rows[i & ~step], rows[i | step], lower if i & step else upper)
            for i in range(LANES)
        ]
    return rows


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), LANES)(picks))


@lower_cast(types.Number, LanesType)
@lower_cast(types.Boolean, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: LanesType, value: Any) -> Any:
    number = context.cast(builder, value, source, target.dtype)
    vector = context.get_value_type(target)(ir.Undefined)
    vector = builder.insert_element(vector, number, ir.IntType(32)(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


@lower_cast(LanesType, LanesType)
def _convert(context: Any, builder: Any, source: Any, target: LanesType, value: Any) -> Any:
    convert = builder.fpext if target == DOUBLES else builder.fptrunc
    return convert(value, context.get_value_type(target))


def _define(function: Callable, emit: Callable, arity: int, result: Any = None) -> None:
    """Make `function` work on lanes. `emit(builder, *operands)` writes its instructions."""

    def type_of(*kinds: Any) -> Any:
        return _common(*kinds) and (result or _common(*kinds))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common, operands = _common(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, *operand, common) for operand in operands))

    typer = (lambda a: type_of(a)) if arity == 1 else (lambda a, b: type_of(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *[LanesType] * arity)(lower)
    for plain in (types.Number, types.Boolean) if arity == 2 else ():
        lower_builtin(function, LanesType, plain)(lower)
        lower_builtin(function, plain, LanesType)(lower)


def _llvm(name: str, builder: Any, *values: Any) -> Any:
    bits = 32 if values[0].type.element == ir.FloatType() else 64
    signature = ir.FunctionType(values[0].type, [value.type for value in values])
    name = f"llvm.{name}.v{LANES}f{bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _extreme(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _compare(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered(sign, a, b)


for _name, _instruction in {
    "add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv", "and": "and_", "or": "or_"
}.items():  # fmt: skip
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), getattr(ir.IRBuilder, _instruction), 2)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), partial(_compare, _sign), 2, MASK)
_define(min, partial(_extreme, "<"), 2)  # Both give their second argument if either is NaN.
_define(max, partial(_extreme, ">"), 2)
_define(operator.neg, ir.IRBuilder.fneg, 1)
_define(operator.invert, ir.IRBuilder.not_, 1)
_define(abs, partial(_llvm, "fabs"), 1)
_define(math.sqrt, partial(_llvm, "sqrt"), 1)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Return `chosen` in the lanes where `mask` holds and `otherwise` in the rest."""
    result = _common(chosen, otherwise) or FLOATS

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = zip(values, signature.args, (MASK, result, result), strict=True)
        return builder.select(*(context.cast(builder, *conversion) for conversion in kinds))

    return result(mask, chosen, otherwise), emit


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a·b + c for lanes `a`, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = zip(values, signature.args, strict=True)
        return _llvm("fmuladd", builder, *(context.cast(builder, *given, a) for given in kinds))

    return a(a, b, c), emit


def _conversion(target: LanesType, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], value, target)

    return target(value), emit


@intrinsic
def widen(typing: Any, value: Any) -> Any:
    """Return lanes, or a number, as float64 lanes."""
    return _conversion(DOUBLES, value)


@intrinsic
def narrow(typing: Any, value: Any) -> Any:
    """Return lanes, or a number, as float32 lanes."""
    return _conversion(FLOATS, value)


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    """Return whether `mask` holds in at least one lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.is_true(builder, builder.bitcast(values[0], ir.IntType(LANES)))

    return (types.boolean(mask), emit) if mask == MASK else None


@intrinsic
def preceding(typing: Any, before: Any, value: Any) -> Any:
    """Return what the lane to the left holds. Left of the first lies the last lane of `before`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[1], list(range(LANES - 1, 2 * LANES - 1)))

    return value(before, value), emit


@intrinsic
def every_other(typing: Any, first: Any, second: Any) -> Any:
    """Return the even lanes of `first`, followed by those of `second`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[1], list(range(0, 2 * LANES, 2)))

    return first(first, second), emit


@intrinsic
def cumulative(typing: Any, before: Any, value: Any) -> Any:
    """Return the running sum along the lanes, which goes on from the last lane of `before`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, zeros = values[1], values[1].type([-0.0] * LANES)  # Adding −0 costs nothing.
        for step in _DOUBLINGS:  # The upper half of each run gains the sum of the lower half.
            lasts = [(lane ^ step) | (step - 1) if lane & step else LANES for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, zeros, lasts))
        return builder.fadd(sums, _shuffle(builder, values[0], zeros, [LANES - 1] * LANES))

    return value(before, value), emit


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    """Return the largest of the lanes, as a plain number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        best = values[0]
        for step in _DOUBLINGS:
            others = _shuffle(builder, best, best, [lane ^ step for lane in range(LANES)])
            best = _extreme(">", builder, best, others)
        return builder.extract_element(best, ir.IntType(32)(0))

    return value.dtype(value), emit
