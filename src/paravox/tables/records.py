"""Parsed JSON as the dataclasses that it was written from."""

import math
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def typed(value: Any, kind: Any, place: str, *, gaps: bool = False) -> Any:
    """Return `value` as the annotation `kind` describes it, or raise `ValueError` about `place`.

    With `gaps`, a null number is NaN, and a missing field takes its default.

    >>> typed({"a": [1, None]}, dict[str, list[float]], "scores", gaps=True)
    {'a': [1.0, nan]}
    """

    def part(item: Any, kind: Any, name: str = "") -> Any:
        return typed(item, kind, place + name, gaps=gaps)

    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any or (value is None and NoneType in arguments):
        return value
    if origin is UnionType:
        *others, last = (one for one in arguments if one is not NoneType)
        for other in others:
            with suppress(ValueError):
                return part(value, other)
        return part(value, last)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        # Keys beyond these are left unread, so a later release may add remarks to the format.
        names = (
            one.name
            for one in fields(kind)
            if not gaps or one.name in value or one.default is one.default_factory is MISSING
        )
        return kind(**{n: part(value.get(n), _hints(kind)[n], f".{n}") for n in names})
    if origin is dict and isinstance(value, dict):
        return {key: part(item, arguments[1]) for key, item in value.items()}
    if origin is list and isinstance(value, list):
        return [part(item, arguments[0]) for item in value]
    if origin is tuple and isinstance(value, list):
        items = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        if len(items) == len(value):
            return tuple(part(*pair) for pair in zip(value, items, strict=True))
    if kind is float and type(value) in (int, float) and abs(value) <= 1e300:
        return float(value)
    if kind is float and value is None and gaps:
        return math.nan
    if origin is Literal and value in arguments:
        return value
    if kind in (bool, int, str) and type(value) is kind:
        return value
    raise ValueError(f"{place} is missing or of the wrong kind")
