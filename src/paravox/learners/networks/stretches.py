"""Cutting clips. A stretch is another span over the same values, so nothing is copied."""

import numpy as np

from paravox.features.batch import FeatureBatch


def beginnings(x: FeatureBatch, most: int) -> FeatureBatch:
    """Return at most the first `most` rows of each clip."""
    starts = x.spans[:, 0]
    return FeatureBatch(x.values, np.column_stack([starts, starts + np.minimum(x.lengths, most)]))


def parts(x: FeatureBatch, most: int) -> tuple[FeatureBatch, np.ndarray]:
    """Split each clip into the fewest equal parts of at most `most` rows. Also return their clips.

    >>> cut, clips = parts(FeatureBatch.of([np.zeros((2, 1)), np.zeros((7, 1))]), 3)
    >>> cut.lengths, clips
    (array([2, 2, 2, 3]), array([0, 1, 1, 1]))
    """
    counts = -(-x.lengths // most)
    clip, number = _numbered(counts)
    edges = np.column_stack([number, number + 1]) * x.lengths[clip, None] // counts[clip, None]
    return FeatureBatch(x.values, x.spans[clip, :1] + edges), clip


def windows(x: FeatureBatch, size: int, hop: int) -> tuple[FeatureBatch, np.ndarray]:
    """Return all whole windows, and their clips. A clip that is too short is its only window.

    >>> cut, clips = windows(FeatureBatch.of([np.zeros((2, 1)), np.zeros((6, 1))]), 3, 2)
    >>> cut.spans.tolist(), clips
    ([[0, 2], [2, 5], [4, 7]], array([0, 1, 1]))
    """
    clip, number = _numbered(np.maximum(x.lengths - size, 0) // hop + 1)
    starts = x.spans[clip, 0] + hop * number
    ends = np.minimum(starts + size, x.spans[clip, 1])
    return FeatureBatch(x.values, np.column_stack([starts, ends])), clip


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For clips of `counts` stretches, return each stretch's clip and its number within that."""
    clip = np.repeat(np.arange(len(counts)), counts)
    return clip, np.arange(len(clip)) - (np.cumsum(counts) - counts)[clip]
