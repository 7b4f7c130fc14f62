"""Applying functionals, chosen by name, to the rows of a table of contours."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from paravox.features.acoustic.functionals import course, distribution, peaks
from paravox.features.acoustic.simd import LANES, buffer, helper, kernel, lanes

# The functionals of a family are computed together, and lie side by side in the kernel's output.
_FAMILIES = [
    names.split()
    for names in (
        "amean range",
        distribution.MEANS,
        distribution.MOMENTS,
        course.TIMES,
        course.SEGMENTS,
        course.PREDICTION,
        course.TRENDS,
        peaks.PEAKS,
        peaks.SLOPES,
        distribution.PERCENTILES,
    )
]
_NAMES = [name for family in _FAMILIES for name in family]
(
    _OUTLINE,
    _MEANS,
    _MOMENTS,
    _TIMES,
    _SEGMENTS,
    _PREDICTION,
    _TRENDS,
    _PEAKS,
    _SLOPES,
    _PERCENTILES,
) = accumulate(map(len, _FAMILIES[:-1]), initial=0)


class Summary:
    """Some functionals of some rows.

    With `drop_zeros` each contour first loses its zeros, and what is left is joined up. Trends are
    given per `frames_per_unit` frames.
    """

    def __init__(
        self,
        rows: Sequence[int],
        functionals: Sequence[str],
        *,
        drop_zeros: bool = False,
        frames_per_unit: float = 1,
    ) -> None:
        self._rows = np.array(rows)
        self._settings = (drop_zeros, float(frames_per_unit))
        self._wanted = np.array(
            [not set(family).isdisjoint(functionals) for family in _FAMILIES for _ in family]
        )
        self._shape = (len(_NAMES), len(rows) + LANES)
        picked = np.array([_NAMES.index(name) for name in functionals])
        self._order = (picked * self._shape[1] + np.arange(len(rows))[:, None]).ravel()

    def __call__(self, table: np.ndarray, frames: int) -> np.ndarray:
        """Return each row's functionals in turn, over its first `frames` values, or one."""
        frames = max(frames, 1)
        work = buffer(3, max(frames, 2 * course.PREDICTION_TERMS))
        out = np.empty(self._shape, np.float32)
        _summarise(table, self._rows, frames, self._wanted, *self._settings, work, out)
        return out.take(self._order)


@kernel
def _summarise(
    table: np.ndarray,
    rows: np.ndarray,
    frames: int,
    wanted: np.ndarray,
    drop_zeros: bool,
    frames_per_unit: float,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    # Contours that lose their zeros differ in length, so each of them has the lanes to itself.
    for first in range(0, len(rows), 1 if drop_zeros else LANES):
        if drop_zeros:
            length = _gather_nonzero(table[rows[first], :frames], work[0])
        else:
            length = _gather(table, rows[first : first + LANES], work[0, :frames])
        if length == 0:
            out[:, first] = 0
            continue

        x, marks = lanes(work[0, :length]), lanes(work[1, :length])
        whole = distribution.outline(x)
        basics = lanes(out[_OUTLINE:], first)
        basics[0], basics[1] = whole.mean, whole.range
        if wanted[_MEANS]:
            distribution.means(x, lanes(out[_MEANS:], first))
        if wanted[_MOMENTS]:
            distribution.moments(x, whole, lanes(out[_MOMENTS:], first))
        if wanted[_TIMES]:
            course.times(x, whole, lanes(out[_TIMES:], first))
        if wanted[_SEGMENTS]:
            course.segments(x, whole, lanes(out[_SEGMENTS:], first))
        if wanted[_PREDICTION]:
            course.prediction(x, work[2], lanes(out[_PREDICTION:], first))
        if wanted[_TRENDS]:
            course.trends(x, whole, frames_per_unit, lanes(out[_TRENDS:], first))
        if wanted[_PEAKS] or wanted[_SLOPES]:
            peaks.mark(x, whole, marks)
            peaks.peaks(x, whole, marks, lanes(out[_PEAKS:], first))
            peaks.slopes(x, marks, lanes(work[2, :length]), lanes(out[_SLOPES:], first))
        if wanted[_PERCENTILES]:  # Last, because it sorts.
            distribution.percentiles(x, lanes(out[_PERCENTILES:], first))


@helper
def _gather(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> int:
    """Copy a row into each lane. Lanes that are left over repeat the last."""
    for lane in range(LANES):
        contour = table[rows[min(lane, len(rows) - 1)]]
        for t in range(len(out)):
            out[t, lane] = contour[t]
    return len(out)


@helper
def _gather_nonzero(contour: np.ndarray, out: np.ndarray) -> int:
    length = 0
    for t in range(len(contour)):
        lanes(out)[length] = contour[t]
        length += contour[t] != 0
    return length
