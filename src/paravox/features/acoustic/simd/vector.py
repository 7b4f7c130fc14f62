"""A Numba type that holds eight numbers and behaves like one.

`lanes(array)` gives a *strip*: a view whose items are such values. They take `+ - * /`, `abs`,
`min`, `max` and `math.sqrt`, lane by lane. Comparisons give masks, which take `& | ~` and steer
`where`. A plain number stands for itself in every lane and adopts the lanes' precision, so

    total = 0.0
    for i in range(len(x)):
        total += where(x[i] > 0, x[i], 0)

sums the positive values of eight contours, in float32 and in the order written.

The values are LLVM's generic vectors, which it maps to AVX, SSE or NEON as the processor allows.
Under NUMBA_BOUNDSCHECK=1 an index outside a strip, a negative one too, raises IndexError.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

LANES = 8
_CACHE_LINE = 64

# For annotations: such values exist only inside compiled code.
Lanes: TypeAlias = Any
Strip: TypeAlias = Any


def count_groups(items: int) -> int:
    """Return how many sets of lanes it takes to hold `items`."""
    return -(-items // LANES)


def buffer(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Return an empty (*shape, LANES) array in which no value straddles two cache lines."""
    memory = np.empty(math.prod(shape) * LANES + _CACHE_LINE, dtype)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    return np.ndarray((*shape, LANES), dtype, memory, -address % _CACHE_LINE)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")

    def unify(self, context: Any, other: Any) -> Any:
        return _common(self, other)


class StripType(types.Type):
    def __init__(self, dtype: Any, step: int | None) -> None:
        # The step from item to item, in numbers, is part of the type wherever it is known.
        self.dtype, self.step = dtype, step
        super().__init__(f"Strip({dtype}, {step})")


MASK, FLOATS, DOUBLES = map(LanesType, (types.boolean, types.float32, types.float64))


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, LANES))


@register_model(StripType)
class _StripModel(models.StructModel):
    def __init__(self, manager: Any, kind: StripType) -> None:
        members = [("data", types.CPointer(kind.dtype)), ("size", types.intp), ("step", types.intp)]
        super().__init__(manager, kind, members)


def _common(*kinds: Any) -> Any:
    """Return the type in which values of these types meet, or None if they are not for lanes."""
    if all(isinstance(kind, LanesType | types.Number | types.Boolean) for kind in kinds):
        return next((kind for kind in (DOUBLES, FLOATS, MASK) if kind in kinds), None)
    return None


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


def _llvm(name: str, builder: Any, value: Any) -> Any:
    bits = 32 if value.type.element == ir.FloatType() else 64
    signature = ir.FunctionType(value.type, [value.type])
    name = f"llvm.{name}.v{LANES}f{bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [value])


def _compare(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered(sign, a, b)


def _extreme(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(sign, a, b), a, b)


for _name, _instruction in {
    "add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv", "and": "and_", "or": "or_"
}.items():  # fmt: skip
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), getattr(ir.IRBuilder, _instruction), 2)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), partial(_compare, _sign), 2, MASK)
_define(min, partial(_extreme, "<"), 2)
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
        return _shuffle(builder, *values, list(range(LANES - 1, 2 * LANES - 1)))

    return value(before, value), emit


@intrinsic
def lanes(typing: Any, array: Any, column: Any = None) -> Any:
    """Return a strip over a contiguous float array. Its item i is

    - `array[i, :]` for a `buffer`, that is an (n, LANES) array;
    - `array[i, column : column + LANES]` for a table and a column;
    - `array[i : i + LANES]` for an array of one dimension.
    """
    if array.layout != "C" or array.ndim > 2:
        return None
    has_column = isinstance(column, types.Integer)
    result = StripType(array.dtype, None if has_column else LANES if array.ndim == 2 else 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        shape = cgutils.unpack_tuple(builder, source.shape)
        intp = shape[0].type
        first = values[1] if has_column else intp(0)
        places = builder.sub(shape[-1], intp(LANES - 1))  # Where in a row lanes can start.
        if array.ndim == 2:
            _check_bounds(context, builder, first, places)
        strip = context.make_helper(builder, result)
        strip.data = builder.gep(source.data, [first])
        strip.size, strip.step = shape[0] if array.ndim == 2 else places, shape[-1]
        return strip._getvalue()

    return result(array, types.intp if has_column else types.none), emit


def _check_bounds(context: Any, builder: Any, index: Any, size: Any) -> None:
    if context.enable_boundscheck:
        below = builder.icmp_signed("<", index, index.type(0))
        with cgutils.if_unlikely(
            builder, builder.or_(below, builder.icmp_signed(">=", index, size))
        ):
            context.call_conv.return_user_exc(builder, IndexError, ("lanes out of bounds",))


def _item_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    strip = context.make_helper(builder, kind, values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    _check_bounds(context, builder, index, strip.size)
    offset = builder.mul(index, index.type(kind.step) if kind.step else strip.step)
    vector = context.get_value_type(LanesType(kind.dtype))
    return builder.bitcast(builder.gep(strip.data, [offset], inbounds=True), vector.as_pointer())


@lower_builtin(operator.getitem, StripType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_item_address(context, builder, signature, values), align=4)


@lower_builtin(operator.setitem, StripType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    item = context.cast(builder, values[2], signature.args[2], LanesType(signature.args[0].dtype))
    builder.store(item, _item_address(context, builder, signature, values), align=4)


@lower_builtin(len, StripType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_helper(builder, signature.args[0], values[0]).size


type_callable(operator.getitem)(
    lambda context: lambda x, i: LanesType(x.dtype) if isinstance(x, StripType) else None
)
type_callable(operator.setitem)(
    lambda context: lambda x, i, item: types.none if isinstance(x, StripType) else None
)
type_callable(len)(lambda context: lambda x: types.intp if isinstance(x, StripType) else None)
