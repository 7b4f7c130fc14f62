"""Moving each boundary midway between two classes, as held-out speakers' clips of them lie."""

from collections.abc import Callable

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Examples


def held_out_class_means(
    train: Examples,
    outputs: Callable[[Examples, FeatureBatch], np.ndarray],
    weights: np.ndarray,
    seed: int,
) -> np.ndarray | None:
    """Return (..., classes present, columns): each class's mean outputs over three folds.

    `outputs` fits on some clips, and returns (..., clips, columns) for others. The result is None
    if a class is never held out, because it has only one speaker.
    """
    present, rows, found = np.unique(train.y), [], []
    for rest, held in train.folds(3, seed):
        if np.isin(present, train.y[rest]).all():
            found.append(outputs(train.take(rest), train.x.take(held)))
            rows += held.tolist()
    members = (train.y[rows] == present[:, None]) * weights[rows]
    if not members.any(axis=1).all():
        return None
    return members / members.sum(axis=1, keepdims=True) @ np.concatenate(found, axis=-2)


def midway(odds: np.ndarray) -> np.ndarray:
    """Return the offsets that put each boundary midway between two classes, in least squares.

    `odds[..., k, j]` is the mean log odds of class j for unseen speakers' clips of class k.
    Training clips would not do: the rarer a class, the more its own clips flatter it, and new
    clips of it would then go to the common classes.
    """
    return (odds.diagonal(axis1=-2, axis2=-1) - odds.mean(axis=-1) + odds.mean(axis=-2)) / 2
