"""The acoustic feature sets of openSMILE: ComParE 2016, eGeMAPSv02, GeMAPSv01b, IS13 Vocalization.

Importing this package is cheap: Numba is loaded by the first call that computes something.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from paravox.features.acoustic import limits, names, timing
from paravox.features.base import Feature, FeatureSet, Level


class Acoustic(FeatureSet):
    rates = limits.LOWEST_RATE, limits.HIGHEST_RATE
    streams = True

    def columns(self, level: Level) -> Sequence[str]:
        return names.columns(Feature(self.name, level))

    def kinds(self, level: Level) -> list[str]:
        return [names.kind(column) for column in self.columns(level)]

    def check(self, level: Level, rate: int, samples: int = 0) -> None:
        limits.check(samples, rate, [Feature(self.name, level)], complete=False)

    def row_times(
        self, level: Level, rows: range, samples: int, rate: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return timing.row_times(Feature(self.name, level), rows, samples, rate)

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
    ) -> list[np.ndarray]:
        pieces = zip(*cls.stream([signal], rate, features), strict=True)
        return [np.concatenate(rows) if len(rows) > 1 else rows[0] for rows in pieces]

    @classmethod
    def stream(
        cls, blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
    ) -> Iterator[list[np.ndarray]]:
        """Frames and deltas take constant memory. Functionals and `voc` come at the end."""
        limits.check(0, rate, features, complete=False)
        from paravox.features.acoustic import engine

        return engine.stream(blocks, rate, features) if features else iter(())
