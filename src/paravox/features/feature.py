"""Naming a feature, and what is asked of the code that computes it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

Level = Literal["functionals", "frames", "deltas"]


class Feature(NamedTuple):
    name: str  # "compare", "mel", "whisper-base", a hub name or a folder.
    level: Level = "functionals"


# What a system reads: features side by side, cut to the shortest.
Input = tuple[Feature, ...]


class Extractor(Protocol):
    """A family of features that share work. A module with these functions will do."""

    def columns(self, feature: Feature) -> Sequence[str]: ...

    def compute(
        self, signal: np.ndarray, rate: int, features: Sequence[Feature]
    ) -> list[np.ndarray]:
        """Return a float32 (rows, columns) array per feature; functionals have one row.

        `signal` is mono float32 within [-1, 1]. It is safe to call from several threads.
        """
        ...
