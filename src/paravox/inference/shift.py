"""How far a change of corpus has shifted a model's outputs, told without labels.

Centring the outputs would take any shift for an error, also that of audio which really is mostly
one class. So they are read as a mixture of the training classes, shifted and drawn together, and
the shift is averaged over the class shares and contractions that fit their shape.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from paravox.learners.base import Scores

_SMALLEST = 1e-12
_RATING_BANDS = 3
_MOST_CLIPS = 500  # That judge the shape.
_MOST_INDEPENDENT = 30  # Clips share speakers and sessions, so more are no further evidence.
# The prior. Classes are even in half of all cases, and otherwise one takes this share more.
_SURPLUSES = (0.25, 0.5, 0.75, 0.97)
_CONTRACTIONS = np.linspace(0.05, 1, 12)
_LEAST_NOISE = 0.15  # Of the outputs' mean variance, along any direction.


class _Change(NamedTuple):
    """What a kind of new corpus does to the classes, relative to their spread in training."""

    share: float  # Of all cases.
    contraction: float
    shift: float

    def log_prior(self, contraction: float, squared_shift: float, dimensions: int) -> float:
        """The shift follows Student's t with three degrees of freedom: some are very large."""
        return (
            np.log(self.share / self.shift**dimensions)
            - ((contraction - self.contraction) / 0.25) ** 2 / 2
            - (dimensions + 3) / 2 * np.log1p(squared_shift / self.shift**2 / 3)
        )


# Recordings unlike those of training, and like them.
_CHANGES = _Change(0.7, 0.35, 0.5), _Change(0.3, 0.7, 0.1)


def outputs_of(scores: Scores) -> np.ndarray:
    """Return log odds that sum to 0 in each row, or ratings as they are."""
    if scores.shape[1] == 1:
        return scores
    logs = np.log(np.maximum(scores, _SMALLEST))
    return logs - logs.mean(axis=1, keepdims=True)


def class_centres(scores: Scores, y: np.ndarray) -> np.ndarray:
    """Return the mean outputs of each class, or of low, middling and high ratings."""
    outputs = outputs_of(scores)
    if scores.shape[1] == 1:
        bands = np.array_split(np.argsort(y, kind="stable"), min(_RATING_BANDS, len(y)))
    else:
        bands = [np.flatnonzero(y == number) for number in np.unique(y)]
    return np.array([outputs[rows].mean(axis=0) for rows in bands])


def estimate_shift(scores: Scores, centres: np.ndarray) -> np.ndarray:
    """Return what to take from the outputs of unlabelled clips, given training's `centres`."""
    from scipy.special import logsumexp, softmax  # Predicting needs no SciPy.

    outputs = outputs_of(scores) - centres.mean(axis=0)
    centres = centres - centres.mean(axis=0)
    mean = outputs.mean(axis=0)
    # The directions in which classes differ.
    _, spreads, axes = np.linalg.svd(centres, full_matrices=False)
    if not len(axes := axes[spreads > 1e-6 * spreads[0]]):
        return np.zeros_like(mean)
    ordered = outputs[np.lexsort(outputs.T)]  # The order of the clips changes nothing.
    points = (ordered[:: len(outputs) // _MOST_CLIPS + 1] - mean) @ axes.T
    places = centres @ axes.T
    scatter, spread = points.T @ points / len(points), np.mean(places**2)
    least_variance = _LEAST_NOISE * (np.trace(scatter) / len(axes) + spread / len(outputs))

    shifts, evidence = [], []
    for (shares, prior), contraction in product(_class_shares(len(centres)), _CONTRACTIONS):
        means = contraction * (places - shares @ places)
        variances, turn = np.linalg.eigh(scatter - (means.T * shares) @ means)
        whiten = turn / np.sqrt(variances := np.maximum(variances, least_variance))
        x, m = points @ whiten, means @ whiten
        fit = logsumexp(x @ m.T - np.sum(m**2, axis=1) / 2 + np.log(shares), axis=1).mean()
        fit -= (np.sum(x**2) / len(x) + np.log(variances).sum()) / 2
        shifts.append(shift := mean - contraction * shares @ centres)
        size = np.sum((axes @ shift) ** 2) / spread
        evidence.append(
            min(len(outputs) - 1, _MOST_INDEPENDENT) * fit
            + np.log(prior)
            + np.logaddexp.reduce([one.log_prior(contraction, size, len(axes)) for one in _CHANGES])
        )
    # The mean of a few clips is mostly their own luck.
    return softmax(evidence) @ shifts * len(outputs) / (len(outputs) + 2)


def _class_shares(classes: int) -> list[tuple[np.ndarray, float]]:
    even = np.full(classes, 1 / classes)
    uneven = [even + (one - even) * surplus for one in np.eye(classes) for surplus in _SURPLUSES]
    return [(even, 0.5), *((shares, 0.5 / len(uneven)) for shares in uneven)]
