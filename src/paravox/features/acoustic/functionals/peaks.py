"""A contour's peaks and valleys, and the slopes between them.

The local extremes are thinned out in passes over a strip of marks, which is positive at a maximum
and negative at a minimum. Differences below a tenth of the contour's range count as ripple.
"""

import math

import numpy as np

from paravox.features.acoustic.functionals.distribution import Outline
from paravox.features.acoustic.functionals.temporal import soft_limit
from paravox.features.acoustic.timing import HOP_S
from paravox.simd import Lanes, Strip, helper, narrow, ratio, where, widen

PEAKS = """peaksPerSec meanPeakDist peakDistStddev peakRangeAbs peakRangeRel minRangeRel peakMeanAbs
    peakMeanMeanDist peakMeanRel"""
SLOPES = "meanRisingSlope stddevRisingSlope meanFallingSlope stddevFallingSlope"

_KEPT = 1
_REPLACES = 2  # Kept in place of the last mark of its sign.


@helper
def mark(x: Strip, whole: Outline, marks: Strip) -> None:
    """Mark the peaks and the valleys, which alternate."""
    ripple = 0.1 * whole.range
    _mark_extremes(x, ripple, marks)
    _drop_replaced(marks)
    _mark_alternation(x, ripple, marks)
    _drop_replaced(marks)


@helper
def _mark_extremes(x: Strip, ripple: Lanes, marks: Strip) -> None:
    """Mark every minimum, and the maxima that stand out."""
    for i in range(len(x)):
        marks[i] = 0
    latest, floor, rival = x[0], x[0], 1.05 * x[0]
    separated = 0.0  # 1 if a steep minimum has followed the last maximum that was eligible.
    for i in range(2, len(x) - 2):
        y = x[i]
        is_maximum, is_minimum = y > max(x[i - 1], x[i + 1]), y < min(x[i - 1], x[i + 1])
        steep = abs(y - latest) >= ripple
        eligible = is_maximum & (steep | (y - floor >= ripple))
        higher = y > rival
        kept = eligible & (steep | (separated > 0) | higher)
        verdict = where(kept, where(higher & ~steep, _REPLACES, _KEPT), 0)
        marks[i] = where(is_minimum, -_KEPT, verdict)

        latest = where(is_maximum | is_minimum, y, latest)
        rival = where(kept, 1.05 * y, rival)
        floor = where(is_minimum & steep, y, floor)
        separated = where(eligible, 0, max(separated, where(is_minimum & steep, 1, 0)))


@helper
def _mark_alternation(x: Strip, ripple: Lanes, marks: Strip) -> None:
    """Drop the shallow minima, and of several extremes of a kind in a row prefer the farthest."""
    maximum = x[0]
    highest, lowest = -np.inf, np.inf  # Of the run of marks of one kind; infinite for the other.
    for i in range(len(x)):
        y = x[i]
        is_peak, is_valley = marks[i] > 0, (marks[i] < 0) & (maximum - y >= ripple)
        peak = where(is_peak & (y > highest), where(highest == -np.inf, _KEPT, _REPLACES), 0)
        valley = where(is_valley & (y < lowest), where(lowest == np.inf, _KEPT, _REPLACES), 0)
        marks[i] = peak - valley
        maximum = where(is_peak, y, maximum)
        highest = where(is_valley, -np.inf, max(highest, where(is_peak, y, -np.inf)))
        lowest = where(is_peak, np.inf, min(lowest, where(is_valley, y, np.inf)))


@helper
def _drop_replaced(marks: Strip) -> None:
    next_maximum = next_minimum = 0.0
    for i in range(len(marks) - 1, -1, -1):
        this = marks[i]
        marks[i] *= where(where(this > 0, next_maximum, -next_minimum) == _REPLACES, 0, 1)
        next_maximum = where(this > 0, this, next_maximum)
        next_minimum = where(this < 0, this, next_minimum)


@helper
def peaks(x: Strip, whole: Outline, marks: Strip, out: Strip) -> None:
    count = heights = last_at = 0.0
    first_at = lowest_peak = lowest_valley = np.inf
    highest_peak = highest_valley = -np.inf
    for i in range(len(x)):
        is_peak, is_valley = marks[i] > 0, marks[i] < 0
        count += where(is_peak, 1, 0)
        heights += widen(where(is_peak, x[i], 0))
        first_at, last_at = min(first_at, where(is_peak, i, np.inf)), where(is_peak, i, last_at)
        lowest_peak = min(lowest_peak, where(is_peak, x[i], np.inf))
        highest_peak = max(highest_peak, where(is_peak, x[i], -np.inf))
        lowest_valley = min(lowest_valley, where(is_valley, x[i], np.inf))
        highest_valley = max(highest_valley, where(is_valley, x[i], -np.inf))
    gaps = max(count - 1, 0)
    distance = ratio(last_at - first_at, gaps)

    # openSMILE sets the mean distance against each peak's distance from the valley before it.
    valley_at = squares = 0.0
    for i in range(len(x)):
        departure = where((marks[i] > 0) & (i > first_at), i - valley_at - distance, 0)
        squares += departure * departure
        valley_at = where(marks[i] < 0, i, valley_at)

    height, peak_range = ratio(heights, widen(count)), max(highest_peak - lowest_peak, 0)
    out[0] = count / (len(x) * HOP_S)
    out[1], out[2] = HOP_S * distance, HOP_S * math.sqrt(ratio(squares, gaps))
    out[3], out[4] = peak_range, ratio(peak_range, whole.range)
    out[5] = ratio(max(highest_valley - lowest_valley, 0), whole.range)
    out[6], out[7] = height, height - whole.mean
    out[8] = where(whole.mean == 0, 20, soft_limit(height / whole.mean, widen(10), widen(10)))


@helper
def slopes(x: Strip, marks: Strip, gradients: Strip, out: Strip) -> None:
    start, start_at, last_mark = x[0], narrow(0), narrow(0)
    rises = falls = rising = falling = 0.0
    for i in range(len(x)):
        is_peak, is_valley, is_turn = marks[i] > 0, marks[i] < 0, marks[i] != 0
        gradient = gradients[i] = (x[i] - start) / (HOP_S * (i - start_at))
        rises, rising = rises + where(is_peak, 1, 0), rising + where(is_peak, gradient, 0)
        falls, falling = falls + where(is_valley, 1, 0), falling - where(is_valley, gradient, 0)
        start, start_at = where(is_turn, x[i], start), where(is_turn, i, start_at)
        last_mark = where(is_turn, marks[i], last_mark)

    # The gradient to the contour's end joins a mean, unturned even if it falls, but no deviation.
    closing = gradients[len(x) - 1]
    rises, falls = rises + where(last_mark < 0, 1, 0), falls + where(last_mark > 0, 1, 0)
    rise = ratio(rising + where(last_mark < 0, closing, 0), rises)
    fall = ratio(falling + where(last_mark > 0, closing, 0), falls)
    rise_squares = fall_squares = 0.0
    for i in range(len(x)):
        off_rise = where(marks[i] > 0, gradients[i] - rise, 0)
        off_fall = where(marks[i] < 0, gradients[i] + fall, 0)
        rise_squares += off_rise * off_rise
        fall_squares += off_fall * off_fall

    overall = (x[len(x) - 1] - x[0]) / len(x)  # Stands in where there is no turn; per frame.
    out[0] = where(last_mark == 0, max(overall, 0), rise)
    out[1] = math.sqrt(ratio(rise_squares, rises))
    out[2] = where(last_mark == 0, min(overall, 0), fall)
    out[3] = math.sqrt(ratio(fall_squares, falls))
