"""Three-frame averages and deltas of contours, in float32 and in openSMILE's order of terms.

Roll-offs and zero-crossing rates take few distinct values, so the functionals that count rises and
peaks depend on the last bit. Beyond its ends a contour keeps its nearest value.
"""

import numpy as np

from paravox.simd import helper

Value = np.float32
_ZERO, _TWO, _THREE, _TEN = map(np.float32, (0, 2, 3, 10))


@helper
def at(x: np.ndarray, t: int) -> Value:
    return x[min(max(t, 0), len(x) - 1)]


@helper
def mean(before: Value, value: Value, after: Value) -> Value:
    return ((value + before) + after) / _THREE


@helper
def nonzero_mean(before: Value, value: Value, after: Value) -> Value:
    """Return the mean of a contour in which 0 means "no value"."""
    count = np.float32(1 + (before != 0) + (after != 0))
    return ((value + before) + after) / count if value != 0 else _ZERO


@helper
def smooth(x: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, which is no shorter than `x`, with the moving average."""
    for t in range(len(x) - 2):
        out[t + 1] = mean(x[t], x[t + 1], x[t + 2])
    out[0] = mean(x[0], x[0], at(x, 1))
    for t in range(len(x) - 1, len(out)):
        out[t] = mean(at(x, t - 1), at(x, t), at(x, t + 1))


@helper
def smooth_nonzero(x: np.ndarray, seam: int, out: np.ndarray) -> None:
    """Fill `out` with the moving average of the values other than 0.

    With a `seam` above 0, the frames on both sides of it are averaged as if `x` ended there.
    openSMILE does so where the pitch search stood when the signal ended.
    """
    for t in range(len(out)):
        known = x[:seam] if seam > 0 and seam - 1 <= t <= seam else x
        out[t] = nonzero_mean(at(known, t - 1), at(known, t), at(known, t + 1))


@helper
def _slope(far_before: Value, before: Value, after: Value, far_after: Value) -> Value:
    return ((after - before) + _TWO * (far_after - far_before)) / _TEN


@helper
def _ahead(v: np.ndarray, t: int, distance: int, frames: int) -> Value:
    """Return v[t + distance], which the first deltas of one or two frames see as 0."""
    return _ZERO if t < 2 and distance >= frames else at(v, t + distance)


@helper
def differentiate(v: np.ndarray, frames: int, out: np.ndarray) -> None:
    """Fill `out` with the regression slope over five frames. `v` is the average of `frames`."""
    inner = max(min(len(v), len(out)) - 4, 0)
    for t in range(inner):
        out[t + 2] = _slope(v[t], v[t + 1], v[t + 3], v[t + 4])
    for edge in (range(2), range(inner + 2, len(out))):
        for t in edge:
            after, far_after = _ahead(v, t, 1, frames), _ahead(v, t, 2, frames)
            out[t] = _slope(at(v, t - 2), at(v, t - 1), after, far_after)


@helper
def differentiate_nonzero(
    v: np.ndarray, frames: int, seam: int, start: int, stop: int, divisor: float, out: np.ndarray
) -> float:
    """Fill columns `start` to `stop` of `out` with the deltas of several voicing contours.

    Only pairs of values other than 0 count. openSMILE never resets the `divisor`, and shares it
    among the contours, so these deltas shrink as the signal goes on. Return its new value.
    """
    for t in range(start, stop):
        length = frames + 1
        if seam > 0 and seam - 1 <= t <= seam + 3:
            length = frames if t == seam + 3 else seam + 1
        for row in range(len(v)):
            known, total = v[row, :length], _ZERO
            for i in range(1, 3):
                before, after = at(known, t - i), _ahead(known, t, i, seam if seam else frames)
                if before != 0 and after != 0:
                    total += np.float32(i) * (after - before)
                    divisor += i * i
            out[row, t] = total / np.float32(divisor)
    return divisor
