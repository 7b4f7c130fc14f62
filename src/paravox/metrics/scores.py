"""Scores of predictions. UAR and CCC come from counts that add up, so that breakdowns agree.

Throughout, `classes` is the number of classes, or 0 for ratings.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paravox.metrics.intervals import Jackknife

CALIBRATION_BINS = 10


def tally(
    truth: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray,
    classes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Return for each group, in sorted order, its confusion matrix or its ratings' six sums."""
    names, group = np.unique(groups, return_inverse=True)
    if classes:
        cell = (group * classes + truth) * classes + predicted
        counts = np.bincount(cell, weights, minlength=len(names) * classes**2)
        return counts.reshape(len(names), classes, classes)
    # A common shift leaves the concordance alone, and keeps the squares small.
    x, y = truth - truth.mean(), predicted - truth.mean()
    terms = np.ones_like(x), x, y, x * x, y * y, x * y
    return np.column_stack(
        [np.bincount(group, term * (1 if weights is None else weights)) for term in terms]
    )


def recalls(confusion: np.ndarray) -> np.ndarray:
    """Return each class's recall, or NaN for one without clips. Rows are the truth."""
    with np.errstate(invalid="ignore"):
        return np.diagonal(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=-1)


def uar(confusion: np.ndarray) -> np.ndarray:
    """Return the unweighted average recall over the classes that have clips.

    >>> float(uar(np.array([[9, 1], [1, 1]])))
    0.7
    """
    recall = recalls(confusion)
    with np.errstate(invalid="ignore"):
        return np.nansum(recall, axis=-1) / np.isfinite(recall).sum(axis=-1)


def ccc(sums: np.ndarray) -> np.ndarray:
    """Return the concordance, 2·cov(x, y) / (var x + var y + (mean x − mean y)²)."""
    x, y, xx, yy, xy = _means(sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        return 2 * (xy - x * y) / (xx + yy - 2 * x * y)


def correlation(sums: np.ndarray) -> np.ndarray:
    x, y, xx, yy, xy = _means(sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y))


def rmse(sums: np.ndarray) -> np.ndarray:
    _, _, xx, yy, xy = _means(sums)
    return np.sqrt(np.maximum(xx + yy - 2 * xy, 0))


def _means(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.moveaxis(sums[..., 1:] / sums[..., :1], -1, 0)


def score_of(classes: int) -> Callable[[np.ndarray], np.ndarray]:
    """Return the task's metric, as a function of tallies."""
    return uar if classes else ccc


def score(
    truth: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> float:
    """Return the UAR of class numbers, or the CCC of ratings, pooled over all clips.

    >>> score(np.array([1.0, 2.0, 3.0]), np.array([2.0, 3.0, 4.0]), classes=0)  # 4/7
    0.571428...
    """
    return float(
        score_of(classes)(tally(truth, predicted, np.zeros(len(truth)), classes, weights)[0])
    )


def auc(
    positive: np.ndarray, scores: np.ndarray, folds: np.ndarray, groups: np.ndarray
) -> Jackknife:
    """Return the share of (positive, negative) pairs in the right order; NaN without pairs.

    Only clips of one fold are paired, since different fits score on different scales.
    """
    names, group = np.unique(groups, return_inverse=True)
    fold = np.unique(folds, return_inverse=True)[1]
    in_fold = _pairs(positive, scores, fold)
    in_group = _pairs(positive, scores, fold * len(names) + group)
    # Each pair is counted at both of its clips. A group that leaves takes its own pairs only once.
    total = in_fold.sum(axis=1) / 2
    leaving = [np.bincount(group, counts) for counts in in_fold - in_group / 2]
    with np.errstate(invalid="ignore", divide="ignore"):
        left_out = (total[0] - leaving[0]) / (total[1] - leaving[1])
        return Jackknife(float(total[0] / total[1]), left_out)


def _pairs(positive: np.ndarray, scores: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Return (2, clips): a clip's well-ordered pairs within its block, ties as half, and all."""
    counts = np.zeros((2, len(scores)))
    order = np.argsort(blocks, kind="stable")
    for block in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        for side, sign in ((True, 1), (False, -1)):
            own = block[positive[block] == side]
            rivals = np.sort(sign * scores[block[positive[block] != side]])
            below = np.searchsorted(rivals, sign * scores[own], "left")
            up_to = np.searchsorted(rivals, sign * scores[own], "right")
            counts[0, own], counts[1, own] = (below + up_to) / 2, len(rivals)
    return counts


@dataclass(frozen=True)
class Calibration:
    """Confidence against the share correct, in bins, with all classes weighing the same."""

    confidence: list[float]
    correct: list[float]
    weight: list[float]
    error: float  # The weighted mean gap.


def calibration(truth: np.ndarray, scores: np.ndarray) -> Calibration:
    """`scores` are (clips, classes) probabilities. Empty bins are left out."""
    weights = 1 / np.bincount(truth)[truth]
    confidence, correct = scores.max(axis=1), scores.argmax(axis=1) == truth
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    bins = np.unique(bins, return_inverse=True)[1]
    mass = np.bincount(bins, weights)
    claimed, met = (np.bincount(bins, weights * values) / mass for values in (confidence, correct))
    shares = mass / mass.sum()
    gap = float(shares @ np.abs(claimed - met))
    return Calibration(claimed.tolist(), met.tolist(), shares.tolist(), gap)
