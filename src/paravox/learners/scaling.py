"""Standardising features, and filling in undefined ones, with statistics of the training clips."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.simd import kernel


@dataclass(frozen=True, eq=False)
class Scaler:
    mean: np.ndarray
    gain: np.ndarray  # 1 / standard deviation, or 0 for a constant feature.

    @classmethod
    def fit(cls, x: FeatureBatch, weights: np.ndarray | None = None) -> "Scaler":
        """Measure the defined values in all rows of all clips. `weights` has one entry per clip."""
        weights = np.ones(len(x)) if weights is None else weights.astype(np.float64)
        origin, total, sums, squares = moments = np.zeros((4, x.width))
        _add_moments(_readable(x.values), _readable(x.spans), weights, *moments)
        total[total == 0] = 1
        deviation = np.sqrt(np.maximum(squares / total - (sums / total) ** 2, 0))
        gain = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-30)
        return cls((origin + sums / total).astype(np.float32), gain.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """An undefined value counts as the mean."""
        scaled = rows - self.mean
        scaled *= self.gain
        scaled[np.isnan(rows)] = 0
        return scaled


def blocks(x: FeatureBatch, values: int) -> Iterator[slice]:
    """Cut the clips into runs of about so many values."""
    step = max(1, int(values / (x.width * x.lengths.mean())))
    return (slice(start, start + step) for start in range(0, len(x), step))


def _readable(array: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False  # A writable array would be compiled for separately.
    return view


@kernel
def _add_moments(
    values: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    total: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Measure each feature from its first value, so that a constant one's variance is exactly 0."""
    for clip, weight in enumerate(weights):
        for row in values[spans[clip, 0] : spans[clip, 1]]:
            for j in range(len(row)):
                defined = not np.isnan(row[j])
                origin[j] = row[j] if defined & (total[j] == 0) else origin[j]
                offset = row[j] - origin[j] if defined else 0.0
                total[j] += weight if defined else 0.0
                sums[j] += weight * offset
                squares[j] += weight * offset * offset
