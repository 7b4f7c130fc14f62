"""Evening out classes of different sizes."""

import numpy as np


def upsampling_factors(y: np.ndarray) -> np.ndarray:
    """Return how often each clip counts: the largest class's size over its own class's, rounded.

    >>> upsampling_factors(np.array([0, 0, 0, 0, 0, 1, 1]))
    array([1, 1, 1, 1, 1, 3, 3])
    """
    sizes = np.bincount(y)
    return np.floor(sizes.max() / sizes[y] + 0.5).astype(np.int64)


def balanced_weights(y: np.ndarray) -> np.ndarray:
    """Return clip weights of mean 1 under which all classes present weigh the same."""
    sizes = np.bincount(y)
    return len(y) / (np.count_nonzero(sizes) * sizes[y])
