"""Deciding from probabilities under equal priors, and what each way to decide gives."""

import math
from dataclasses import dataclass, field

import numpy as np

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9)
RARE_SHARE = 0.05
FALSE_ALARMS = (0.01, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class OperatingPoint:
    """Of two classes, a clip is the positive one if its score for that exceeds the threshold."""

    positive: int
    threshold: float

    def decide(self, scores: np.ndarray) -> np.ndarray:
        alarms = scores[..., self.positive] > self.threshold
        return np.where(alarms, self.positive, 1 - self.positive)


def with_priors(scores: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Return the probabilities where the classes are as common as `priors`, by Bayes' rule.

    >>> with_priors(np.array([0.8, 0.2]), np.array([0.2, 0.8]))
    array([0.5, 0.5])
    """
    joint = np.maximum(scores, 1e-300, dtype=float) * priors  # The one class left may score 0.
    return joint / joint.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class AtThreshold:
    """With all classes weighing the same."""

    threshold: float
    answered: float
    correct: float  # Of the answered.


@dataclass(frozen=True)
class UnderPriors:
    """Where the classes are as common as `priors`. Each pair is without and with `with_priors`."""

    priors: list[float]
    accuracy: list[float]
    recall: list[float]  # Of the rarest class.
    precision: list[float]


@dataclass(frozen=True)
class AtFalseAlarms:
    """A point on the ROC curve of two classes."""

    share: float
    recalls: list[float]  # Of each class, if it is the positive one.


@dataclass(frozen=True)
class Decisions:
    thresholds: list[AtThreshold]
    priors: list[UnderPriors]  # The clips' own shares, then each class rare in turn.
    false_alarms: list[AtFalseAlarms] = field(default_factory=list)


def decisions(truth: np.ndarray, scores: np.ndarray) -> Decisions | None:
    """`scores` are (clips, classes) probabilities. None if a class has no clip."""
    classes = scores.shape[1]
    if not (sizes := np.bincount(truth, minlength=classes)).all():
        return None
    weights, right = 1 / classes / sizes[truth], scores.argmax(axis=1) == truth
    thresholds = []
    for threshold in THRESHOLDS:
        answered = weights * (scores.max(axis=1) >= threshold)
        correct = _share(answered @ right, answered.sum())
        thresholds.append(AtThreshold(threshold, float(answered.sum()), correct))
    prevalences = [sizes / sizes.sum()]
    if classes * RARE_SHARE < 0.5:  # With more classes, that share is hardly rare.
        prevalences.extend(np.where(np.eye(classes), RARE_SHARE, (1 - RARE_SHARE) / (classes - 1)))
    return Decisions(
        thresholds,
        [_under_priors(priors, truth, scores) for priors in prevalences],
        [_at_false_alarms(share, truth, scores) for share in FALSE_ALARMS if classes == 2],
    )


def _at_false_alarms(share: float, truth: np.ndarray, scores: np.ndarray) -> AtFalseAlarms:
    recalls = []
    for positive, own in enumerate(scores.T):
        threshold = np.quantile(own[truth != positive], 1 - share, method="inverted_cdf")
        recalls.append(float(np.mean(own[truth == positive] > threshold)))
    return AtFalseAlarms(share, recalls)


def _under_priors(priors: np.ndarray, truth: np.ndarray, scores: np.ndarray) -> UnderPriors:
    weights, rarest = priors[truth] / np.bincount(truth)[truth], priors.argmin()
    said = scores.argmax(axis=1), with_priors(scores, priors).argmax(axis=1)
    named = [weights * (one == rarest) for one in said]
    return UnderPriors(
        priors.tolist(),
        accuracy=[float(weights @ (one == truth)) for one in said],
        recall=[_share(one @ (truth == rarest), priors[rarest]) for one in named],
        precision=[_share(one @ (truth == rarest), one.sum()) for one in named],
    )


def _share(part: float | np.ndarray, whole: float) -> float:
    return float(part / whole) if whole else math.nan
