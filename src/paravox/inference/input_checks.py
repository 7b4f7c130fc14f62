"""Telling when a clip is not like those that a model learned from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from paravox.features import AudioStats, Feature, FeatureSpec, columns

# Whatever the systems read, novelty is judged on one small set that describes a voice.
FEATURES: FeatureSpec = (Feature("egemaps"),)
# Slopes and spreads rest on a few frames, or on a mean near zero. They vary so much in ordinary
# speech that a limit wide enough for them would let music and cries through.
_ERRATIC = re.compile("Slope|[Ss]tddev")

_OUTLYING = 0.005  # The share of training clips, at either end, that sets no limit.
_HARMLESS_CLIPPING = 0.001  # Of the samples: peak normalisation alone touches full scale.
_FOLDS = 10
_FALSE_ALARMS = 0.01
_MARGIN = 1.05  # A new speaker may well be more unusual than the few who were held out.
_SHRINKAGE = 0.05


class WarningCode(StrEnum):
    """The name is for programs, and the value is the text in a row."""

    # Why a row has no scores.
    UNREADABLE = "unreadable"
    TOO_SHORT = "too short to analyse"
    SILENT = "silent"
    NO_SPEECH = "no speech found"
    # Why its scores may be wrong.
    CLIPPED = "clipped"
    SHORT = "much shorter than the training clips"
    NARROW = "narrower band than the training clips"
    FAR = "far from the training data"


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
        usual, high, rare = np.quantile(held, [0.5, 0.9, 1 - _FALSE_ALARMS], method="higher")
        # The second bound holds when junk among the training clips has stretched the first.
        return float(min(_MARGIN * rare, usual + 4 * (high - usual)))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return np.linalg.norm(_compressed(rows, self.centre, self.gain) @ self.whitening, axis=1)


def _compressed(rows: np.ndarray, centre: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return np.arcsinh((rows.astype(np.float64) - centre) * gain)


@dataclass(frozen=True)
class Thresholds:
    clipped_share: float
    seconds: float
    bandwidth_hz: float
    distance: float
    quiet_db: float  # Only a window that stays below this can count as silent.


@dataclass(frozen=True, eq=False)
class InputChecks:
    features: FeatureSpec
    thresholds: Thresholds
    detector: OodDetector

    @classmethod
    def fit(
        cls, rows: np.ndarray, stats: Sequence[AudioStats], groups: np.ndarray
    ) -> "InputChecks":
        """Learn from the training clips' `FEATURES`. A speaker's clips share a group."""

        def quantile(measure: str, share: float) -> float:
            return float(np.quantile([getattr(one, measure) for one in stats], share))

        used = np.array([not _ERRATIC.search(name) for name in columns(*FEATURES)])
        limits = Thresholds(
            clipped_share=max(_HARMLESS_CLIPPING, 2 * quantile("clipped_share", 1 - _OUTLYING)),
            seconds=quantile("seconds", _OUTLYING) / 2,
            bandwidth_hz=0.8 * quantile("bandwidth_hz", _OUTLYING),
            distance=OodDetector.limit(rows, used, groups),
            quiet_db=min(-35.0, quantile("level_db", 0.5) - 6),
        )
        return cls(FEATURES, limits, OodDetector.fit(rows, used))

    def warnings(self, stats: AudioStats, row: np.ndarray) -> tuple[WarningCode, ...]:
        """Return all that is unusual about a clip."""
        limits = self.thresholds
        found = {
            WarningCode.CLIPPED: stats.clipped_share > limits.clipped_share,
            WarningCode.SHORT: stats.seconds < limits.seconds,
            WarningCode.NARROW: stats.bandwidth_hz < limits.bandwidth_hz,
            WarningCode.FAR: self.detector.distances(row).item() > limits.distance,
        }
        return tuple(warning for warning, applies in found.items() if applies)
