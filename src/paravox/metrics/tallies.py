"""Scores from counts that add up, so that totals, breakdowns and intervals agree.

Throughout, `classes` is the number of classes, or 0 for ratings.
"""

from collections.abc import Callable

import numpy as np


def tally(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray, classes: int) -> np.ndarray:
    """Return for each group, in sorted order, its confusion matrix or its ratings' six sums."""
    names, group = np.unique(groups, return_inverse=True)
    if classes:
        cell = (group * classes + truth) * classes + predicted
        counts = np.bincount(cell, minlength=len(names) * classes**2)
        return counts.reshape(len(names), classes, classes)
    # A common shift leaves the concordance alone, and keeps the squares small.
    x, y = truth - truth.mean(), predicted - truth.mean()
    terms = np.ones_like(x), x, y, x * x, y * y, x * y
    return np.column_stack([np.bincount(group, term) for term in terms])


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


def score(truth: np.ndarray, predicted: np.ndarray, classes: int) -> float:
    """Return the UAR of class numbers, or the CCC of ratings, pooled over all clips.

    >>> score(np.array([1.0, 2.0, 3.0]), np.array([2.0, 3.0, 4.0]), classes=0)  # 4/7
    0.571428...
    """
    return float(score_of(classes)(tally(truth, predicted, np.zeros(len(truth)), classes)[0]))
