"""How far a clip's features lie from those of the training clips."""

from dataclasses import dataclass

import numpy as np

FALSE_ALARMS = 0.0075
_FOLDS = 10
_SHRINKAGE = 0.1


@dataclass(frozen=True, eq=False)
class Novelty:
    """A Mahalanobis distance, on features whose long tails have been drawn in."""

    centre: np.ndarray
    scale: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Novelty":
        low, centre, high = np.quantile(rows.astype(np.float64), [0.1, 0.5, 0.9], axis=0)
        scale = np.where(high > low, (high - low) / 2, np.inf)
        tamed = np.arcsinh((rows - centre) / scale)
        spread = tamed.T @ tamed / len(rows) + _SHRINKAGE * np.eye(len(centre))
        whitening = np.linalg.cholesky(np.linalg.inv(spread))
        return cls(*(array.astype(np.float32) for array in (centre, scale, whitening)))

    @classmethod
    def limit(cls, rows: np.ndarray, groups: np.ndarray) -> float:
        """Return the distance that few clips of held-out speakers exceed."""
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
        held = [cls.fit(rows[folds != f]).distances(rows[folds == f]) for f in np.unique(folds)]
        return float(np.quantile(np.concatenate(held), 1 - FALSE_ALARMS, method="higher"))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        tamed = np.arcsinh((rows.astype(np.float64) - self.centre) / self.scale)
        return np.sqrt(np.square(tamed @ self.whitening).mean(axis=1))
