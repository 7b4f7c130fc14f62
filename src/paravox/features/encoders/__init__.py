"""Pretrained encoders as features. PyTorch is imported only once there is something to encode.

A name is a short name, a hub name or a folder. It stands for the encoder's hidden states or, with
`:units` at its end, for the units of its feed-forward blocks.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from paravox.errors import InputError, require
from paravox.features.base import Feature
from paravox.features.encoders import sources
from paravox.features.encoders.checkpoint import Part

NAMES = tuple(sources.SHORT_NAMES)
_UNITS = ":units"


def claims(name: str) -> bool:
    return sources.names_a_model(_split(name)[0])


def pin(name: str) -> str:
    """Fetch and check the encoder, and return a name that will always mean the same weights."""
    for module in ("torch", "transformers"):
        require(module, f"The encoder {name}")
    source, part = _split(name)
    pinned = sources.pin(source)
    if not sources.checkpoint(pinned).columns(part):
        raise InputError(f"{source} is an image network, which has no {_UNITS}. Leave that out.")
    return pinned + name.removeprefix(source)


@cache
def columns(feature: Feature) -> Sequence[str]:
    source, part = _split(feature.name)
    return sources.checkpoint(source).columns(part)


def compute(
    signal: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
) -> list[np.ndarray]:
    """Return a (1, columns) array per feature. The parts of one encoder share a single pass."""
    from paravox.features.encoders.loading import encode

    wanted = [_split(feature.name) for feature in features]
    parts = {
        source: encode(source, signal, device)
        for source in dict.fromkeys(source for source, _ in wanted)
    }
    return [parts[source][part].reshape(1, -1) for source, part in wanted]


def _split(name: str) -> tuple[str, Part]:
    return name.removesuffix(_UNITS), "units" if name.endswith(_UNITS) else "states"
