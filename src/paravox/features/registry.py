"""The table of feature families, and the functions that work for any of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType

import numpy as np

from paravox.audio import RATE
from paravox.errors import InputError, unknown
from paravox.features.acoustic.timing import LONG_FRAME_S
from paravox.features.base import Feature, FeatureSpec, Level

# Raised whenever a value changes, so that a model is never fed features it was not trained on.
VERSION = 1


@dataclass(frozen=True, eq=False)
class Family:
    """A module that computes related feature sets, and shares work between them. It has:

    - `LEVELS`: the levels of each of its sets, the default first.
    - `columns(feature)` and `compute(signal, rate, features)`, like the functions below. The signal
      is mono float32 within [-1, 1], and several threads may call at once.
    - `stream` and `row_times`, if `extract` offers its frames.
    - `shortest_s(feature)`, if that is not one long frame.
    """

    module_name: str
    cached: bool  # Whether reading it back is cheaper than making it; a waveform's is not.
    offered: bool = True  # Whether `extract` offers it.

    @cached_property
    def module(self) -> ModuleType:
        return import_module(f"paravox.features.{self.module_name}")


FAMILIES = (
    Family("acoustic", cached=True),
    Family("spectrograms", cached=True),
    Family("network_inputs", cached=False, offered=False),
)
# Any other name is a pretrained encoder's: a short name, a hub name or a folder.
ENCODERS = Family("encoders", cached=True)
OFFERED = tuple(name for family in FAMILIES if family.offered for name in family.module.LEVELS)


@cache
def family(name: str) -> Family:
    return next((family for family in FAMILIES if name in family.module.LEVELS), ENCODERS)


def levels(name: str) -> tuple[Level, ...]:
    """Return the levels at which a set exists, its default first."""
    if family(name) is not ENCODERS:
        return family(name).module.LEVELS[name]
    if ENCODERS.module.claims(name):
        return ("functionals",)
    raise unknown_set(name)


def unknown_set(name: str) -> InputError:
    return unknown("feature set", name, [*OFFERED, *ENCODERS.module.NAMES])


def resolve(feature: Feature) -> Feature:
    """Check a feature's name, level and extras, and pin an encoder to one revision."""
    name, level = feature
    if level not in (known := levels(name)):
        raise InputError(f"{name} has no level {level!r}. Ask for {' or '.join(known)}.")
    return Feature(ENCODERS.module.pin(name), level) if family(name) is ENCODERS else feature


def columns(feature: Feature) -> Sequence[str]:
    return family(feature.name).module.columns(feature)


def shortest_s(features: Sequence[Feature]) -> float:
    """Return the duration of the shortest signal that gives all of these features."""
    return max(
        getattr(family(feature.name).module, "shortest_s", lambda _: LONG_FRAME_S)(feature)
        for feature in features
    )


def compute(
    signal: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
) -> list[np.ndarray]:
    """Return a float32 (rows, columns) array per feature. Each family does its common work once."""
    by_family: dict[Family, list[Feature]] = {}
    for feature in dict.fromkeys(features):
        by_family.setdefault(family(feature.name), []).append(feature)
    arrays: dict[Feature, np.ndarray] = {}
    for owner, members in by_family.items():
        where = {"device": device} if owner is ENCODERS else {}
        computed = owner.module.compute(signal, rate, members, **where)
        arrays.update(zip(members, computed, strict=True))
    return [arrays[feature] for feature in features]


def compute_inputs(
    signal: np.ndarray, wanted: Collection[FeatureSpec]
) -> dict[FeatureSpec, np.ndarray]:
    """Return each input of one clip at 16 kHz, as a (rows, width) array."""
    return assemble(wanted, compute(signal, RATE, features_of(wanted)))


def features_of(wanted: Collection[FeatureSpec]) -> list[Feature]:
    return list(dict.fromkeys(feature for features in wanted for feature in features))


def assemble(
    wanted: Collection[FeatureSpec], arrays: list[np.ndarray]
) -> dict[FeatureSpec, np.ndarray]:
    """Make the inputs from the arrays of `features_of(wanted)`."""
    by_feature = dict(zip(features_of(wanted), arrays, strict=True))
    return {features: side_by_side([by_feature[one] for one in features]) for features in wanted}


def side_by_side(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Join the columns of several arrays, cut to the shortest."""
    if len(arrays) == 1:
        return arrays[0]
    rows = min(len(array) for array in arrays)
    return np.concatenate([array[:rows] for array in arrays], axis=1)
