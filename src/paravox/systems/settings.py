"""Changing a frozen dataclass of settings by name, from text or from plain values."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from paravox.errors import InputError, unknown

Settings = TypeVar("Settings")

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}
_MAY_BE_ZERO = ("dropout", "noise", "momentum")


def settings_of(settings: Any) -> dict[str, Any]:
    """Return the settings as JSON holds them."""
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def with_overrides(settings: Settings, changes: Mapping[str, object], *, owner: str) -> Settings:
    """Return `settings` with each change made. Values are read as their fields' types."""
    defaults = {field.name: field.default for field in fields(settings)}  # type: ignore[arg-type]
    names, kinds = {name.casefold(): name for name in defaults}, get_type_hints(type(settings))
    values = {}
    for spelled, value in changes.items():
        if (name := names.get(spelled.casefold())) is None:
            raise unknown("setting", spelled, defaults, where=owner)
        may_be_zero = defaults[name] == 0 or any(word in name for word in _MAY_BE_ZERO)
        try:
            values[name] = _read(value, kinds[name], defaults[name], may_be_zero)
        except ValueError as expected:
            raise InputError(f"{owner}.{name} is {value!r}. Give {expected}.") from None
    return replace(settings, **values)  # type: ignore[type-var]


def _read(value: object, kind: Any, default: object, may_be_zero: bool) -> object:
    """Raises `ValueError` with a description of what would do."""
    origin, text = get_origin(kind), str(value).strip()
    if origin in (Union, UnionType):
        (other,) = (option for option in get_args(kind) if option is not NoneType)
        return None if text.casefold() == "none" else _read(value, other, default, may_be_zero)
    if origin is tuple:
        items = (
            [*value]
            if isinstance(value, list | tuple | np.ndarray)
            else text.strip("[]()").split(",")
        )
        usual = default if isinstance(default, tuple) else ()
        first, zero = next(iter(usual), None), may_be_zero or 0 in usual
        if not items and usual:
            raise ValueError("at least one value")
        return tuple(_read(item, get_args(kind)[0], first, zero) for item in items)
    if origin is Literal:
        if text.casefold() not in get_args(kind):
            raise ValueError(" or ".join(get_args(kind)))
        return text.casefold()
    if kind is bool:
        if text.casefold() not in _TRUTHS:
            raise ValueError("true or false")
        return _TRUTHS[text.casefold()]
    if kind is str:
        return text
    return _read_number(text, kind, isinstance(default, int | float) and default < 0, may_be_zero)


def _read_number(text: str, kind: type, negative: bool, may_be_zero: bool) -> object:
    """A number has the sign of its default: a threshold in dB is negative, a size is not."""
    sign = "below 0" if negative else "of 0 or more" if may_be_zero else "above 0"
    expected = ValueError(f"a {'whole ' if kind is int else ''}number {sign}")
    try:
        number = float(text)
    except ValueError:
        raise expected from None
    right_sign = number < 0 if negative else number > 0 or (may_be_zero and number == 0)
    if not (math.isfinite(number) and right_sign and kind(number) == number):
        raise expected
    return kind(number)
