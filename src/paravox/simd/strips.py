"""Strips: views of arrays whose items are lanes, and the memory behind them.

A strip takes `x[i]`, `x[i] = value` and `len(x)`. It has no negative indices and does not keep its
array alive. Under NUMBA_BOUNDSCHECK=1 any lane outside the array raises IndexError.
"""

import ctypes
import math
import operator
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from paravox.simd.vector import LANES, LanesType, transposed

_CACHE_LINE = 64

P = ParamSpec("P")
T = TypeVar("T")

Strip: TypeAlias = Any  # For annotations: strips exist only inside compiled code.


def count_groups(items: int) -> int:
    """Return how many sets of lanes it takes to hold `items`."""
    return -(-items // LANES)


def buffer(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Return an empty (*shape, LANES) array in which no value straddles two cache lines."""
    memory: Any = np.empty(math.prod(shape) * LANES + _CACHE_LINE, dtype)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))  # Faster than `memory.ctypes`.
    return np.ndarray((*shape, LANES), dtype, memory, -address % _CACHE_LINE)


def per_thread(make: Callable[P, T]) -> Callable[P, T]:
    """Keep what `make` returns, for each thread apart: room for one call of a kernel to work in."""

    @lru_cache(maxsize=1024)
    def kept(thread: int, *args: Any, **named: Any) -> T:
        return make(*args, **named)

    return lambda *args, **named: kept(threading.get_ident(), *args, **named)


scratch = per_thread(buffer)  # Two of one shape and type are the same memory.


class StripType(types.Type):
    def __init__(self, dtype: Any, step: int | None) -> None:
        # The step from item to item, in numbers, is part of the type wherever it is known.
        self.dtype, self.step = dtype, step
        super().__init__(f"Strip({dtype}, {step})")


@register_model(StripType)
class _StripModel(models.StructModel):
    def __init__(self, manager: Any, kind: StripType) -> None:
        members = [("data", types.CPointer(kind.dtype)), ("size", types.intp), ("step", types.intp)]
        super().__init__(manager, kind, members)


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


@intrinsic
def transpose(typing: Any, strip: Any, first: Any) -> Any:
    """Swap items and lanes, in the square of items that starts at `first`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        items = [builder.add(values[1], values[1].type(i)) for i in range(LANES)]
        places = [_item_address(context, builder, signature, (values[0], i)) for i in items]
        rows = transposed(builder, [builder.load(place, align=4) for place in places])
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return types.none(strip, first), emit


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
