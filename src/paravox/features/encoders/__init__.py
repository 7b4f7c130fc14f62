"""Pretrained encoders as features. PyTorch is imported only once there is something to encode.

A name is a short name, a hub name or a folder. It stands for the encoder's hidden states or, with
`:units` at its end, for the units of its feed-forward blocks.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from paravox.audio import RATE
from paravox.errors import InputError, require
from paravox.features.base import Feature, FeatureSet, Level
from paravox.features.encoders import sources
from paravox.features.encoders.checkpoint import Part

NAMES = tuple(sources.SHORT_NAMES)
_UNITS = ":units"


def claims(name: str) -> bool:
    return sources.names_a_model(_split(name)[0])


class Encoder(FeatureSet):
    rates = RATE, RATE
    cost = "costly"

    @property
    def needs(self) -> tuple[str, ...]:
        return "torch", "transformers"

    def pin(self) -> str:
        for module in self.needs:
            require(module, f"The encoder {self.name}")
        source, part = _split(self.name)
        pinned = sources.pin(source)
        if not sources.checkpoint(pinned).columns(part):
            raise InputError(
                f"{source} is an image network, which has no {_UNITS}. Leave that out."
            )
        return pinned + self.name.removeprefix(source)

    def downloads(self) -> str:
        source, _ = _split(self.name)
        if Path(source).is_absolute():
            return f"nothing for the encoder in {source.rpartition('@')[0]}, which must be there"
        return f"{source} from the Hugging Face hub, unless it is in that hub's cache"

    def cache_key(self, device: str) -> object:
        return self.version, device, _versions(self.needs)

    def columns(self, level: Level) -> Sequence[str]:
        return _columns(self.name)

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        """The parts of one encoder share a single pass."""
        from paravox.features.encoders.loading import encode

        wanted = [_split(feature.name) for feature in features]
        parts = {
            source: encode(source, signal, device)
            for source in dict.fromkeys(source for source, _ in wanted)
        }
        return [parts[source][part].reshape(1, -1) for source, part in wanted]


@cache
def _columns(name: str) -> Sequence[str]:
    source, part = _split(name)
    return sources.checkpoint(source).columns(part)


@cache
def _versions(libraries: tuple[str, ...]) -> list[str]:
    from importlib.metadata import version

    return [version(library) for library in libraries]


def _split(name: str) -> tuple[str, Part]:
    return name.removesuffix(_UNITS), "units" if name.endswith(_UNITS) else "states"
