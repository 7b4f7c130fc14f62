"""eGeMAPS's five descriptors of how a short frame's power is spread from low to high."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.spectrum import flux, square
from paravox.features.acoustic.timing import Frame
from paravox.simd import LANES, Lanes, Strip, dot, helper, kernel, lanes, log, scratch, where

_POWER_FLOOR = 1e-14
_DB_PER_NEPER = 10 / math.log(10)


class _Bands(NamedTuple):
    below_1000: int  # Numbers of bins.
    below_2000: int
    below_5000: int
    up_to_5000: int
    slopes: np.ndarray  # (2, bin): what each bin's level counts for in the two slopes.


@cache
def _bands(frame: Frame) -> _Bands:
    hz = frame.frequencies
    slopes = np.array([_slope_weights(frame, 0, 500), _slope_weights(frame, 500, 1500)])
    return _Bands(
        below_1000=int(np.sum(hz < 1000)),
        below_2000=int(np.sum(hz < 2000)),
        below_5000=int(np.sum(hz < 5000)),
        up_to_5000=int(np.sum(hz <= 5000)),
        slopes=slopes[:, hz <= 1500].astype(np.float32, order="C"),
    )


def _slope_weights(frame: Frame, low_hz: float, high_hz: float) -> np.ndarray:
    """Return the weights of a regression of level on frequency that counts one bin too few."""
    shares, hz = frame.band(low_hz, high_hz), frame.frequencies
    n, weighted = np.count_nonzero(shares) - 1, shares * hz
    return shares * (n * hz - weighted.sum()) / (n * weighted @ weighted - weighted.sum() ** 2)


def describe(magnitudes: np.ndarray, frame: Frame, out: np.ndarray) -> None:
    """Fill the rows of `out`: alpha ratio, Hammarberg index, two slopes and the flux."""
    bands = _bands(frame)
    _describe(magnitudes, bands, scratch(bands.up_to_5000), out)


@kernel
def _describe(magnitudes: np.ndarray, bands: _Bands, work: np.ndarray, table: np.ndarray) -> None:
    power = lanes(work)
    for group in range(len(magnitudes)):
        out = lanes(table, group * LANES)
        square(lanes(magnitudes[group]), power)
        out[0] = _decibels(
            _total(lanes(work[bands.below_1000 :])), _total(lanes(work[: bands.below_1000]))
        )
        out[1] = _decibels(
            _strongest(lanes(work[: bands.below_2000])), _strongest(lanes(work[bands.below_2000 :]))
        )
        level = power
        for k in range(bands.slopes.shape[1]):
            level[k] = _DB_PER_NEPER * log(max(power[k], _POWER_FLOOR))
        out[2], out[3] = dot(level, bands.slopes[0]), dot(level, bands.slopes[1])
        out[4] = flux(magnitudes, group, 0, bands.below_5000)
    table[4, 0] = 0


@helper
def _decibels(power: Lanes, reference: Lanes) -> Lanes:
    return where(reference == 0, 0, _DB_PER_NEPER * log(max(power, _POWER_FLOOR) / reference))


@helper
def _total(power: Strip) -> Lanes:
    total = power[0]
    for k in range(1, len(power)):
        total += power[k]
    return total


@helper
def _strongest(power: Strip) -> Lanes:
    strongest = power[0]
    for k in range(1, len(power)):
        strongest = max(strongest, power[k])
    return strongest
