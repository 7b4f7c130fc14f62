"""Standardising features, and filling in undefined ones, with statistics of the training clips."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paravox.features.batch import FeatureBatch

_BLOCK_VALUES = 2**17  # Small enough to stay in the processor's cache as float64.


@dataclass(frozen=True, eq=False)
class Scaler:
    mean: np.ndarray
    gain: np.ndarray  # 1 / standard deviation, or 0 for a constant feature.

    @classmethod
    def fit(cls, x: FeatureBatch, weights: np.ndarray | None = None) -> "Scaler":
        """Measure the defined values in all rows of all clips. `weights` has one entry per clip."""
        weights = np.ones(len(x)) if weights is None else weights
        # Measured from one of its values, so that a constant feature's variance is exactly 0.
        origin = x[0][0].astype(np.float64)
        sums, squares = np.zeros((2, x.width))
        total = np.full(x.width, weights @ x.lengths, np.float64)
        for clips in blocks(x):
            part = x.take(clips)
            values = np.concatenate(list(part))
            row_weights = np.repeat(weights[clips], part.lengths).astype(np.float64)
            if (undefined := np.isnan(values)).any():
                origin = np.where(np.isnan(origin), np.fmax.reduce(values), origin)
                total -= row_weights @ undefined
            rows = values - origin
            rows[undefined] = 0
            sums += row_weights @ rows
            squares += row_weights @ np.square(rows, out=rows)
        origin, total = np.nan_to_num(origin), np.maximum(total, 1e-30)
        deviation = np.sqrt(np.maximum(squares / total - (sums / total) ** 2, 0))
        gain = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-30)
        return cls((origin + sums / total).astype(np.float32), gain.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """An undefined value counts as the mean."""
        scaled = rows - self.mean
        scaled *= self.gain
        scaled[np.isnan(rows)] = 0
        return scaled


def blocks(x: FeatureBatch, values: int = _BLOCK_VALUES) -> Iterator[slice]:
    """Cut the clips into runs of about so many values."""
    step = max(1, int(values / (x.width * x.lengths.mean())))
    return (slice(start, start + step) for start in range(0, len(x), step))
