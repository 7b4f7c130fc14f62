"""Glottal pulses, by matching the waveform of each period with that of the next."""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.voice.correlation import cross_correlate, vertex
from paravox.features.voice.sound import Sound
from paravox.features.voice.timing import STEP_S, runs
from paravox.simd import LANES, helper, kernel

_SHORTEST, _LONGEST = 0.8, 1.25  # The next pulse is sought so many periods away.
_FAIR_MATCH, _GOOD_MATCH = 0.3, 0.7  # A pulse outside the voiced frames needs a good one.
_FAINT, _FAINT_OUTSIDE = 0.01, 0.0233  # Shares of the recording's peak.
_AMPLITUDE_REACH = 0.2  # Of the periods before and after a pulse.
_LONGEST_STRETCH = 6000  # Frames. A longer run of them is cut, to bound the memory.


class Pulses(NamedTuple):
    times_s: np.ndarray
    amplitudes: np.ndarray


class _Stretch(NamedTuple):
    """Voiced frames in a row. Times are counted in samples, from the first of `samples`."""

    samples: np.ndarray
    f0: np.ndarray  # Cycles per sample, for each frame.
    start: float
    step: float
    peak: float


def find(sound: Sound, times_s: np.ndarray, f0_hz: np.ndarray) -> Pulses:
    found, amplitudes = [np.empty(0)], [np.empty(0)]
    last = -math.inf
    for start, stop in runs(np.isfinite(f0_hz)).tolist():
        for first in range(start, stop, _LONGEST_STRETCH):
            f0 = f0_hz[first : min(first + _LONGEST_STRETCH, stop)] / sound.rate
            begin, step = (times_s[first] - STEP_S / 2) * sound.rate - 0.5, STEP_S * sound.rate
            margin = int(3 / f0.min()) + 2 * LANES
            offset = int(begin) - margin
            samples = sound.read(offset, int(begin + len(f0) * step) + margin)
            stretch = _Stretch(samples, f0, begin - offset, step, sound.peak)
            out = np.empty((2, 2 * int(len(f0) * step * f0.max() / _SHORTEST + 8)))
            low, high = _find(stretch, last - offset, np.empty(margin, np.float32), out)
            if high > low:
                found.append(out[0, low:high] + offset)
                amplitudes.append(out[1, low:high])
                last = found[-1][-1]
    return Pulses((np.concatenate(found) + 0.5) / sound.rate, np.concatenate(amplitudes))


@kernel
def _find(stretch: _Stretch, last: float, r: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    """Work outwards from the largest swing in the middle. Return which part of `out` is filled."""
    samples, times = stretch.samples, out[0]
    half = len(stretch.f0) * stretch.step / 2
    middle = stretch.start + half
    period = _period_at(stretch, middle)
    top = int(middle - period / 2)
    for i in range(top, math.ceil(middle + period / 2) + 1):
        top = i if abs(samples[i]) > abs(samples[top]) else top
    sign = math.copysign(1.0, samples[top])
    anchor = top + vertex(sign * samples[top - 1], sign * samples[top], sign * samples[top + 1])[0]
    low = high = len(times) // 2
    times[low] = anchor
    for direction in range(-1, 2, 2):
        time, inside = anchor, True
        while inside:
            period = _period_at(stretch, time)
            time, match, peak = _next_pulse(samples, time, period, direction, r)
            inside = abs(time - middle) <= half
            if (
                match > (_FAIR_MATCH if inside else _GOOD_MATCH)
                and peak > (_FAINT if inside else _FAINT_OUTSIDE) * stretch.peak
                and time - last > _SHORTEST * period
            ):
                low, high = min(low + direction, low), max(high + direction, high)
                times[low if direction < 0 else high] = time
    for i in range(low, high + 1):
        out[1, i] = _amplitude(samples, times[i - 1 : i + 2]) if low < i < high else np.nan
    return low, high + 1


@helper
def _period_at(stretch: _Stretch, time: float) -> float:
    f0 = stretch.f0
    place = min(max((time - stretch.start) / stretch.step - 0.5, 0.0), len(f0) - 1.0)
    frame = int(place)
    return 1 / (f0[frame] + (place - frame) * (f0[min(frame + 1, len(f0) - 1)] - f0[frame]))


@helper
def _next_pulse(
    samples: np.ndarray, time: float, period: float, direction: int, r: np.ndarray
) -> tuple[float, float, float]:
    """Return the time of the best match for the period around `time`, its cosine and its peak."""
    left, right = int(time - period / 2 + 0.5), int(time + period / 2 + 0.5) + 1
    near, far = direction * _SHORTEST * period, direction * _LONGEST * period
    first = int(time - period / 2 + min(near, far)) - 1
    count = math.ceil(time - period / 2 + max(near, far)) + 1 - first
    cross_correlate(samples[left:right], samples[first:], r[: (count + LANES - 1) // LANES * LANES])
    r[0] = 0  # So the search's first lag counts as a maximum if the match falls from there.
    best, match = 0, -1.0
    for i in range(1, count - 1):
        if r[i] > match and r[i] >= r[i - 1] and r[i] >= r[i + 1]:
            best, match = i, r[i]
    if not best:
        return time + direction * period, -1.0, 0.0
    shift, match = vertex(r[best - 1], r[best], r[best + 1])
    peak, matched = np.float32(0), samples[first + best :]
    for i in range(right - left):
        peak = max(peak, abs(matched[i]))
    return time + (first + best + shift - left), match, float(peak)


@helper
def _amplitude(samples: np.ndarray, times: np.ndarray) -> float:
    """Return the RMS around the second of three pulses, under a Hann window."""
    time = times[1]
    before, after = _AMPLITUDE_REACH * (time - times[0]), _AMPLITUDE_REACH * (times[2] - time)
    energy = weights = 0.0
    for i in range(math.ceil(time - before), int(time + after) + 1):
        weight = (0.5 + 0.5 * math.cos(math.pi * (i - time) / (before if i < time else after))) ** 2
        energy += weight * samples[i] ** 2
        weights += weight
    return math.sqrt(energy / weights)
