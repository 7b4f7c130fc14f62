"""Telling when a clip is not like those that a model learned from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paravox.features import AudioStats, Feature, FeatureSpec, columns
from paravox.inference.novelty import OodDetector

CLIPPED = "clipped"
SHORT = "much shorter than the training clips"
NARROW = "narrower band than the training clips"
FAR = "far from the training data"

# Whatever the systems read, novelty is judged on one small set that describes a voice.
FEATURES: FeatureSpec = (Feature("egemaps"),)
# Slopes and spreads rest on a few frames, or on a mean near zero. They vary so much in ordinary
# speech that a limit wide enough for them would let music and cries through.
_ERRATIC = re.compile("Slope|[Ss]tddev")

_OUTLYING = 0.005  # The share of training clips, at either end, that sets no limit.
_HARMLESS_CLIPPING = 0.001  # Of the samples: peak normalisation alone touches full scale.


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
    limits: Thresholds
    novelty: OodDetector

    @classmethod
    def fit(
        cls, rows: np.ndarray, profiles: Sequence[AudioStats], groups: np.ndarray
    ) -> "InputChecks":
        """Learn from the training clips' `FEATURES`. A speaker's clips share a group."""

        def quantile(measure: str, share: float) -> float:
            return float(np.quantile([getattr(one, measure) for one in profiles], share))

        used = np.array([not _ERRATIC.search(name) for name in columns(*FEATURES)])
        limits = Thresholds(
            clipped_share=max(_HARMLESS_CLIPPING, 2 * quantile("clipped_share", 1 - _OUTLYING)),
            seconds=quantile("seconds", _OUTLYING) / 2,
            bandwidth_hz=0.8 * quantile("bandwidth_hz", _OUTLYING),
            distance=OodDetector.limit(rows, used, groups),
            quiet_db=min(-35.0, quantile("level_db", 0.5) - 6),
        )
        return cls(FEATURES, limits, OodDetector.fit(rows, used))

    def warning(self, profile: AudioStats, row: np.ndarray) -> str:
        """Return all that is unusual about a clip, or nothing."""
        limits = self.limits
        found = {
            CLIPPED: profile.clipped_share > limits.clipped_share,
            SHORT: profile.seconds < limits.seconds,
            NARROW: profile.bandwidth_hz < limits.bandwidth_hz,
            FAR: self.novelty.distances(row).item() > limits.distance,
        }
        return "; ".join(warning for warning, applies in found.items() if applies)
