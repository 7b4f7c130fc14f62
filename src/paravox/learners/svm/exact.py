"""Solving the SVM with libsvm, on one Gram matrix that serves every C."""

from collections.abc import Sequence

import numpy as np
import sklearn
from sklearn.svm import SVC, SVR

from paravox.learners.svm.problem import EPSILON, Problem
from paravox.runtime import Part


def solve(problem: Problem, grid: Sequence[float], progress: Part) -> tuple[np.ndarray, np.ndarray]:
    """Return the normals, (C, machines, width), and training margins, (C, machines, clips).

    A machine's margin is positive for the first class of its pair. Biases are left to the caller.
    """
    vectors = problem.vectors(np.arange(len(problem)))
    gram = (vectors @ vectors.T).astype(np.float64)
    coefficients = []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for done, c in enumerate(grid):
            progress.reach(done / len(grid))
            coefficients.append(_dual_coefficients(problem, gram, c))
    duals = np.concatenate(coefficients)
    normals = duals.astype(np.float32) @ vectors
    return (
        normals.reshape(len(grid), -1, problem.x.width),
        (duals @ gram).reshape(len(grid), -1, len(problem)),
    )


def _dual_coefficients(problem: Problem, gram: np.ndarray, c: float) -> np.ndarray:
    """Return (machines, clips): how much of each vector goes into each normal."""
    # A small C keeps all margins small, and the usual tolerance would swallow them.
    settings = {"kernel": "precomputed", "C": c, "tol": min(1e-3, 10 * c), "cache_size": 100}
    if not problem.classes:
        solver = SVR(epsilon=EPSILON, **settings).fit(gram, problem.y, problem.weights)
        duals = np.zeros((1, len(problem)))
        duals[:, solver.support_] = solver.dual_coef_
        return duals
    solver = SVC(random_state=0, **settings).fit(gram, problem.y, problem.weights)
    # A support vector has a row for each other class; scikit-learn negates the two-class case.
    by_rival = np.zeros((problem.classes - 1, len(problem)))
    by_rival[:, solver.support_] = solver.dual_coef_ * (-1 if problem.classes == 2 else 1)
    first, second = problem.pairs.T
    in_first, in_second = problem.y == first[:, None], problem.y == second[:, None]
    return by_rival[second - 1] * in_first + by_rival[first] * in_second
