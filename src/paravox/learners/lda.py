"""Shrunk linear discriminants, for vectors that are far longer than there are clips.

Each block of columns, such as one statistic of one encoder layer, gets a discriminant of its own,
and their log odds are summed. A discriminant plays down the directions along which clips of one
class differ, which are mostly those of speaker and text, so it carries over to new speakers better
than a margin does. Ratings get ridge regressions, averaged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import (
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    balanced_weights,
    linear_predictor,
    softmax,
    with_absent_classes,
)
from paravox.learners.recentring import midway
from paravox.learners.ridge import ridge
from paravox.learners.scaling import Scaler, blocks
from paravox.runtime import Part, spread

# Log odds are scaled so that a class's mean training clip lies this far above the grand mean.
# Training clips are separated at any shrinkage, so only held-out speakers can set the real scale.
_SEPARATION = 10.0


@dataclass(frozen=True)
class ShrinkageLda(Learner):
    # Added to the diagonal of a block's scatter, relative to a clip's squared length in it.
    # Far apart, since between near neighbours held-out speakers would only choose by chance.
    shrinkage: tuple[float, ...] = (0.3, 3.0, 30.0, 300.0)
    block: int = 3072  # Columns, at most.

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        grid = sorted(self.shrinkage, reverse=True)
        scores = _scores(self._fit_grid(train, grid, context.progress), x_val)
        return {(("shrinkage", one),): own for one, own in zip(grid, scores, strict=True)}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        return self._fit_grid(train, [float(dict(params)["shrinkage"])], context.progress)

    def load(self, state: State) -> Predictor:
        return linear_predictor(_scores, state)

    def _fit_grid(self, train: Examples, grid: Sequence[float], progress: Part) -> State:
        """Return a state whose `normals` and `biases` have an entry for each shrinkage."""
        weights = train.sample_weight / train.sample_weight.mean()
        weights = balanced_weights(train.y, weights) if train.classes else weights
        scaler = Scaler.fit(train.x, weights)
        present = np.unique(train.y) if train.classes else np.zeros(1, int)
        targets = train.y[:, None] == present if train.classes else train.y[:, None]
        mean_target = np.average(targets, axis=0, weights=weights)
        to_class_means = (
            (targets.T * weights) / (weights @ targets)[:, None] if train.classes else None
        )

        def solve(columns: slice) -> tuple[Any, ...]:
            """Return a block's normals, and its terms of the three sums below."""
            vectors = _squash(scaler, train.x, columns)
            centre = (weights / len(train)).astype(np.float32) @ vectors
            vectors -= centre
            slopes, unseen = ridge(vectors, targets - mean_target, weights, train.speakers, grid)
            if to_class_means is None:
                return slopes, centre @ slopes, 0, 0
            means = to_class_means.astype(np.float32) @ vectors
            # By Woodbury's identity, this turns the total scatter into that within classes.
            to_odds = np.linalg.pinv(np.eye(len(present)) - means @ slopes)
            slopes = slopes @ to_odds
            separation = np.einsum("kd,gdk->g", means, slopes)[:, None] / len(present)
            return slopes, centre @ slopes, separation, to_class_means @ unseen @ to_odds

        normals = np.zeros((len(grid), train.x.width, len(present)))
        biases = np.zeros((len(grid), len(present)))
        separations = np.zeros((len(grid), 1))
        unseen_odds = np.zeros((len(grid), len(present), len(present)))
        parts = list(self._columns(train.x.width))
        for columns, block in zip(parts, spread(solve, parts), strict=True):
            progress.reach(columns.start / train.x.width)
            normals[:, columns], offset, separation, odds = block
            biases -= offset
            separations += separation
            unseen_odds += odds

        if train.classes:
            scale = _SEPARATION / np.where(separations > 1e-6, separations, np.inf)
            biases = (biases - midway(unseen_odds)) * scale
        else:
            scale = np.full((len(grid), 1), 1 / len(parts))
            biases = biases * scale + mean_target
        return {
            "mean": scaler.mean,
            "gain": scaler.gain,
            "normals": (normals * scale[..., None]).astype(np.float32),
            "biases": biases,
            "present": train.present,
        }

    def _columns(self, width: int) -> Iterator[slice]:
        count = -(-width // self.block)
        return (slice(width * i // count, width * (i + 1) // count) for i in range(count))


def _squash(scaler: Scaler, x: FeatureBatch, columns: slice = slice(None)) -> np.ndarray:
    """Standardise within bounds: a unit that never fired in training must not decide a clip."""
    halving = Scaler(scaler.mean[columns], scaler.gain[columns] / 2)
    vectors = halving(x.values[x.spans[:, 0], columns])
    return np.tanh(vectors, out=vectors)


def _scores(state: State, x: FeatureBatch) -> np.ndarray:
    """Return (shrinkages, clips, columns)."""
    scaler, present = Scaler(state["mean"], state["gain"]), state["present"]
    # In float64, so that a clip's score does not depend on how BLAS tiles its batch.
    normals = state["normals"].swapaxes(0, 1).astype(np.float64, order="C", copy=False)
    flat = normals.reshape(len(normals), -1)
    outputs = np.vstack([_squash(scaler, x.take(clips)) @ flat for clips in blocks(x, 2**21)])
    outputs = (outputs.reshape(len(x), *normals.shape[1:]) + state["biases"]).swapaxes(0, 1)
    return with_absent_classes(softmax(outputs), present) if len(present) else outputs
