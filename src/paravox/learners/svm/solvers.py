"""Finding the SVM's normals: exactly for few clips, and by coordinate descent for many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.scaling import Scaler
from paravox.runtime import Part
from paravox.simd import LANES, helper, kernel, lanes

EPSILON = 0.1  # The errors that cost a rating nothing, in standard deviations of the ratings.
BLOCK = 128
PASSES = 12
AVERAGED_PASSES = 4
_BIAS_REACH = 10
_STRIDE = 4 * LANES  # Four sums at once keep the processor's adders busy.

# The normals, (C, machines, width), and the training margins, (C, machines, clips). A machine's
# margin is positive for the first class of its pair. Biases are left to the caller.
Solution = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Problem:
    """Vectors are made on demand, so a fit on a large corpus holds no copy of its features."""

    x: FeatureBatch
    scaler: Scaler
    y: np.ndarray  # Class numbers from 0 without gaps, or standardised ratings.
    weights: np.ndarray
    classes: int
    noise: float  # With noise, `y` and `weights` run on over a noisy copy of every clip.
    seed: int

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def pairs(self) -> np.ndarray:
        """The two classes that each machine tells apart: (0, 1), (0, 2), ..., (1, 2), ..."""
        return np.column_stack(np.triu_indices(self.classes, 1))

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        clips = len(self.x)
        vectors = self.scaler(self.x.take(rows % clips).matrix())
        for place in np.flatnonzero(rows >= clips):
            rng = np.random.default_rng([self.seed, rows[place]])
            vectors[place] += self.noise * rng.standard_normal(self.x.width, np.float32)
        return vectors

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(rows), BLOCK):
            yield rows[start : start + BLOCK], self.vectors(rows[start : start + BLOCK])


def solve_exactly(problem: Problem, grid: Sequence[float], progress: Part) -> Solution:
    """Run libsvm, on one Gram matrix that serves every C."""
    import sklearn  # Predicting needs no scikit-learn.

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
    from sklearn.svm import SVC, SVR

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


def solve_by_descent(problem: Problem, grid: Sequence[float], progress: Part) -> Solution:
    """Solve approximately, in time and memory linear in the number of clips.

    Coordinate descent (Hsieh et al. 2008) keeps the normals themselves and visits one vector at a
    time. Classes and ratings share one dual: minimise ½‖Σ βᵢxᵢ‖² − Σ tᵢβᵢ + ε Σ |βᵢ| within a box,
    where a class's target t is ±1 and ε is 0.

    As in libsvm the bias is free, which adds the constraint Σ βᵢ = 0. The method of multipliers
    meets it: a pass is penalised only for moving the bias from where the pass before left it.
    """
    machines, targets = _memberships(problem)
    width, count = problem.x.width, machines.max() + 1
    padded = np.zeros((BLOCK, -(-width // _STRIDE) * _STRIDE), np.float32)
    normals = np.zeros((len(grid), count, padded.shape[1]), np.float32)
    biases = np.zeros((len(grid), count))
    # How far a dual moves the bias. A small C keeps the duals small, and the bias must reach ±1.
    machine_weight = problem.weights.sum() * machines.shape[1] / count
    leverage = np.maximum(_BIAS_REACH / (machine_weight * np.array(grid)), 1)
    duals = np.zeros((len(problem), len(grid), machines.shape[1]))
    limits, sums = np.outer(problem.weights, grid), np.empty(LANES, np.float32)
    epsilon = 0.0 if problem.classes else EPSILON
    fit, rng = _Machines(duals, normals, biases, leverage), np.random.default_rng(problem.seed)
    # With a large C the normals keep jittering round the optimum; their mean lies much nearer.
    total, terms = np.zeros_like(normals), 0
    for done in range(PASSES):
        for block, (rows, vectors) in enumerate(problem.blocks(rng.permutation(len(problem)))):
            progress.reach(done / PASSES)
            padded[: len(rows), :width] = vectors
            _descend(padded, rows, machines, targets, limits, epsilon, fit, sums)
            if done >= PASSES - AVERAGED_PASSES and block % 4 == 0:
                total, terms = total + normals, terms + 1
        for c, of_c in enumerate(biases):
            of_c += leverage[c] * np.bincount(machines.ravel(), duals[:, c].ravel())
    mean = total[..., :width] / terms
    flat = mean.reshape(-1, width)
    margins = [flat @ vectors.T for _, vectors in problem.blocks(np.arange(len(problem)))]
    return mean, np.hstack(margins, dtype=np.float64).reshape(len(grid), count, -1)


class _Machines(NamedTuple):
    duals: np.ndarray  # (clips, C, machines that a clip trains)
    normals: np.ndarray
    biases: np.ndarray
    leverage: np.ndarray


def _memberships(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Return the machines that each clip trains, and its target in each."""
    if not problem.classes:
        return np.zeros((len(problem), 1), np.int64), problem.y[:, None].copy()
    places = [np.nonzero(problem.pairs == own) for own in range(problem.classes)]
    machines, sides = np.array(places).transpose(1, 0, 2)
    return machines[problem.y], 1.0 - 2.0 * sides[problem.y]


@kernel
def _descend(
    vectors: np.ndarray,
    rows: np.ndarray,
    machines: np.ndarray,
    targets: np.ndarray,
    limits: np.ndarray,
    epsilon: float,
    fit: _Machines,
    sums: np.ndarray,
) -> None:
    duals, normals, biases, leverage = fit
    for place, row in enumerate(rows):
        vector = vectors[place]
        squared_length = _dot(vector, vector, sums)
        for c, limit in enumerate(limits[row]):
            curvature = squared_length + leverage[c]
            for slot, machine in enumerate(machines[row]):
                normal, target, old = normals[c, machine], targets[row, slot], duals[row, c, slot]
                free = old + (target - _dot(normal, vector, sums) - biases[c, machine]) / curvature
                new = math.copysign(min(max(abs(free) - epsilon / curvature, 0.0), limit), free)
                if not epsilon and new * target < 0:
                    new = 0.0  # Beyond the margin, a clip of a class costs nothing.
                if new != old:
                    biases[c, machine] += leverage[c] * (new - old)
                    duals[row, c, slot], w, x = new, lanes(normal), lanes(vector)
                    for i in range(0, len(vector), LANES):
                        w[i] += (new - old) * x[i]


@helper
def _dot(first: np.ndarray, second: np.ndarray, sums: np.ndarray) -> float:
    x, y = lanes(first), lanes(second)
    a = b = c = d = 0.0
    for i in range(0, len(first), _STRIDE):
        a += x[i] * y[i]
        b += x[i + LANES] * y[i + LANES]
        c += x[i + 2 * LANES] * y[i + 2 * LANES]
        d += x[i + 3 * LANES] * y[i + 3 * LANES]
    lanes(sums)[0] = (a + b) + (c + d)
    return sums.sum()
