"""Warning of the clips on which a model is likely to be wrong.

A model that learnt from clean clips alone is warned of all that is unlike them. One that learnt
from changed copies shrugs off most of that, so it is warned only where it is also unsure.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from paravox.audio import RATE
from paravox.audio.activity import SpeechDetector
from paravox.audio.preparation import Preparation
from paravox.features import AudioStats, Feature, FeatureSpec, columns
from paravox.inference.ood import OodDetector
from paravox.learners.base import Scores
from paravox.systems.system import System

# Slopes and spreads rest on a few frames, or on a mean near zero. They vary so much in ordinary
# speech that a limit wide enough for them would let music and cries through.
_ERRATIC = re.compile("Slope|[Ss]tddev")
_OUTLYING = 0.005  # The share of training clips, at either end, that sets no limit.
_HARMLESS_CLIPPING = 0.001  # Of the samples: peak normalisation alone touches full scale.
_HARMLESS_SILENCE = 0.15  # Of the time, beyond the training clips' share.

_UNSURE_SHARE = 0.25  # Of held-out clips and their copies.
# Multiples of the distance's limit: a clip that seems changed, and one beyond most changes.
_CHANGED, _REMOTE = 0.9, 1.5
# The mean probability of speech below which a changed clip, or a remote one, is another sound.
_NO_SPEECH, _LITTLE_SPEECH = 0.1, 0.4
_LISTENED_S = 5


class WarningCode(StrEnum):
    """What is unusual about a clip. The name is for programs, and the value is a row's text."""

    # Why a row has no scores.
    UNREADABLE = "unreadable"
    TOO_SHORT = "too short to analyse"
    SILENT = "silent"
    NO_SPEECH = "no speech found"
    NO_EVENT = "no event found"
    # Why it has scores, but no class.
    DOUBTFUL = "below the threshold"
    # Why its scores may be wrong.
    CLIPPED = "clipped"
    SHORT = "much shorter than the training clips"
    PAUSES = "more silence than the training clips"
    NARROW = "narrower band than the training clips"
    FAR = "far from the training data"


class Anomalies(NamedTuple):
    """What is unusual about a clip, before it has been scored."""

    certain: tuple[WarningCode, ...] = ()
    if_unsure: tuple[WarningCode, ...] = ()


@dataclass(frozen=True)
class Thresholds:
    clipped_share: float
    seconds: float
    bandwidth_hz: float
    distance: float
    quiet_db: float  # Only a window that stays below this can count as silent.
    silence_share: float | None = None  # None if the model trims.
    confidence: float | None = None  # It is unsure below this. None if it learnt from no copies.

    @classmethod
    def of(cls, stats: Sequence[AudioStats], distance: float) -> "Thresholds":
        def quantile(measure: str, share: float) -> float:
            return float(np.quantile([getattr(one, measure) for one in stats], share))

        return cls(
            clipped_share=max(_HARMLESS_CLIPPING, 2 * quantile("clipped_share", 1 - _OUTLYING)),
            seconds=quantile("seconds", _OUTLYING) / 2,
            bandwidth_hz=0.8 * quantile("bandwidth_hz", _OUTLYING),
            distance=max(distance, 1e-9),
            quiet_db=min(-35.0, quantile("level_db", 0.5) - 6),
            silence_share=quantile("silence_share", 1 - _OUTLYING) + _HARMLESS_SILENCE,
        )


def features_for(systems: Sequence[System]) -> FeatureSpec:
    """Return one small set that describes a voice, prepared as all of these systems hear it."""
    trim = all(system.robustness.trim for system in systems)
    normalise = all(system.robustness.normalise for system in systems)
    return (Feature("egemaps", preparation=Preparation(trim, normalise)),)


@dataclass(frozen=True, eq=False)
class InputChecks:
    features: FeatureSpec
    thresholds: Thresholds
    detector: OodDetector

    @classmethod
    def fit(
        cls,
        features: FeatureSpec,
        rows: np.ndarray,
        stats: Sequence[AudioStats],
        groups: np.ndarray,
        held_out: Scores | None = None,
    ) -> "InputChecks":
        """Learn from the training clips' features. A speaker's clips share a group.

        `held_out` has the scores of held-out clips and their copies, if the model had copies.
        """
        used = np.array([not _ERRATIC.search(name) for name in columns(*features)])
        limits = Thresholds.of(stats, OodDetector.limit(rows, used, groups))
        if features[0].preparation.trim:
            limits = replace(limits, silence_share=None)
        if held_out is not None:
            unsure = np.quantile(held_out.max(axis=1), _UNSURE_SHARE)
            limits = replace(limits, confidence=float(unsure) if held_out.shape[1] > 1 else 0.0)
        return cls(features, limits, OodDetector.fit(rows, used))

    def renewed(self, rows: np.ndarray, stats: Sequence[AudioStats]) -> "InputChecks":
        """Return checks for clips like these. They may be few, so no limit gets narrower."""
        detector, distance = self.detector.moved_to(rows)
        old, new = self.thresholds, Thresholds.of(stats, distance)
        limits = replace(
            old,
            clipped_share=max(old.clipped_share, new.clipped_share),
            seconds=min(old.seconds, new.seconds),
            bandwidth_hz=min(old.bandwidth_hz, new.bandwidth_hz),
            distance=max(old.distance, new.distance),
            quiet_db=min(old.quiet_db, new.quiet_db),
            silence_share=old.silence_share and max(old.silence_share, new.silence_share or 0),
        )
        return InputChecks(self.features, limits, detector)

    def inspect(
        self, samples: np.ndarray, stats: AudioStats, row: np.ndarray, *, speech: bool
    ) -> Anomalies:
        """`speech` says whether the model was trained on speech."""
        limits = self.thresholds
        distance = self.detector.distances(row).item() / limits.distance
        certain = {
            WarningCode.CLIPPED: stats.clipped_share > limits.clipped_share,
            WarningCode.SHORT: stats.seconds < limits.seconds,
            WarningCode.PAUSES: stats.silence_share > (limits.silence_share or 1),
        }
        changed = {WarningCode.NARROW: stats.bandwidth_hz < limits.bandwidth_hz}
        if limits.confidence is None:
            return Anomalies(_found(certain | changed | {WarningCode.FAR: distance > 1}))
        changed[WarningCode.FAR] = distance > _CHANGED
        certain[WarningCode.FAR] = distance > _REMOTE
        if speech and distance > _CHANGED:
            # A hall moves speech as far as music lies, but a speech detector can tell them apart.
            least = _LITTLE_SPEECH if distance > _REMOTE else _NO_SPEECH
            certain[WarningCode.FAR] = _speech_probability(samples) < least
        return Anomalies(_found(certain), _found(changed))

    def warnings(self, anomalies: Anomalies, scores: np.ndarray) -> tuple[WarningCode, ...]:
        unsure = len(scores) > 1 and scores.max() < (self.thresholds.confidence or 0)
        found = (*anomalies.certain, *anomalies.if_unsure) if unsure else anomalies.certain
        return tuple(code for code in WarningCode if code in found)


def _found(tests: dict[WarningCode, bool]) -> tuple[WarningCode, ...]:
    return tuple(code for code, applies in tests.items() if applies)


def _speech_probability(samples: np.ndarray) -> float:
    heard = Preparation(trim=True, normalise=True)(samples)[: _LISTENED_S * RATE]
    return float(np.mean([*SpeechDetector(RATE).feed(heard, last=True)]))
