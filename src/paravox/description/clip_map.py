"""The clips on a plane, placed by their measures alone."""

from dataclasses import dataclass

import numpy as np

from paravox.description.contrasts import ranked


@dataclass(frozen=True, eq=False)
class ClipMap:
    places: np.ndarray  # (clips, 2): the first two principal components.
    shown: np.ndarray  # Each one's share of the variance.


def clip_map(values: np.ndarray) -> ClipMap | None:
    """Map the measures' ranks, so that no unit and no outlier decides. None under two measures.

    No label has a say in it, so it cannot pull apart classes that are alike.
    """
    defined = np.isfinite(values)
    counts = np.maximum(defined.sum(axis=0), 1)
    centred = np.where(defined, (ranked(values) - 0.5) / counts - 0.5, 0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    if len(variances) < 2 or variances[-2] < 1e-9:
        return None
    largest = [-1, -2]
    axes = axes[:, largest]
    axes *= np.sign(axes[abs(axes).argmax(axis=0), [0, 1]])  # The same way up on every machine.
    return ClipMap(centred @ axes, variances[largest] / variances.sum())
