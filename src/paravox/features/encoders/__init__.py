"""Pretrained encoders as features. A backend is imported only once there is something to encode.

A name is a short name, a hub name or a folder, and stands for the encoder's hidden states. After
it, `:units` asks for the units of the feed-forward blocks instead, and `:int8` for 8-bit products.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paravox.audio import RATE
from paravox.errors import InputError, require
from paravox.features.base import Feature, FeatureSet, Level, Precision
from paravox.features.encoders import sources
from paravox.features.encoders.checkpoint import Part, needs

NAMES = tuple(sources.SHORT_NAMES)
_UNITS, _INT8 = ":units", ":int8"


class Name(NamedTuple):
    source: str
    part: Part
    int8: bool

    @classmethod
    def parse(cls, name: str) -> "Name":
        rest = name.removesuffix(_INT8)
        part: Part = "units" if rest.endswith(_UNITS) else "states"
        return cls(rest.removesuffix(_UNITS), part, name.endswith(_INT8))

    def __str__(self) -> str:
        return self.source + (_UNITS if self.part == "units" else "") + (_INT8 if self.int8 else "")


def claims(name: str) -> bool:
    return sources.names_a_model(Name.parse(name).source)


def found_near(name: str, place: Path) -> str:
    """Return any feature set's name, changed if it is of a folder that has moved with `place`."""
    parsed = Name.parse(name)
    return str(parsed._replace(source=sources.found_near(parsed.source, place)))


class Encoder(FeatureSet):
    rates = RATE, RATE
    cost = "costly"

    @property
    def parsed(self) -> Name:
        return Name.parse(self.name)

    @property
    def kind(self) -> str:
        return sources.checkpoint(self.parsed.source).kind

    @property
    def needs(self) -> tuple[str, ...]:
        kind = sources.known_kind(self.parsed.source)
        return needs(kind) if kind else ()  # Then `pin` will tell.

    def pin(self) -> str:
        source, part, int8 = self.parsed
        for module in self.needs:
            require(module, f"The encoder {source}")
        checkpoint = sources.checkpoint(sources.pin(source))
        if not checkpoint.widths[part]:
            raise InputError(
                f"{source} is an image network, which has no {_UNITS}. Leave that out."
            )
        if int8 and checkpoint.kind != "whisper":
            raise InputError(f"{source} is no Whisper model, so it has no {_INT8}. Leave that out.")
        return str(Name(checkpoint.pinned, part, int8))

    def in_precision(self, precision: Precision) -> str:
        return str(self.parsed._replace(int8=self.kind == "whisper" and precision == "int8"))

    def downloads(self) -> str:
        source = self.parsed.source
        if Path(source).is_absolute():
            return f"nothing for the encoder in {source.rpartition('@')[0]}, which must be at hand"
        return f"{source} from the Hugging Face hub, unless it is in that hub's cache"

    def cache_key(self, device: str) -> object:
        source, _, int8 = self.parsed
        return self.version, _libraries(source, "cpu" if int8 else device)

    def columns(self, level: Level) -> Sequence[str]:
        return _columns(self.parsed.source, self.parsed.part)

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        """The parts of one encoder share a single pass."""
        from paravox.features.encoders.backends import encode

        names = [Name.parse(feature.name) for feature in features]
        passes: dict[tuple[str, bool], set[Part]] = {}
        for source, part, int8 in names:
            passes.setdefault((source, int8), set()).add(part)
        vectors = {
            (source, int8): encode(signal, source, tuple(sorted(parts)), int8, device)
            for (source, int8), parts in passes.items()
        }
        return [vectors[source, int8][part].reshape(1, -1) for source, part, int8 in names]


@cache
def _columns(source: str, part: Part) -> Sequence[str]:
    return sources.checkpoint(source).columns(part)


@cache
def _libraries(source: str, device: str) -> tuple[str, ...]:
    """Return the device, and the version of each library that computes the encoder there."""
    from importlib.metadata import version

    used = needs(sources.checkpoint(source).kind) or (() if device == "cpu" else ("torch",))
    return device, *map(version, ("onnxruntime", *used))
