"""The acoustic feature sets of openSMILE: ComParE 2016, eGeMAPSv02, GeMAPSv01b, IS13 Vocalization.

Importing this package is cheap: Numba is loaded by the first call that computes something.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from paravox.features.acoustic.limits import check
from paravox.features.acoustic.names import LEVELS, columns, kind
from paravox.features.acoustic.timing import row_times, shortest_s
from paravox.features.base import Feature

__all__ = ["LEVELS", "check", "columns", "compute", "kind", "row_times", "shortest_s", "stream"]


def compute(signal: np.ndarray, rate: int, features: Sequence[Feature]) -> list[np.ndarray]:
    """Return a float32 (rows, columns) array for each feature. Their common work is done once.

    `signal` is mono; samples beyond ±1 are clipped. Raises InputError as `check` does, and for
    samples that are not finite.
    """
    pieces = zip(*stream([signal], rate, features), strict=True)
    return [np.concatenate(rows) if len(rows) > 1 else rows[0] for rows in pieces]


def stream(
    blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
) -> Iterator[list[np.ndarray]]:
    """Yield the next rows of each feature, perhaps none, as the blocks of a signal arrive.

    Joined up they are those of `compute`, bit for bit, however the signal is cut into blocks.
    Frames and deltas take constant memory. Functionals and the rows of `voc` come at the end.
    """
    check(0, rate, features, complete=False)
    from paravox.features.acoustic import engine

    return engine.stream(blocks, rate, features) if features else iter(())
