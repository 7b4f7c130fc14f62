"""What the solvers are given: standardised vectors, their targets and their weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.scaling import Scaler

EPSILON = 0.1  # The errors that cost a rating nothing, in standard deviations of the ratings.
BLOCK = 128


@dataclass(frozen=True, eq=False)
class Problem:
    """Vectors are made on demand, so a fit on a large corpus holds no copy of its features."""

    x: FeatureBatch
    scaler: Scaler
    y: np.ndarray  # Class numbers from 0 without gaps, or standardised ratings.
    weights: np.ndarray
    classes: int
    noise: float  # With noise, `y` and `weights` run on over a noisy copy of every clip.
    seed: int

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def pairs(self) -> np.ndarray:
        """The two classes that each machine tells apart: (0, 1), (0, 2), ..., (1, 2), ..."""
        return np.column_stack(np.triu_indices(self.classes, 1))

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        clips = len(self.x)
        vectors = self.scaler(self.x.take(rows % clips).matrix())
        for place in np.flatnonzero(rows >= clips):
            rng = np.random.default_rng([self.seed, rows[place]])
            vectors[place] += self.noise * rng.standard_normal(self.x.width, np.float32)
        return vectors

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(rows), BLOCK):
            yield rows[start : start + BLOCK], self.vectors(rows[start : start + BLOCK])
