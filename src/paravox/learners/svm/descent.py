"""Solving the SVM for many clips, in time and memory linear in their number.

Coordinate descent (Hsieh et al. 2008) keeps the normals themselves and visits one vector at a
time. Classes and ratings share one dual: minimise ½‖Σ βᵢxᵢ‖² − Σ tᵢβᵢ + ε Σ |βᵢ| within a box,
where a class's target t is ±1 and ε is 0.
"""

import math
from collections.abc import Sequence

import numpy as np

from paravox.learners.svm.problem import BLOCK, EPSILON, Problem
from paravox.runtime import Part
from paravox.simd import LANES, helper, kernel, lanes

PASSES = 12
AVERAGED_PASSES = 4
_STRIDE = 4 * LANES  # Four sums at once keep the processor's adders busy.


def solve(problem: Problem, grid: Sequence[float], progress: Part) -> tuple[np.ndarray, np.ndarray]:
    """Return the same as `exact.solve`, approximately."""
    machines, targets = _memberships(problem)
    width, count = problem.x.width, machines.max() + 1
    # The bias is the weight of one more feature, which is 1 throughout. Zeros fill the last lanes.
    padded = np.zeros((BLOCK, (width // _STRIDE + 1) * _STRIDE), np.float32)
    padded[:, width] = 1
    normals = np.zeros((len(grid), count, padded.shape[1]), np.float32)
    duals = np.zeros((len(problem), len(grid), machines.shape[1]))
    limits, sums = np.outer(problem.weights, grid), np.empty(LANES, np.float32)
    epsilon = 0.0 if problem.classes else EPSILON
    rng = np.random.default_rng(problem.seed)
    # With a large C the normals keep jittering round the optimum; their mean lies much nearer.
    total, terms = np.zeros_like(normals), 0
    for done in range(PASSES):
        for block, (rows, vectors) in enumerate(problem.blocks(rng.permutation(len(problem)))):
            progress.reach(done / PASSES)
            padded[: len(rows), :width] = vectors
            _descend(padded, rows, machines, targets, limits, epsilon, duals, normals, sums)
            if done >= PASSES - AVERAGED_PASSES and block % 4 == 0:
                total, terms = total + normals, terms + 1
    mean = total[..., :width] / terms
    flat = mean.reshape(-1, width)
    margins = [flat @ vectors.T for _, vectors in problem.blocks(np.arange(len(problem)))]
    return mean, np.hstack(margins, dtype=np.float64).reshape(len(grid), count, -1)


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
    duals: np.ndarray,
    normals: np.ndarray,
    sums: np.ndarray,
) -> None:
    for place, row in enumerate(rows):
        vector = vectors[place]
        curvature = _dot(vector, vector, sums)
        for c, limit in enumerate(limits[row]):
            for slot, machine in enumerate(machines[row]):
                normal, target, old = normals[c, machine], targets[row, slot], duals[row, c, slot]
                free = old + (target - _dot(normal, vector, sums)) / curvature
                new = math.copysign(min(max(abs(free) - epsilon / curvature, 0.0), limit), free)
                if not epsilon and new * target < 0:
                    new = 0.0  # Beyond the margin, a clip of a class costs nothing.
                if new != old:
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
