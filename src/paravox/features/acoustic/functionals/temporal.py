"""Functionals of a contour's course in time: extremes, shares of time, segments and trends."""

import math

import numpy as np

from paravox.features.acoustic.functionals.distribution import Outline
from paravox.features.acoustic.lpc import predict
from paravox.features.acoustic.timing import HOP_S
from paravox.simd import (
    Lanes,
    Strip,
    any_lane,
    exp,
    helper,
    kernel,
    lanes,
    multiply_add,
    narrow,
    ratio,
    where,
    widen,
)

TIMES = "maxPos minPos upleveltime25 upleveltime50 upleveltime75 upleveltime90 risetime leftctime"
SEGMENTS = "meanSegLen maxSegLen minSegLen segLenStddev"
PREDICTION = "lpgain lpc0 lpc1 lpc2 lpc3 lpc4"
TRENDS = "linregc1 linregc2 linregerrQ qregc1 qregc2 qregc3 qregerrQ centroid"

MOST_SEGMENTS = 100
PREDICTION_TERMS = 6


@helper
def _level(whole: Outline, share: float) -> Lanes:
    return share * whole.range + whole.lowest


@helper
def times(x: Strip, whole: Outline, out: Strip) -> None:
    n = len(x)
    highest_at = lowest_at = 0.0
    for i in range(n - 1, -1, -1):
        highest_at = where(x[i] == whole.highest, i, highest_at)
        lowest_at = where(x[i] == whole.lowest, i, lowest_at)
    out[0], out[1] = highest_at / n, lowest_at / n

    above25 = above50 = above75 = above90 = 0.0
    for i in range(n):
        above25 += where(x[i] > _level(whole, 0.25), 1, 0)
        above50 += where(x[i] > _level(whole, 0.5), 1, 0)
        above75 += where(x[i] > _level(whole, 0.75), 1, 0)
        above90 += where(x[i] > _level(whole, 0.9), 1, 0)
    out[2], out[3], out[4], out[5] = above25 / n, above50 / n, above75 / n, above90 / n

    rises, left_turns, last_step = 0.0, 0.0, np.inf
    for i in range(1, n):
        step = x[i] - x[i - 1]
        rises += where(step > 0, 1, 0)
        left_turns += where(step > last_step, 1, 0)
        last_step = step
    out[6], out[7] = rises / max(n - 1, 1), left_turns / max(n - 2, 1)


@helper
def segments(x: Strip, whole: Outline, out: Strip) -> None:
    """Measure the spans between the moments at which the contour crosses a quarter level."""
    low, high = _level(whole, 0.25), _level(whole, 0.75)
    least_gap = max(2, len(x) // 100 - 1)
    boundary = start = narrow(-(least_gap // 2))
    running = before = count = squares = longest = 0.0
    shortest = np.inf
    for i in range(len(x)):
        running += x[i]
        if i >= 3:
            running -= x[i - 3]
        now = running / min(i + 1, 3)
        crosses = ((before <= low) & (low < now)) | ((before >= low) & (low > now))
        crosses |= ((before <= high) & (high < now)) | ((before >= high) & (high > now))
        closes = crosses & (i - boundary > least_gap) & (count < MOST_SEGMENTS)
        length = where(closes, i - boundary, 0)
        count += where(closes, 1, 0)
        squares += widen(length) * length
        longest, shortest = max(longest, length), min(shortest, where(closes, length, np.inf))
        boundary, before = where(closes, i, boundary), now
    mean = ratio(widen(boundary - start), widen(count))
    out[0], out[1], out[2] = HOP_S * mean, HOP_S * longest, HOP_S * min(shortest, longest)
    out[3] = HOP_S * math.sqrt(max(ratio(squares, widen(count)) - mean * mean, 0))


@kernel
def runs(present: np.ndarray, most: int) -> tuple[int, float, float, float, float]:
    """Count the first `most` runs in a boolean contour, and return SEGMENTS of them as well.

    A gap of one frame is bridged, a run needs three frames, and its last frame does not count.
    """
    count = total = squares = longest = members = first = last = 0
    shortest = len(present)
    for t in range(len(present) + 2):
        if t < len(present) and present[t]:
            first, last, members = first if members else t, t, members + 1
        elif members and t - last >= 2:
            if members >= 3 and count < most:
                length = last - first
                count, total, squares = count + 1, total + length, squares + length * length
                longest, shortest = max(longest, length), min(shortest, length)
            members = 0
    if count == 0:
        return 0, 0.0, 0.0, 0.0, 0.0
    deviation = math.sqrt(count * squares - total * total) / count
    return count, HOP_S * total / count, HOP_S * longest, HOP_S * shortest, HOP_S * deviation


@helper
def prediction(x: Strip, work: np.ndarray, out: Strip) -> None:
    alpha = lanes(work[PREDICTION_TERMS:])
    out[0] = predict(x, lanes(work[:PREDICTION_TERMS]), alpha) / len(x)
    for m in range(1, PREDICTION_TERMS):
        out[m] = alpha[m]


@helper
def soft_limit(value: Lanes, knee: Lanes, headroom: Lanes) -> Lanes:
    """Return float64 lanes unchanged up to ±knee, and beyond it bent towards knee + headroom."""
    if not any_lane(abs(value) > knee):
        return value
    z = 2 * (math.sqrt(max(abs(value) - knee, 0) + 1) - 1) / headroom
    tanh = where(z < 0.01, z - z * z * z / 3, 1 - 2 / (widen(exp(narrow(2 * z))) + 1))
    size = min(abs(value), knee) + headroom * tanh
    return where(value < 0, -size, size)


@helper
def trends(x: Strip, whole: Outline, frames_per_unit: float, out: Strip) -> None:
    """Fit the line m·i + t and the parabola a·i² + b·i + c. Results are shares of the range."""
    n, mean, extent = float(len(x)), widen(whole.mean), widen(whole.range)
    by_time = by_square = sizes = sizes_by_time = 0.0
    for i in range(len(x)):
        value = widen(x[i])
        by_time = multiply_add(value, i, by_time)
        by_square = multiply_add(value, float(i) * i, by_square)
        sizes, sizes_by_time = sizes + abs(value), multiply_add(abs(value), i, sizes_by_time)

    # The projections on the orthogonal polynomials u and u² − spread, where u = i − centre.
    centre, spread = (n - 1) / 2, (n * n - 1) / 12
    m = (by_time - centre * n * mean) / (n * spread)
    t = mean - m * centre
    a = by_square - 2 * centre * by_time + (centre * centre - spread) * n * mean
    a /= n * spread * (n * n - 4) / 15
    b, c = m - 2 * centre * a, t + (centre * centre - spread) * a
    if n <= 2:
        a = b = c = widen(0)

    line_error = parabola_error = 0.0
    for i in range(len(x)):
        off_line = x[i] - multiply_add(m, i, t)
        off_parabola = x[i] - multiply_add(multiply_add(a, i, b), i, c)
        line_error = multiply_add(off_line, off_line, line_error)
        parabola_error = multiply_add(off_parabola, off_parabola, parabola_error)

    knee, unit = extent / 10, frames_per_unit
    out[0] = ratio(soft_limit(m, knee, knee + 0.01) * unit, extent)
    out[1] = ratio(t - whole.lowest, extent)
    out[2] = ratio(line_error / n, extent * extent)
    out[3] = ratio(soft_limit(a, math.sqrt(knee), math.sqrt(knee) + 0.01) * unit * unit, extent)
    out[4] = ratio(soft_limit(b, knee, knee + 0.01) * unit, extent)
    out[5] = ratio(c - whole.lowest, extent)
    out[6] = ratio(parabola_error / n, extent * extent)
    out[7] = ratio(sizes_by_time, n * sizes)
