"""From the margins of pairwise machines to one probability per class."""

import math

import numpy as np

from paravox.simd import helper, kernel

_RIDGE = 1e-8
_COUPLING_TOLERANCE = 1e-3


def fit_platt(margins: np.ndarray, first: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Return the slope and intercept of P(first class) = logistic(slope · margin + intercept).

    The targets stop short of 0 and 1 (Platt 1999), so the slope is finite where classes separate.
    """
    ones, zeros = weights @ first, weights @ ~first
    targets = np.where(first, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    # Margins can be of any size, and the fit works best within [-1, 1].
    centre, reach = margins.mean(), np.ptp(margins) or 1.0
    slope, intercept = _fit_logistic((margins - centre) / reach, targets, weights)
    return slope / reach, intercept - slope * centre / reach


@kernel
def _fit_logistic(x: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Minimise the weighted cross entropy by Newton's method."""
    slope = intercept = 0.0
    for _ in range(100):
        by_slope, by_intercept = _RIDGE * slope, _RIDGE * intercept  # The gradient.
        uu, u1, ones = _RIDGE, 0.0, _RIDGE  # The Hessian.
        for i, u in enumerate(x):
            p = _logistic(slope * u + intercept)
            error, bend = weights[i] * (p - targets[i]), weights[i] * p * (1 - p)
            by_slope, by_intercept = by_slope + error * u, by_intercept + error
            uu, u1, ones = uu + bend * u * u, u1 + bend * u, ones + bend
        determinant = uu * ones - u1 * u1
        slope_step = (ones * by_slope - u1 * by_intercept) / determinant
        intercept_step = (uu * by_intercept - u1 * by_slope) / determinant
        size = abs(slope_step) + abs(intercept_step)
        # Far from the optimum a full step can overshoot.
        damping = max(1.0, size / (1 + abs(slope) + abs(intercept)))
        slope, intercept = slope - slope_step / damping, intercept - intercept_step / damping
        if size < 1e-7:
            break
    return slope, intercept


def couple(logits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join pairwise log odds, (clips, pairs), into probabilities (Hastie and Tibshirani 1998).

    `sizes` are the classes' training counts.

    >>> couple(np.log([[2.0, 2.0, 1.0]]), sizes=np.ones(3)).round(2)
    array([[0.5 , 0.25, 0.25]])
    """
    classes = len(sizes)
    logits = np.clip(logits, -200, 200, dtype=np.float64, order="C")
    logits = logits.reshape(len(logits), classes * (classes - 1) // 2)  # Guards the kernel.
    scores = np.full((len(logits), classes), 1 / classes)
    _couple(logits, sizes.astype(np.float64), scores, np.empty(classes), np.empty(classes))
    return scores


@kernel
def _couple(
    logits: np.ndarray, sizes: np.ndarray, scores: np.ndarray, wins: np.ndarray, new: np.ndarray
) -> None:
    classes = len(sizes)
    for clip in range(len(logits)):
        p, pair = scores[clip], 0
        wins[:] = 0
        for i in range(classes):
            for j in range(i + 1, classes):
                wins[i] += (sizes[i] + sizes[j]) * _logistic(logits[clip, pair])
                wins[j] += (sizes[i] + sizes[j]) * _logistic(-logits[clip, pair])
                pair += 1
        for _ in range(1000):
            # pᵢ times its wins, over the wins that p would lead one to expect. pᵢ cancels.
            total = moved = 0.0
            for i in range(classes):
                expected = 0.0
                for j in range(classes):
                    expected += (sizes[i] + sizes[j]) / (p[i] + p[j]) if j != i else 0.0
                new[i] = wins[i] / expected
                total += new[i]
            for i in range(classes):
                moved = max(moved, abs(new[i] / total - p[i]))
                p[i] = new[i] / total
            if moved <= _COUPLING_TOLERANCE:
                break


@helper
def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
