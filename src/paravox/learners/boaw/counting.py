"""Counting the words that are nearest to a clip's frames. A SIMD lane is a frame."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from paravox.simd import LANES, Lanes, Strip, buffer, count_groups, helper, kernel, lanes, where

# Their products with all words stay in the processor's cache; a power of two would collide there.
_FRAMES_AT_ONCE = 15 * LANES


def count_words(
    clips: Iterable[np.ndarray], words: np.ndarray, sizes: Sequence[int], nearest: int
) -> Iterator[list[np.ndarray]]:
    """Yield for each clip and size how often each of the first `size` words is among the nearest.

    `sizes` rise. Words that are exactly as near as the last one to count, count too.
    """
    # x·w − |w|²/2 rises as a frame x nears a word w. A last feature of 1 brings in the second term.
    extended = np.column_stack([words, -np.square(words).sum(axis=1) / 2]).astype(np.float32)
    highest, counts = buffer(min(nearest, len(words))), buffer(len(sizes), len(words))
    ends = np.array(sizes)
    for frames in clips:
        # NaN compares false, so the lanes beyond the last frame count for nothing.
        padded = np.full((count_groups(len(frames)) * LANES, extended.shape[1]), np.nan, np.float32)
        padded[: len(frames), :-1], padded[:, -1] = frames, 1
        counts[:] = 0
        for start in range(0, len(padded), _FRAMES_AT_ONCE):
            _count(extended @ padded[start : start + _FRAMES_AT_ONCE].T, ends, highest, counts)
        totals = counts @ np.ones(LANES, np.float32)
        yield [total[:size] for total, size in zip(totals, sizes, strict=True)]


@kernel
def _count(table: np.ndarray, sizes: np.ndarray, highest: np.ndarray, counts: np.ndarray) -> None:
    """`table` is (words, frames), higher for nearer."""
    best = lanes(highest)
    for first_frame in range(0, table.shape[1], LANES):
        nearness, seen = lanes(table, first_frame), 0
        for rank in range(len(best)):
            best[rank] = -np.inf
        for codebook in range(len(sizes)):
            _merge(best, nearness, seen, sizes[codebook])
            seen, last, count = sizes[codebook], best[len(best) - 1], lanes(counts[codebook])
            for word in range(seen):
                count[word] += where(nearness[word] >= last, 1, 0)


@helper
def _merge(best: Strip, values: Strip, start: int, stop: int) -> None:
    """Keep the highest values in `best`, falling. Four sink through it together, for speed."""
    for i in range(start, stop, 4):
        a, b = _before(stop, values, i), _before(stop, values, i + 1)
        c, d = _before(stop, values, i + 2), _before(stop, values, i + 3)
        for rank in range(len(best)):
            held = best[rank]
            held, a = max(held, a), min(held, a)
            held, b = max(held, b), min(held, b)
            held, c = max(held, c), min(held, c)
            best[rank], d = max(held, d), min(held, d)


@helper
def _before(stop: int, values: Strip, i: int) -> Lanes:
    return values[i] if i < stop else -np.inf
