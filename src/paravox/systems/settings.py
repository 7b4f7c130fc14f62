"""Changing a frozen dataclass of settings by name, from text or from plain values."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from paravox.errors import InputError, unknown
from paravox.learners.base import Bounds

Settings = TypeVar("Settings")

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


def settings_of(settings: Any) -> dict[str, Any]:
    """Return the settings as JSON holds them. A field that `repr` leaves out is no setting."""
    values = {one.name: getattr(settings, one.name) for one in fields(settings) if one.repr}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def with_overrides(settings: Settings, changes: Mapping[str, object], *, owner: str) -> Settings:
    """Return `settings` with each change made. Values are read as their fields' types."""
    known = settings_of(settings)
    names = {name.casefold(): name for name in known}
    kinds, values = get_type_hints(type(settings), include_extras=True), {}
    for spelled, value in changes.items():
        if (name := names.get(spelled.casefold())) is None:
            raise unknown("setting", spelled, known, where=owner)
        try:
            values[name] = _read(value, kinds[name])
        except ValueError as expected:
            raise InputError(f"{owner}.{name} is {value!r}. Give {expected}.") from None
    return replace(settings, **values)  # type: ignore[type-var]


def _read(value: object, kind: Any) -> object:
    """Raises `ValueError` with a description of what would do."""
    origin, text = get_origin(kind), str(value).strip()
    if origin is tuple:
        listed = isinstance(value, list | tuple | np.ndarray)
        if not (items := [*value] if listed else text.strip("[]()").split(",")):  # type: ignore[misc]
            raise ValueError("at least one value")
        return tuple(_read(item, get_args(kind)[0]) for item in items)
    if origin is Literal:
        if text.casefold() not in get_args(kind):
            raise ValueError(" or ".join(get_args(kind)))
        return text.casefold()
    if kind is bool:
        if text.casefold() not in _TRUTHS:
            raise ValueError("true or false")
        return _TRUTHS[text.casefold()]
    if origin is Annotated:
        return _read_number(text, *get_args(kind))
    return _read_number(text, kind, Bounds())


def _read_number(text: str, kind: type, bounds: Bounds) -> object:
    limit = f" and at most {bounds.most:g}" if bounds.most < math.inf else ""
    expected = ValueError(f"a {'whole ' if kind is int else ''}number {bounds.sign}{limit}")
    try:
        number = float(text)
    except ValueError:
        raise expected from None
    signs = {"above 0": number > 0, "of 0 or more": number >= 0, "below 0": number < 0}
    within = math.isfinite(number) and signs[bounds.sign] and number <= bounds.most
    if not within or kind(number) != number:
        raise expected
    return kind(number)
