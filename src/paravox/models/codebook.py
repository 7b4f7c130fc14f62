"""Drawing audio words from frames, and counting the words nearest to a clip's frames."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

_PROPOSALS = 64
_FRAMES_AT_ONCE = 256


def draw_uniform(frames: np.ndarray, size: int, chance: np.random.Generator) -> np.ndarray:
    return frames[np.resize(chance.permutation(len(frames)), size)]


def draw_spread(frames: np.ndarray, size: int, chance: np.random.Generator) -> np.ndarray:
    """Draw each word with odds equal to its squared distance from the nearest word so far.

    That is the start of k-means++. The distances are only brought up to date after a batch of
    proposals; accepting each with the share of its distance that is left keeps the odds exact.
    """
    frames = np.ascontiguousarray(frames)
    norms = np.square(frames).sum(axis=1)
    distances = np.full(len(frames), np.inf)
    words, fresh = [], [chance.integers(len(frames))]
    while True:
        words += fresh
        nearest = (norms[fresh, None] - 2 * frames[fresh] @ frames.T).min(axis=0) + norms
        distances = np.minimum(distances, np.maximum(nearest, 0))
        distances[fresh] = 0
        if len(words) >= size or not distances.any():
            return frames[np.resize(words, size)]
        fresh = []
        for frame in chance.choice(len(frames), _PROPOSALS, p=distances / distances.sum()):
            left = np.square(frames[fresh] - frames[frame]).sum(axis=1).min(initial=np.inf)
            if chance.random() * distances[frame] < left:
                fresh.append(frame)


def count_words(
    clips: Iterable[np.ndarray], words: np.ndarray, sizes: Sequence[int], nearest: int
) -> Iterator[list[np.ndarray]]:
    """Yield for each clip and size how often each of the first `size` words is among the nearest.

    Words that are exactly as near as the last one to count, count too.
    """
    half_norms = np.square(words).sum(axis=1) / 2
    for frames in clips:
        counts = [np.zeros(size, np.int64) for size in sizes]
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            # Half the squared distance, less a part that is the same for all words.
            distances = half_norms - frames[start : start + _FRAMES_AT_ONCE] @ words.T
            for count in counts:
                own, last = distances[:, : len(count)], min(nearest, len(count)) - 1
                count += (own <= np.partition(own, last)[:, last, None]).sum(axis=0)
        yield counts
