"""The area under the ROC curve."""

import numpy as np

from paravox.metrics.intervals import Jackknife


def auc(
    positive: np.ndarray, scores: np.ndarray, folds: np.ndarray, groups: np.ndarray
) -> Jackknife:
    """Return the share of (positive, negative) pairs in the right order; NaN without pairs.

    Only clips of one fold are paired, since different fits score on different scales.
    """
    names, group = np.unique(groups, return_inverse=True)
    fold = np.unique(folds, return_inverse=True)[1]
    in_fold = _pairs(positive, scores, fold)
    in_group = _pairs(positive, scores, fold * len(names) + group)
    # Each pair is counted at both of its clips. A group that leaves takes its own pairs only once.
    total = in_fold.sum(axis=1) / 2
    leaving = [np.bincount(group, counts) for counts in in_fold - in_group / 2]
    with np.errstate(invalid="ignore", divide="ignore"):
        left_out = (total[0] - leaving[0]) / (total[1] - leaving[1])
        return Jackknife(float(total[0] / total[1]), left_out)


def _pairs(positive: np.ndarray, scores: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Return (2, clips): a clip's well-ordered pairs within its block, ties as half, and all."""
    counts = np.zeros((2, len(scores)))
    order = np.argsort(blocks, kind="stable")
    for block in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        for side, sign in ((True, 1), (False, -1)):
            own = block[positive[block] == side]
            rivals = np.sort(sign * scores[block[positive[block] != side]])
            below = np.searchsorted(rivals, sign * scores[own], "left")
            up_to = np.searchsorted(rivals, sign * scores[own], "right")
            counts[0, own], counts[1, own] = (below + up_to) / 2, len(rivals)
    return counts
