"""From the margins of pairwise machines to one probability per class."""

import numpy as np

_RIDGE = 1e-8
_COUPLING_TOLERANCE = 1e-3


def logistic(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def fit_platt(
    margins: np.ndarray, first: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a slope and an intercept for each row of `margins`, which is (fits, clips).

    P(first class) = logistic(slope · margin + intercept). The targets stop short of 0 and 1
    (Platt 1999), so the slope stays finite where the classes separate.
    """
    ones, zeros = weights[first].sum(), weights[~first].sum()
    targets = np.where(first, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    centre = margins.mean(axis=1, keepdims=True, dtype=np.float64)
    spread = margins.std(axis=1, keepdims=True, dtype=np.float64)
    spread[spread == 0] = 1
    design = np.stack([(margins - centre) / spread, np.ones_like(margins)], axis=1)
    line = np.zeros((len(margins), 2, 1))
    for _ in range(100):  # Newton's method.
        p = logistic((design * line).sum(axis=1, keepdims=True))
        gradient = design @ (weights * (p - targets)).mT + _RIDGE * line
        hessian = (design * (weights * p * (1 - p))) @ design.mT + _RIDGE * np.eye(2)
        step = np.linalg.solve(hessian, gradient)
        size = np.abs(step).max(axis=1, keepdims=True)
        # Far from the optimum a full step can overshoot.
        line -= step / np.maximum(1, size / (1 + np.abs(line).max(axis=1, keepdims=True)))
        if size.max() < 1e-7:
            break
    slope = line[:, 0] / spread
    return slope[:, 0], (line[:, 1] - slope * centre)[:, 0]


def couple(logits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join pairwise log odds, (clips, pairs), into probabilities (Hastie and Tibshirani 1998).

    `sizes` are the classes' training counts. Each clip stops on its own, whatever its batch.

    >>> couple(np.log([[2.0, 2.0, 1.0]]), sizes=np.ones(3)).round(2)
    array([[0.5 , 0.25, 0.25]])
    """
    classes = len(sizes)
    first, second = np.triu_indices(classes, 1)
    counts = (sizes[first] + sizes[second])[:, None]
    to_first, to_second = counts * np.eye(classes)[first], counts * np.eye(classes)[second]
    logits = np.clip(logits, -200, 200)
    observed = logistic(logits) @ to_first + logistic(-logits) @ to_second
    p = np.full((len(logits), classes), 1 / classes)
    moving = np.arange(len(logits))
    for _ in range(1000):
        old = p[moving]
        a, b = old[:, first], old[:, second]
        new = old * observed[moving] / (a / (a + b) @ to_first + b / (a + b) @ to_second)
        p[moving] = new = new / new.sum(axis=1, keepdims=True)
        moving = moving[np.abs(new - old).max(axis=1) > _COUPLING_TOLERANCE]
        if not len(moving):
            break
    return p
