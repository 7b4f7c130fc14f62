"""A user's own features: a function of the audio, or a table with a row per clip."""

import inspect
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from paravox.errors import InputError
from paravox.features.base import Feature, FeatureSet, FeatureSpec, Level, OwnName
from paravox.features.registry import FEATURE_SETS, feature_set
from paravox.runtime.outputs import from_home
from paravox.tables import TABLE_SUFFIXES, table_suffix
from paravox.text import listing, shorten

_RATE_NAMES = {"sampling_rate", "sample_rate", "samplerate", "rate", "sr", "fs"}
_ONE_AT_A_TIME = threading.RLock()  # A user's function need not be safe on threads.


@dataclass(frozen=True, eq=False)
class OwnSet(FeatureSet):
    given: Any = field(default=None, repr=False)  # The function, the table's path or a DataFrame.
    names: tuple[str, ...] = ()  # Of its columns, once it has met a corpus.

    offered = False
    cost = "negligible"  # So never cached: no key could tell that a user's code has changed.

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", OwnName.of(self))

    def columns(self, level: Level) -> Sequence[str]:
        return self.names

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        return [own.row(signal, rate) for own in own_sets(features)]

    def row(self, signal: np.ndarray, rate: int) -> np.ndarray:
        raise InputError(f"{self.name} describes the clips as they are, and no other audio.")


@dataclass(frozen=True, eq=False)
class FromTable(OwnSet):
    encoding: str = "utf-8"
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)), repr=False)  # By clip.


@dataclass(frozen=True, eq=False)
class FromFunction(OwnSet):
    def row(self, signal: np.ndarray, rate: int) -> np.ndarray:
        found = self.measure(signal, rate)
        if found.keys() != set(self.names):
            raise InputError(
                f"{self.name} gives {len(found)} values here and {len(self.names)} for the first "
                f"clip, differing in {listing(sorted(found.keys() ^ set(self.names)))}. Return the "
                "same values for every clip: statistics over frames, with NaN where undefined."
            )
        return np.array([[found[name] for name in self.names]], np.float32)

    def measure(self, signal: np.ndarray, rate: int) -> dict[str, float]:
        """Call the function, and return its values by name. Unnamed ones are numbered."""
        with _ONE_AT_A_TIME:
            try:
                returned = _call(self.given, signal.copy(), rate)
            except Exception as error:
                raise InputError(f"{self.name} raised {type(error).__name__}: {error}") from error
            if hasattr(returned, "columns") and len(returned) == 1:  # A DataFrame.
                returned = returned.iloc[0]
            named = returned.items() if hasattr(returned, "items") else [("", returned)]
            return dict(pair for name, values in named for pair in self._flat(str(name), values))

    def _flat(self, name: str, returned: Any) -> Iterator[tuple[str, float]]:
        where = f"{self.name} gives" + (f", as {name!r}," if name else "")
        try:
            if np.iscomplexobj(returned) or (returned is None and not name):
                raise TypeError
            values = np.asarray(returned, np.float64).squeeze()
        except (TypeError, ValueError):
            found = shorten(repr(returned), 60)
            raise InputError(f"{where} {found}. Return real numbers, or a dict of them.") from None
        if values.ndim > 1 or not values.size:
            raise InputError(
                f"{where} an array of shape {np.shape(returned)}. Return one vector for the clip, "
                "such as the mean and the standard deviation over its frames."
            )
        if (np.abs(values) > np.finfo(np.float32).max).any():
            raise InputError(f"{where} an infinite value. Return NaN where one is undefined.")
        if name and not values.ndim:
            yield name, values.item()
        else:
            yield from ((f"{name}[{n}]", one) for n, one in enumerate(values.ravel().tolist()))


def own_sets(features: Sequence[Feature]) -> list[OwnSet]:
    return [own for one in features if isinstance(own := feature_set(one.name), OwnSet)]


def tables_of(features: Sequence[Feature]) -> list[FromTable]:
    return [own for own in own_sets(features) if isinstance(own, FromTable)]


def as_features(
    given: object, level: Level = "functionals", encoding: str = "utf-8"
) -> FeatureSpec:
    """Return what a name, a table, a function or a list of these stands for."""
    listed = given if isinstance(given, list | tuple) else [given]
    if not (items := [item for one in listed for item in _split(one)]):
        raise InputError("No features are named. Give a set's name, a table or a function.")
    return tuple(Feature(_name(item, encoding), level) for item in items)


def _split(given: object) -> list[object]:
    """Take "egemaps,voice" or "egemaps+voice" apart, but not the name of a file or a folder."""
    if not isinstance(given, str) or from_home(given).exists():
        return [given]
    are_sets = all(name.strip() in FEATURE_SETS for name in re.split("[,+]", given))
    return [name.strip() for name in re.split("[,+]" if are_sets else ",", given) if name.strip()]


def _is_table(name: str | PathLike[str]) -> bool:
    return table_suffix(Path(name)) in TABLE_SUFFIXES


def _name(given: Any, encoding: str) -> str:
    if isinstance(given, str | PathLike):
        if not _is_table(given):
            return fspath(given)
        path = from_home(given)
        return FromTable(f"the table {path.name}", given=path, encoding=encoding).name
    if hasattr(given, "iloc"):
        return FromTable("a DataFrame", given=given).name
    if callable(given):
        inner = getattr(given, "func", given)  # Of a `partial`.
        name = getattr(inner, "__name__", type(inner).__name__)
        return FromFunction(f"the function {name}", given=given).name
    raise InputError(
        f"Features cannot be given as {type(given).__name__}: rows are matched to clips by file, "
        "never by order. Give a DataFrame with a column 'file', a set's name or a function."
    )


def _call(function: Callable[..., Any], signal: np.ndarray, rate: int) -> Any:
    """Pass the rate to a function that asks for it: by a usual name, or as a second argument."""
    signature = inspect.signature(function)
    for name, parameter in signature.parameters.items():
        if name in _RATE_NAMES and parameter.kind != parameter.POSITIONAL_ONLY:
            return function(signal, **{name: rate})
    try:
        signature.bind(signal)
    except TypeError:
        return function(signal, rate)
    return function(signal)
