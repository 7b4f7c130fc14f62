"""Drawing audio words from frames."""

import numpy as np

_PROPOSALS = 64


def draw_uniform(frames: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return frames[np.resize(rng.permutation(len(frames)), size)]


def draw_spread(frames: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw each word with odds equal to its squared distance from the nearest word so far.

    That is the start of k-means++. The distances are only brought up to date after a batch of
    proposals; accepting each with the share of its distance that is left keeps the odds exact.
    """
    frames = np.ascontiguousarray(frames)
    norms = np.square(frames).sum(axis=1)
    distances = np.full(len(frames), np.inf)
    words, fresh = [], [rng.integers(len(frames))]
    while True:
        words += fresh
        nearest = (norms[fresh, None] - 2 * frames[fresh] @ frames.T).min(axis=0) + norms
        distances = np.minimum(distances, np.maximum(nearest, 0))
        distances[fresh] = 0
        if len(words) >= size or not distances.any():
            return frames[np.resize(words, size)]
        fresh = []
        for frame in rng.choice(len(frames), _PROPOSALS, p=distances / distances.sum()):
            left = np.square(frames[fresh] - frames[frame]).sum(axis=1).min(initial=np.inf)
            if rng.random() * distances[frame] < left:
                fresh.append(frame)
