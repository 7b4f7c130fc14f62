"""The pitch contour: a Viterbi search through each frame's candidates.

A frame is decided as soon as all surviving paths agree on it, or else after a fixed horizon. The
states are the six candidate slots, of which the last may be empty, and "unvoiced".
"""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.subharmonics import CANDIDATES, Peaks
from paravox.simd import LANES, helper, kernel, lanes, where, widen

_UNVOICED = CANDIDATES
_STATES = CANDIDATES + 1
_IS_UNVOICED = (np.arange(LANES) == _UNVOICED).astype(float)
_FIRST_JUMPS = (np.arange(LANES) == 0) / math.log(2)
_HISTORY = 64  # Frames that are remembered; more than any horizon.
_VOICED_FROM = 0.7
_SWITCH_COST, _EMPTY_COST, _JUMP_COST = 10.0, 999.0, 10 * math.log(2)


class Search(NamedTuple):
    low_octave: float  # log₂ of the lowest pitch in Hz.
    high_octave: float
    horizon: int  # In frames.


class _Trellis(NamedTuple):
    """Frame t has row t % _HISTORY, and in it a column for each state."""

    hz: np.ndarray  # 0 in an empty slot and for "unvoiced".
    octaves: np.ndarray
    voicing: np.ndarray
    cost: np.ndarray  # Of the cheapest path that ends here.
    origin: np.ndarray  # That path's state one frame earlier.


class Tracker:
    """Follows one signal's pitch through its excerpts, which must overlap in the open frames."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._trellis = _Trellis(*np.zeros((5, _HISTORY, LANES)))
        self._seen = 0
        self.decided = 0

    def advance(self, peaks: Peaks, first: int, frames: int, ends: bool, out: np.ndarray) -> None:
        """Write F0 and voicing to the two rows of `out`, for the frames that can be decided now.

        `peaks` and `out` start at frame `first` of the signal. If the signal `ends`, the open
        frames are written too, but do not count as decided.
        """
        stop = first + frames
        self.decided = _advance(
            peaks, self._search, self._trellis, first, self.decided, self._seen, stop, ends, out
        )
        self._seen = stop


@kernel
def _advance(
    peaks: Peaks,
    search: Search,
    trellis: _Trellis,
    first: int,
    decided: int,
    start: int,
    stop: int,
    ends: bool,
    out: np.ndarray,
) -> int:
    undecided = decided
    for t in range(start, stop):
        _fill_slots(peaks, t - first, search, trellis, t % _HISTORY)
        _extend_paths(trellis, t)
        if t + 1 - decided < search.horizon:
            settled = _count_agreed(trellis, t, decided)
        else:
            settled = decided + 1
        if settled > decided:
            _trace_back(trellis, t, decided, settled, first, out)
        decided = settled
    if ends:
        _trace_back(trellis, stop - 1, decided, stop, first, out)

    for t in range(undecided - first, (stop if ends else decided) - first):
        if peaks.power[t] <= 1:
            out[0, t] = out[1, t] = 0
    return decided


@helper
def _fill_slots(peaks: Peaks, frame: int, search: Search, trellis: _Trellis, row: int) -> None:
    """List the frame's peaks that lie within the pitch range, the best score first."""
    hz, octaves, voicing = trellis.hz[row], trellis.octaves[row], trellis.voicing[row]
    for slot in range(_STATES):
        hz[slot] = voicing[slot] = 0
    filled, best, best_score = 0, 0, 0.0
    for rank in range(CANDIDATES):
        score, octave = peaks.scores[frame, rank], peaks.octaves[frame, rank]
        if score > 0 and search.low_octave <= octave <= search.high_octave:
            hz[filled], octaves[filled] = 2.0**octave, octave
            voicing[filled] = max(0.0, 1 - peaks.mean_score[frame] / score)
            if score > best_score:
                best, best_score = filled, score
            filled += 1
    for values in (hz, octaves, voicing):
        values[0], values[best] = values[best], values[0]
    voicing[_UNVOICED] = voicing[0]


@helper
def _extend_paths(trellis: _Trellis, t: int) -> None:
    """Find the cheapest way into each state of frame t. Here a lane is a state."""
    now, before = t % _HISTORY, (t - 1) % _HISTORY
    cost, unvoiced = trellis.cost[before], lanes(_IS_UNVOICED)[0] > 0
    for slot in range(CANDIDATES):
        trellis.cost[now, slot] = _slot_cost(trellis.hz[now, slot], trellis.voicing[now, slot])
    # Slot 0 has the best score, and so the most voicing.
    trellis.cost[now, _UNVOICED] = 8.0 if trellis.voicing[now, 0] >= _VOICED_FROM else 0.0

    # openSMILE compares each jump with that from the slot before, not with the path's last.
    other_jump = lanes(_FIRST_JUMPS)[0] * (t == 1)
    least, origin = widen(np.inf), widen(0)
    for slot in range(CANDIDATES):
        jump = lanes(trellis.octaves)[now] - trellis.octaves[before, slot]
        step = _JUMP_COST * (abs(jump) + abs(jump - other_jump))
        empty = (lanes(trellis.hz)[now] == 0) | (trellis.hz[before, slot] == 0)
        path = cost[slot] + where(unvoiced, _SWITCH_COST, where(empty, _EMPTY_COST, step))
        least, origin, other_jump = min(path, least), where(path < least, slot, origin), jump
    path = cost[_UNVOICED] + where(unvoiced, widen(1), _SWITCH_COST)
    lanes(trellis.origin)[now] = where(path < least, _UNVOICED, origin)
    if t > 0:
        lanes(trellis.cost)[now] += min(path, least)


@helper
def _slot_cost(hz: float, voicing: float) -> float:
    doubt = -math.log(voicing) if voicing > 0.01 else -math.log(0.01)
    if hz == 0:
        rarity = 2.0
    elif hz >= 600:
        rarity = 1.2
    else:
        rarity = max(1 - hz / 100, 0.0, (hz - 350) / 250)
    return 2 * (doubt + (4 if voicing < _VOICED_FROM else 0)) + rarity


@helper
def _count_agreed(trellis: _Trellis, t: int, decided: int) -> int:
    """Return the number of leading frames on which all paths that end at frame t agree."""
    survivors = (1 << _STATES) - 1  # A bit for each state.
    for frame in range(t, decided, -1):
        origins = 0
        for state in range(_STATES):
            origins |= (survivors >> state & 1) << int(trellis.origin[frame % _HISTORY, state])
        survivors = origins
        if survivors & (survivors - 1) == 0:
            return frame
    return decided


@helper
def _trace_back(
    trellis: _Trellis, t: int, start: int, stop: int, first: int, out: np.ndarray
) -> None:
    """Write frames `start` to `stop` of the cheapest path that ends at frame t."""
    cost, state = trellis.cost[t % _HISTORY], 0
    for other in range(1, _STATES):
        if cost[other] < cost[state]:
            state = other
    for frame in range(t, start - 1, -1):
        row = frame % _HISTORY
        if frame < stop:
            out[0, frame - first] = trellis.hz[row, state]
            out[1, frame - first] = trellis.voicing[row, state]
        state = int(trellis.origin[row, state])
