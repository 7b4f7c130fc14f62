"""Ridge regression, with each speaker's outputs as if the fit had left that speaker out."""

from collections.abc import Iterator, Sequence

import numpy as np

# Leaving clips out together costs the cube of their number, so a speaker with more goes in parts.
MOST_LEFT_OUT = 1000


def ridge(
    vectors: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    speakers: np.ndarray,
    grid: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients, (grid, width, targets), and left-out outputs, (grid, clips, targets).

    Vectors and targets are centred under `weights`. An output is a vector times the coefficients
    of a fit on the other speakers. Each shrinkage in `grid` is relative to a vector's mean squared
    length. The system is solved over clips or over columns, whichever are fewer.
    """
    from scipy.linalg.lapack import dtrtri  # Predicting needs no SciPy.

    roots = np.sqrt(weights)[:, None]
    vectors, rooted = vectors * roots.astype(np.float32), targets * roots
    over_clips = len(vectors) <= vectors.shape[1]
    products = (vectors @ vectors.T if over_clips else vectors.T @ vectors).astype(np.float64)
    diagonal = products.diagonal().copy()
    squared_length = diagonal.sum() / len(vectors) or 1.0
    groups = list(_groups(speakers))

    solutions, outputs = [], np.empty((len(grid), *targets.shape))
    for shrinkage, output in zip(grid, outputs, strict=True):
        penalty = shrinkage * squared_length
        np.fill_diagonal(products, diagonal + penalty)
        whiten = dtrtri(np.linalg.cholesky(products).T)[0]  # whiten @ whiten.T is the inverse.
        basis = whiten if over_clips else vectors @ whiten.astype(np.float32)
        projection = basis.T @ rooted.astype(basis.dtype)
        solutions.append(whiten @ projection)
        residuals = penalty * solutions[-1] if over_clips else rooted - basis @ projection

        for rows in groups:
            # The speaker's block of the identity minus the hat matrix, intercept included.
            block = (basis[rows] @ basis[rows].T).astype(np.float64)
            block = penalty * block if over_clips else np.eye(len(rows)) - block
            block -= roots[rows] * roots[rows].T / weights.sum()
            errors = np.linalg.solve(block, residuals[rows]) / roots[rows]
            intercept = -weights[rows] @ errors / weights.sum()
            output[rows] = targets[rows] - errors - intercept

    joined = np.hstack(solutions, dtype=np.float32)
    coefficients = vectors.T @ joined if over_clips else joined
    return np.stack(np.hsplit(coefficients, len(grid)), dtype=np.float64), outputs


def _groups(speakers: np.ndarray) -> Iterator[np.ndarray]:
    if len(np.unique(speakers)) < 3:
        # A corpus may name no speakers. Its clips are left out a tenth at a time.
        speakers = np.arange(len(speakers)) % 10
    order = np.argsort(speakers, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(speakers[order])) + 1):
        yield from np.array_split(rows, -(-len(rows) // MOST_LEFT_OUT))
