"""Functionals, chosen by name, of the rows of a table of contours. Here a lane is a contour."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.functionals import distribution, peaks, temporal
from paravox.simd import LANES, Strip, buffer, helper, kernel, lanes, where

# The functionals of a family are computed together, and lie side by side in the kernel's output.
_FAMILIES = [
    names.split()
    for names in (
        "amean range",
        distribution.MEANS,
        distribution.MOMENTS,
        temporal.TIMES,
        temporal.SEGMENTS,
        temporal.PREDICTION,
        temporal.TRENDS,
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


class Selection(NamedTuple):
    """Some functionals of some rows of a table."""

    rows: Sequence[int]
    functionals: Sequence[str]
    drop_zeros: bool = False  # Each contour first loses its zeros, and the rest is joined up.
    frames_per_unit: float = 1  # The unit of time of the trends.


class _Plan(NamedTuple):
    """The selections as arrays. Each row of a selection has a column in the kernel's output."""

    rows: np.ndarray
    starts: np.ndarray  # Of each selection's rows, and then their end.
    wanted: np.ndarray  # (selection, functional): whether any of its family is.
    drop_zeros: np.ndarray
    frames_per_unit: np.ndarray


class Summary:
    """Computes some selections in one call. The result goes by selection, row and functional."""

    def __init__(self, *selections: Selection) -> None:
        starts = list(accumulate((len(selection.rows) for selection in selections), initial=0))
        wanted = [
            [
                any(name in selection.functionals for name in family)
                for family in _FAMILIES
                for _ in family
            ]
            for selection in selections
        ]
        self._plan = _Plan(
            np.concatenate([selection.rows for selection in selections]),
            np.array(starts),
            np.array(wanted),
            np.array([selection.drop_zeros for selection in selections]),
            np.array([selection.frames_per_unit for selection in selections], float),
        )
        self._shape = (len(_NAMES), starts[-1] + LANES)
        places = np.arange(math.prod(self._shape)).reshape(self._shape)
        self._order = np.concatenate(
            [
                places[[_NAMES.index(name) for name in selection.functionals], start:stop].T.ravel()
                for selection, (start, stop) in zip(selections, pairwise(starts), strict=True)
            ]
        )

    def __call__(self, table: np.ndarray, frames: Sequence[int]) -> np.ndarray:
        """Each selection sees as many leading columns as `frames` says, but at least one."""
        work = buffer(4, max(*frames, 2 * temporal.PREDICTION_TERMS))
        out = np.empty(self._shape, np.float32)
        _summarise(table, np.array(frames), self._plan, work, out)
        return out.take(self._order)


@kernel
def _summarise(
    table: np.ndarray, frames: np.ndarray, plan: _Plan, work: np.ndarray, out: np.ndarray
) -> None:
    squeezed, spare = work[1], work[2:]
    for selection in range(len(frames)):
        contours, rows = (
            work[0, : max(frames[selection], 1)],
            plan.rows[: plan.starts[selection + 1]],
        )
        wanted, drop_zeros = plan.wanted[selection], plan.drop_zeros[selection]
        for first in range(plan.starts[selection], len(rows), LANES):
            group = rows[first : first + LANES]
            _gather(table, group, contours)
            # Contours that lose their zeros differ in length, so they take the lanes in turn.
            for lane in range(len(group) if drop_zeros else 1):
                x = squeezed[: _squeeze(contours[:, lane], squeezed)] if drop_zeros else contours
                if len(x):
                    _apply(
                        lanes(x), wanted, plan.frames_per_unit[selection], spare, out, first + lane
                    )
                else:
                    out[:, first + lane] = 0
            if wanted[_PERCENTILES]:
                _rank(contours, drop_zeros, out[_PERCENTILES:], first)


@helper
def _gather(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Copy a row into each lane. Lanes that are left over repeat the last."""
    for lane in range(LANES):
        contour = table[rows[min(lane, len(rows) - 1)]]
        for t in range(len(out)):
            out[t, lane] = contour[t]


@helper
def _squeeze(contour: np.ndarray, out: np.ndarray) -> int:
    """Copy the values other than 0 into every lane of `out`, and return their number."""
    length = 0
    for t in range(len(contour)):
        lanes(out)[length] = contour[t]
        length += contour[t] != 0
    return length


@helper
def _apply(
    x: Strip,
    wanted: np.ndarray,
    frames_per_unit: float,
    spare: np.ndarray,
    out: np.ndarray,
    column: int,
) -> None:
    whole = distribution.outline(x)
    basics = lanes(out[_OUTLINE:], column)
    basics[0], basics[1] = whole.mean, whole.range
    if wanted[_MEANS]:
        distribution.means(x, lanes(out[_MEANS:], column))
    if wanted[_MOMENTS]:
        distribution.moments(x, whole, lanes(out[_MOMENTS:], column))
    if wanted[_TIMES]:
        temporal.times(x, whole, lanes(out[_TIMES:], column))
    if wanted[_SEGMENTS]:
        temporal.segments(x, whole, lanes(out[_SEGMENTS:], column))
    if wanted[_PREDICTION]:
        temporal.prediction(x, spare[0], lanes(out[_PREDICTION:], column))
    if wanted[_TRENDS]:
        temporal.trends(x, whole, frames_per_unit, lanes(out[_TRENDS:], column))
    if wanted[_PEAKS] or wanted[_SLOPES]:
        marks = lanes(spare[0, : len(x)])
        peaks.mark(x, whole, marks)
        peaks.peaks(x, whole, marks, lanes(out[_PEAKS:], column))
        peaks.slopes(x, marks, lanes(spare[1]), lanes(out[_SLOPES:], column))


@helper
def _rank(contours: np.ndarray, drop_zeros: bool, out: np.ndarray, column: int) -> None:
    """Sort the contours, with the zeros to be dropped at the far end, and take percentiles."""
    x = lanes(contours)
    for t in range(len(x) if drop_zeros else 0):
        x[t] += where(x[t] == 0, np.inf, 0)
    distribution.sort(x)
    for lane in range(LANES):
        length = len(x)
        while length and contours[length - 1, lane] == np.inf:
            length -= 1
        if length:
            distribution.percentiles(contours[:length, lane], out[:, column + lane])
