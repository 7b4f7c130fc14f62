"""The linear SVM of the ComParE challenges, and its counterpart for ratings.

It standardises, trains a machine per pair of classes, and couples their probabilities.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import (
    Bounds,
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    balanced_weights,
    linear_predictor,
    upsampling_factors,
    with_absent_classes,
)
from paravox.learners.recentring import held_out_class_means
from paravox.learners.scaling import Scaler, blocks
from paravox.learners.svm.probabilities import couple, fit_platt
from paravox.learners.svm.solvers import PASSES, Problem, Solution, solve_by_descent, solve_exactly

C_GRID = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
UNEQUAL = 3  # Times as many clips in one class as in another.


@dataclass(frozen=True)
class Svm(Learner):
    """A linear SVM on one vector per clip."""

    C: tuple[float, ...] = C_GRID
    upsample: bool = True
    # Adds a copy of each standardised vector with Gaussian noise this strong.
    noise: Annotated[float, Bounds("of 0 or more")] = 0.0
    exact_up_to: int = 4000  # Vectors. The exact solver's memory grows with their square.
    # Whether held-out speakers move each boundary midway between very unequal classes.
    recentre: bool = False

    @property
    def equal_priors(self) -> bool:
        return self.upsample

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        grid = sorted(self.C)
        scores = _scores(self._fit_grid(train, grid, context), x_val)
        return {(("C", c),): of_c for c, of_c in zip(grid, scores, strict=True)}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        return self._fit_grid(train, [float(dict(params)["C"])], context)

    def load(self, state: State) -> Predictor:
        return linear_predictor(_scores, state)

    def _fit_grid(self, train: Examples, grid: Sequence[float], context: Context) -> State:
        """Return a state whose `normals` and `biases` have an entry for each C."""
        upsampled = self.upsample and train.classes
        weights = train.sample_weight
        if upsampled:
            weights = weights * upsampling_factors(train.y, train.weights)
        scaler = Scaler.fit(train.x, weights)
        # Whole repeats leave the classes up to half apart, which must not tilt the probabilities.
        priors = balanced_weights(train.y, train.weights) * weights.mean() if upsampled else weights
        sizes: np.ndarray
        if train.classes:
            sizes, spread = np.bincount(train.y, priors, train.classes), 1.0
            y = np.unique(train.y, return_inverse=True)[1]
        else:
            sizes, spread = np.empty(0), train.y.std() or 1.0
            y = (train.y - train.y.mean()) / spread
        copies = 2 if self.noise else 1
        y, weights, present = np.tile(y, copies), np.tile(weights, copies), np.count_nonzero(sizes)
        problem = Problem(train.x, scaler, y, weights, int(present), self.noise, context.seed)

        # By the refit's size, since a C that suits one solver need not suit the other.
        solve = self._solver(copies * max(len(train), context.refit_size), context)
        if present == 1:
            normals, biases = np.zeros((len(grid), 0, train.x.width)), np.zeros((len(grid), 0))
        elif train.classes:
            normals, margins = solve(problem, grid, context.progress)
            normals, biases = _as_log_odds(problem, normals, margins, np.tile(priors, copies))
            biases -= self._class_bias(train, grid, context)
        else:
            normals, margins = solve(problem, grid, context.progress)
            errors = np.tile(train.y, copies) - margins * spread
            normals, biases = normals * spread, np.average(errors, axis=2, weights=weights)
        return {
            "mean": scaler.mean,
            "gain": scaler.gain,
            "normals": normals.astype(np.float32),
            "biases": biases,
            "sizes": sizes,
        }

    def _class_bias(
        self, train: Examples, grid: Sequence[float], context: Context
    ) -> np.ndarray | float:
        """Return each machine's log odds midway between held-out clips of its two classes.

        A class with fewer clips than features is fitted clip by clip. Those flatter it in the
        logistic fit, and its new clips then go to the common classes.
        """
        present, counts = np.unique(train.y, return_counts=True)
        if not self.upsample or counts.min() > min(train.x.width, counts.max() / UNEQUAL):
            return 0.0
        if not self.recentre:
            context.notes.append(
                "With classes this unequal, an SVM leans to the common ones. Its setting "
                "recentre=true departs from the published recipe to undo that."
            )
            return 0.0
        plain = replace(self, recentre=False)
        inner = replace(context.stage(0), refit_size=max(len(train), context.refit_size), notes=[])

        def log_odds(rest: Examples, held: FeatureBatch) -> np.ndarray:
            return _outputs(plain._fit_grid(rest, grid, inner), held)

        means = held_out_class_means(train, log_odds, train.sample_weight, context.seed)
        if means is None:
            return 0.0
        first, second = np.triu_indices(len(present), 1)
        machines = np.arange(len(first))
        return (means[:, first, machines] + means[:, second, machines]) / 2

    def _solver(self, vectors: int, context: Context) -> Callable[..., Solution]:
        if vectors <= self.exact_up_to:
            return solve_exactly
        context.notes.append(
            f"With more than {self.exact_up_to:,} training vectors, {PASSES} passes of "
            "coordinate descent on the primal weights stood in for the exact SVM solver."
        )
        return solve_by_descent


def _as_log_odds(
    problem: Problem, normals: np.ndarray, margins: np.ndarray, priors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fold each pair's logistic fit, on its own training clips, into its normal and bias."""
    slopes, biases = np.empty((2, *normals.shape[:2]))
    for machine, (first, second) in enumerate(problem.pairs):
        own = (problem.y == first) | (problem.y == second)
        is_first, weights = problem.y[own] == first, priors[own]
        for c, of_c in enumerate(margins[:, machine]):
            slopes[c, machine], biases[c, machine] = fit_platt(of_c[own], is_first, weights)
    return normals * slopes[..., None].astype(np.float32), biases


def _outputs(state: State, x: FeatureBatch) -> np.ndarray:
    """Return the machines' log odds or ratings, (C, clips, machines)."""
    scaler = Scaler(state["mean"], state["gain"])
    fits, machines, width = state["normals"].shape
    # In float64, so that a clip's score does not depend on how BLAS tiles its batch.
    normals = state["normals"].reshape(-1, width).T.astype(np.float64, copy=False)
    outputs = np.vstack([scaler(x.take(clips).matrix()) @ normals for clips in blocks(x, 2**20)])
    return (outputs.reshape(len(x), fits, machines) + state["biases"]).swapaxes(0, 1)


def _scores(state: State, x: FeatureBatch) -> np.ndarray:
    """Return (C, clips, columns)."""
    outputs, sizes = _outputs(state, x), state["sizes"]
    fits, _, machines = outputs.shape
    if not len(sizes):
        return outputs
    logits = outputs.reshape(fits * len(x), machines)
    scores = couple(logits, sizes[sizes > 0]) if machines else np.ones((len(logits), 1))
    return with_absent_classes(scores, sizes > 0).reshape(fits, len(x), -1)
