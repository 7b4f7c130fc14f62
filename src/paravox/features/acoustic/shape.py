"""ComParE's fifteen descriptors of the shape of a short frame's spectrum. None of them sees DC."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.spectrum import flux, square
from paravox.features.acoustic.timing import Frame
from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    any_lane,
    dot,
    helper,
    kernel,
    lanes,
    log,
    ratio,
    scratch,
    where,
)

_POWER_FLOOR = 1e-7
# In a frame below the floor, openSMILE divides the floor by its own float32 rounding.
_SILENT_SHARE = _POWER_FLOOR / float(np.float32(_POWER_FLOOR))
_SILENT_BIN_ENTROPY = -_SILENT_SHARE * math.log2(_SILENT_SHARE)


class Weights(NamedTuple):
    """What each bin's power counts for in the descriptors that are weighted sums."""

    ones: np.ndarray
    hz: np.ndarray
    low_band: np.ndarray
    high_band: np.ndarray
    slope: np.ndarray
    sharpness: np.ndarray


@cache
def _weights(frame: Frame) -> Weights:
    hz = frame.frequencies[1:]
    centred = hz - hz.mean()
    bark = 26.81 * hz / (1960 + hz) - 0.53
    bark = np.select([bark < 2, bark > 20.1], [0.85 * bark + 0.3, 1.22 * bark - 4.422], bark)
    weights = Weights(
        ones=np.ones(len(hz)),
        hz=hz,
        low_band=np.trim_zeros(frame.band(250, 650)[1:], "b") / len(hz),
        high_band=np.trim_zeros(frame.band(1000, 4000)[1:], "b") / len(hz),
        slope=(len(hz) - 1) * centred / (centred @ centred),
        sharpness=0.11 * bark * (1 + (np.maximum(bark - 16, 0) / 4) ** 1.5849625),
    )
    return Weights(*(row.astype(np.float32) for row in weights))


def describe(magnitudes: np.ndarray, frame: Frame, out: np.ndarray) -> None:
    """Fill the fifteen rows of `out`, a column for each frame."""
    _describe(magnitudes, _weights(frame), scratch(magnitudes.shape[1] - 1), out)


@kernel
def _describe(
    magnitudes: np.ndarray, weights: Weights, work: np.ndarray, table: np.ndarray
) -> None:
    power = lanes(work)
    for group in range(len(magnitudes)):
        square(lanes(magnitudes[group, 1:]), power)
        total = dot(power, weights.ones)
        centroid = ratio(dot(power, weights.hz), total)

        out = lanes(table, group * LANES)
        out[0], out[1] = dot(power, weights.low_band), dot(power, weights.high_band)
        out[2], out[3], out[4], out[5] = _roll_offs(power, total, weights.hz[0])
        out[6] = flux(magnitudes, group, 1, len(power) + 1)
        out[7] = centroid
        out[8] = _entropy(power, total)
        out[9], out[10], out[11] = _moments(power, total, centroid, weights.hz)
        out[12] = dot(power, weights.slope)
        out[13] = ratio(dot(power, weights.sharpness), total)
        out[14] = _harmonicity(power)
    table[6, 0] = 0


@helper
def _roll_offs(power: Strip, total: Lanes, bin_hz: float) -> tuple[Lanes, ...]:
    """Return the frequencies at which the running sum reaches 25, 50, 75 and 90 % of the power."""
    running = 0.0
    bin25 = bin50 = bin75 = bin90 = 1.0
    for k in range(len(power)):
        running += power[k]
        if not any_lane(running < 0.9 * total):
            break
        bin25 += where(running < 0.25 * total, 1, 0)
        bin50 += where(running < 0.5 * total, 1, 0)
        bin75 += where(running < 0.75 * total, 1, 0)
        bin90 += where(running < 0.9 * total, 1, 0)
    return bin25 * bin_hz, bin50 * bin_hz, bin75 * bin_hz, bin90 * bin_hz


@helper
def _entropy(power: Strip, total: Lanes) -> Lanes:
    scale, nats = 1 / max(total, _POWER_FLOOR), 0.0
    for k in range(len(power)):
        share = max(power[k], _POWER_FLOOR) * scale
        nats -= share * log(share)
    return where(total > _POWER_FLOOR, nats / math.log(2), len(power) * _SILENT_BIN_ENTROPY)


@helper
def _moments(power: Strip, total: Lanes, centroid: Lanes, hz: np.ndarray) -> tuple[Lanes, ...]:
    """Return the variance, skewness and kurtosis of the frequency."""
    second = third = fourth = 0.0
    for k in range(len(power)):
        distance = hz[k] - centroid
        term = power[k] * distance * distance
        second += term
        third += term * distance
        fourth += term * distance * distance
    variance = ratio(second, total)
    return variance, ratio(third, second * math.sqrt(variance)), ratio(fourth, second * variance)


@helper
def _harmonicity(power: Strip) -> Lanes:
    """Sum the steps from each extremum of five bins to the next."""
    steps, latest = 0.0, -1.0
    for k in range(2, len(power) - 2):
        highest = max(max(power[k - 2], power[k - 1]), max(power[k + 1], power[k + 2]))
        lowest = min(min(power[k - 2], power[k - 1]), min(power[k + 1], power[k + 2]))
        is_extremum = (power[k] > highest) | (power[k] < lowest)
        steps += where(is_extremum & (latest >= 0), abs(power[k] - latest), 0)
        latest = where(is_extremum, power[k], latest)
    return steps / (2 * len(power))
