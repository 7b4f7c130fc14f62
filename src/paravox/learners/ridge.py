"""Ridge regression, with each speaker's outputs as if the fit had left that speaker out.

The system is solved over clips or over columns, whichever are fewer. Single precision is enough,
since the penalty bounds its condition.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np
from numba.extending import get_cython_function_address

from paravox.errors import InputError
from paravox.runtime import one_blas_thread

# Over clips, leaving some out costs the cube of their number, so a speaker with more goes in parts.
MOST_LEFT_OUT = 1000
# Over columns it costs a solution, so more speakers than this are left out several at a time.
MOST_GROUPS = 5


def ridge(
    vectors: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    speakers: np.ndarray,
    grid: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients, (grid, width, targets), and left-out outputs, (grid, clips, targets).

    Vectors (float32) and targets are centred under `weights`. An output is a vector times the
    coefficients of a fit on the other speakers. Each shrinkage in `grid` is relative to a vector's
    mean squared length.
    """
    speakers = np.unique(speakers, return_inverse=True)[1]
    if speakers.max() < 2:
        speakers = np.arange(len(speakers)) % MOST_GROUPS  # A corpus may name no speakers.
    solve = _over_clips if len(vectors) <= vectors.shape[1] else _over_columns
    _routine("spotrf", 5)  # This loads SciPy's BLAS, which must come before its limit.
    with one_blas_thread():
        return solve(vectors, targets, weights, speakers, np.array(grid))


def solve_in_place(matrix: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Solve a positive definite float32 system, whose `matrix` is overwritten."""
    size, solutions = len(matrix), np.array(sides.T, np.float32, order="C")
    _routine("sposv", 8)  # This loads SciPy's BLAS, which must come before its limit.
    with one_blas_thread():
        _lapack("sposv", b"L", size, len(solutions), matrix, size, solutions, size)
    return solutions.T


def _over_clips(
    vectors: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    speakers: np.ndarray,
    grid: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A speaker's errors follow from its block of the identity minus the hat matrix."""
    roots = np.sqrt(weights, dtype=np.float32)[:, None]
    products = np.triu(vectors @ vectors.T) * (roots * roots.T)
    rooted = (targets * roots).astype(np.float32)
    groups = [
        part
        for rows in _rows_of(speakers)
        for part in np.array_split(rows, -(-len(rows) // MOST_LEFT_OUT))
    ]
    duals, outputs = [], np.empty((len(grid), *targets.shape))
    for penalty, output in zip(_penalties(grid, products, len(vectors)), outputs, strict=True):
        whiten = _cholesky(products, penalty)
        _lapack("strtri", b"L", b"N", len(whiten), whiten, len(whiten))
        duals.append(whiten @ (whiten.T @ rooted))  # whiten @ whiten.T is the inverse.
        for rows in groups:
            own = whiten[rows, rows[0] :]
            block = penalty * (own @ own.T) - roots[rows] * roots[rows].T / weights.sum()
            errors = np.linalg.solve(block, penalty * duals[-1][rows]) / roots[rows]
            intercept = -weights[rows] @ errors / weights.sum()
            output[rows] = targets[rows] - errors - intercept
    coefficients = (np.hstack(duals) * roots).T @ vectors
    return coefficients.reshape(len(grid), targets.shape[1], -1).mT.astype(np.float64), outputs


def _over_columns(
    vectors: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    speakers: np.ndarray,
    grid: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The normal equations are sums over clips, so a group's share can be taken out again."""
    groups, shares = _rows_of(speakers % MOST_GROUPS), []
    for rows in groups:
        roots, rooted = np.sqrt(weights[rows], dtype=np.float32)[:, None], vectors[rows]
        rooted *= roots
        sides = np.hstack([targets[rows] * roots, roots], dtype=np.float32).T @ rooted
        shares.append((rooted.T @ rooted, sides[:-1], sides[-1]))
    scatter, moments, _ = (reduce(np.add, terms) for terms in zip(*shares, strict=True))
    penalties = _penalties(grid, scatter, len(vectors))

    def solve(matrix: np.ndarray, sides: np.ndarray) -> np.ndarray:
        solutions, width = np.array([sides] * len(grid), np.float32), len(matrix)
        for penalty, solution in zip(penalties, solutions, strict=True):
            factor = _cholesky(matrix, penalty)
            _lapack("spotrs", b"L", width, len(sides), factor, width, solution, width)
        return solutions.mT

    outputs = np.empty((len(grid), *targets.shape))
    for rows, (own_scatter, own_moments, own_sum) in zip(groups, shares, strict=True):
        # The other clips are centred on their own means.
        offset = own_sum / np.float32(weights.sum() - weights[rows].sum())
        rest = scatter - own_scatter - np.outer(offset, own_sum)
        sides = moments - own_moments - np.outer(weights[rows] @ targets[rows], offset)
        outputs[:, rows] = vectors[rows] @ solve(rest, sides)
    return solve(scatter, moments).astype(np.float64), outputs


def _rows_of(groups: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def _penalties(grid: np.ndarray, products: np.ndarray, clips: int) -> np.ndarray:
    return grid * (products.trace(dtype=np.float64) / clips or 1.0)


def _cholesky(matrix: np.ndarray, penalty: float) -> np.ndarray:
    """Factorise `matrix` with `penalty` added to its diagonal. Only the upper triangle is used."""
    factor = matrix.copy()
    factor.flat[:: len(factor) + 1] += penalty
    _lapack("spotrf", b"L", len(factor), factor, len(factor))  # LAPACK sees the transpose.
    return factor


def _lapack(name: str, *arguments: bytes | int | np.ndarray) -> None:
    """Call a routine in place. SciPy's wrappers hold the GIL, and NumPy's work in float64."""
    status = ctypes.c_int()
    pointers = [
        ctypes.byref(ctypes.c_int(a)) if isinstance(a, int) else getattr(a, "ctypes", a)
        for a in arguments
    ]
    _routine(name, len(arguments) + 1)(*pointers, ctypes.byref(status))
    if status.value:
        raise InputError("The discriminant has no stable solution. Give a larger shrinkage.")


@cache
def _routine(name: str, arguments: int) -> Callable:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)
