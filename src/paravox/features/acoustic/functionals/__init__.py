"""Functionals, chosen by name, of the rows of a table of contours. Here a lane is a contour."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.functionals import distribution, peaks, percentiles, temporal
from paravox.simd import LANES, Strip, buffer, helper, item, kernel, lanes, transpose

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
        percentiles.PERCENTILES,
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
        longest = max(*frames, 2 * temporal.PREDICTION_TERMS)
        work, ranking = buffer(3, longest), percentiles.Work.of(longest)
        out = np.empty(self._shape, np.float32)
        _summarise(table, np.array(frames), self._plan, work, ranking, out)
        return out.take(self._order)


@kernel
def _summarise(
    table: np.ndarray,
    frames: np.ndarray,
    plan: _Plan,
    work: np.ndarray,
    ranking: percentiles.Work,
    out: np.ndarray,
) -> None:
    for selection in range(len(frames)):
        rows, wanted = plan.rows[: plan.starts[selection + 1]], plan.wanted[selection]
        drop_zeros, unit = plan.drop_zeros[selection], plan.frames_per_unit[selection]
        contours = work[0, : max(frames[selection], 1)]
        for first in range(plan.starts[selection], len(rows), LANES):
            group, length = rows[first : first + LANES], len(contours)
            # Contours that lose their zeros differ in length, so they take the lanes in turn.
            for lane in range(len(group) if drop_zeros else 1):
                if drop_zeros:
                    contour = table[group[lane], : len(contours)]
                    length = distribution.squeeze(contour, lanes(contours))
                else:
                    _gather(table, group, contours)
                if length:
                    _apply(lanes(contours[:length]), wanted, unit, work[1:], out, first + lane)
                else:
                    out[:, first + lane] = 0
            if wanted[_PERCENTILES]:
                ranked = out[_PERCENTILES:, first:]
                percentiles.percentiles(table, group, drop_zeros, contours, ranking, ranked)


@helper
def _gather(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Copy a row into each lane. Lanes that are left over repeat the last."""
    whole = len(out) - len(out) % LANES
    for start in range(0, whole, LANES):
        square = lanes(table, start)
        for lane in range(LANES):
            lanes(out)[start + lane] = square[item(rows, min(lane, len(rows) - 1))]
        transpose(lanes(out), start)
    for t in range(whole, len(out)):
        for lane in range(LANES):
            out[t, lane] = table[rows[min(lane, len(rows) - 1)], t]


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
