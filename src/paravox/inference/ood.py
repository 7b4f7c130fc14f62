"""How far a clip's features lie from those of the training clips."""

from dataclasses import dataclass, replace

import numpy as np

_FOLDS = 10
_FALSE_ALARMS = 0.01
_MARGIN = 1.05  # A new speaker may well be more unusual than the few who were held out.
_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class OodDetector:
    """A Mahalanobis distance on features whose long tails are compressed by asinh."""

    centre: np.ndarray
    gain: np.ndarray  # 0 for a feature that takes no part.
    whitening: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, used: np.ndarray) -> "OodDetector":
        """`rows` is (clips, features), and `used` marks the features to go by."""
        low, centre, high = np.quantile(rows.astype(np.float64), [0.1, 0.5, 0.9], axis=0)
        gain = np.divide(2, high - low, out=np.zeros_like(low), where=used & (high - low > 1e-30))
        compressed = _compressed(rows, centre, gain)
        spread = compressed.T @ compressed / len(rows) + _SHRINKAGE * np.eye(len(centre))
        whitening = np.linalg.cholesky(np.linalg.inv(spread))
        return cls(*(array.astype(np.float32) for array in (centre, gain, whitening)))

    @classmethod
    def limit(cls, rows: np.ndarray, used: np.ndarray, groups: np.ndarray) -> float:
        """Return the distance that few clips of held-out speakers exceed."""
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
        masks = (folds == fold for fold in np.unique(folds))
        held = np.concatenate([cls.fit(rows[~m], used).distances(rows[m]) for m in masks])
        return _upper_limit(held)

    def moved_to(self, rows: np.ndarray) -> tuple["OodDetector", float]:
        """Return the detector centred on other clips, and a distance that few of them exceed."""
        step = (np.median(rows, axis=0) - self.centre) * len(rows) / (len(rows) + 2)
        moved = replace(self, centre=(self.centre + step).astype(np.float32))
        return moved, _upper_limit(moved.distances(rows))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return np.linalg.norm(_compressed(rows, self.centre, self.gain) @ self.whitening, axis=1)


def _compressed(rows: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return np.arcsinh((rows.astype(np.float64) - centre) * gain)


def _upper_limit(distances: np.ndarray) -> float:
    usual, high, rare = np.quantile(distances, [0.5, 0.9, 1 - _FALSE_ALARMS], method="higher")
    # The second bound holds when junk among the training clips has stretched the first.
    return float(min(_MARGIN * rare, usual + 4 * (high - usual)))
