"""Naming a feature."""

from typing import Literal, NamedTuple

Level = Literal["functionals", "frames", "deltas"]


class Feature(NamedTuple):
    name: str  # "compare", "mel", "whisper-base", a hub name or a folder.
    level: Level = "functionals"


# What a system reads: features side by side, cut to the shortest.
FeatureSpec = tuple[Feature, ...]
