"""Solving the SVM for many clips, in time and memory linear in their number.

Coordinate descent (Hsieh et al. 2008) keeps the normals themselves and visits one vector at a
time. Classes and ratings share one dual: minimise ½‖Σ βᵢxᵢ‖² − Σ tᵢβᵢ + ε Σ |βᵢ| within a box,
where a class's target t is ±1 and ε is 0.
"""

from collections.abc import Sequence

import numba
import numpy as np

from paravox.models.svm.problem import EPSILON, Problem
from paravox.runtime import Part

PASSES = 12


def solve(problem: Problem, grid: Sequence[float], progress: Part) -> tuple[np.ndarray, np.ndarray]:
    """Return the same as `exact.solve`, approximately."""
    machines, targets = _memberships(problem)
    width, count = problem.x.width, machines.max() + 1
    # The bias is the weight of one more feature, which is 1 throughout.
    normals = np.zeros((len(grid), count, width), np.float32)
    biases = np.zeros((len(grid), count))
    duals = np.zeros((len(problem), len(grid), machines.shape[1]))
    limits = np.outer(problem.weights, grid)
    epsilon = 0.0 if problem.classes else EPSILON
    chance = np.random.default_rng(problem.seed)
    # With a large C the normals keep jittering round the optimum; their mean lies much nearer.
    mean, steps = np.zeros_like(normals), 0
    for done in range(PASSES):
        for block, (rows, vectors) in enumerate(problem.blocks(chance.permutation(len(problem)))):
            progress.reach(done / PASSES)
            _descend(vectors, rows, machines, targets, limits, epsilon, duals, normals, biases)
            if done >= PASSES * 2 // 3 and block % 4 == 0:
                mean += normals
                steps += 1
    mean /= steps
    flat = mean.reshape(-1, width)
    margins = [flat @ vectors.T for _, vectors in problem.blocks(np.arange(len(problem)))]
    return mean, np.hstack(margins).reshape(len(grid), count, -1)


def _memberships(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Return the machines that each clip trains, and its target in each."""
    if not problem.classes:
        return np.zeros((len(problem), 1), np.int64), problem.y[:, None].copy()
    places = [np.nonzero(problem.pairs == own) for own in range(problem.classes)]
    machines, sides = np.array(places).transpose(1, 0, 2)
    return machines[problem.y], 1.0 - 2.0 * sides[problem.y]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _descend(
    vectors: np.ndarray,
    rows: np.ndarray,
    machines: np.ndarray,
    targets: np.ndarray,
    limits: np.ndarray,
    epsilon: float,
    duals: np.ndarray,
    normals: np.ndarray,
    biases: np.ndarray,
) -> None:
    for place, row in enumerate(rows):
        vector = vectors[place]
        curvature = _dot(vector, vector) + 1.0
        for c, limit in enumerate(limits[row]):
            for slot, machine in enumerate(machines[row]):
                normal, target, old = normals[c, machine], targets[row, slot], duals[row, c, slot]
                free = old + (target - _dot(normal, vector) - biases[c, machine]) / curvature
                new = np.sign(free) * min(max(abs(free) - epsilon / curvature, 0.0), limit)
                if not epsilon and new * target < 0:
                    new = 0.0  # Beyond the margin, a clip of a class costs nothing.
                if new != old:
                    step = np.float32(new - old)
                    for i in range(len(vector)):
                        normal[i] += step * vector[i]
                    biases[c, machine] += step
                    duals[row, c, slot] = new


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
