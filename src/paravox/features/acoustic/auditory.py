"""Mel bands, and what is made of them: loudness, MFCCs and the RASTA-filtered spectrum."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.spectrum import square
from paravox.features.acoustic.timing import Frame
from paravox.features.acoustic.waveform import FULL_SCALE
from paravox.simd import LANES, dot, exp, kernel, lanes, log, scratch

BANDS = 26
MFCCS = 14
_TOP_HZ = 8000
_ENERGY_FLOOR = 9.3e-10
_COMPRESSION = 0.33
_LIFTER = 22
_LOG_FULL_POWER = math.log(FULL_SCALE**2)

_RASTA_POLE = 1 - math.sin(2 * math.pi * 0.01)
_RASTA_COSINE = math.cos(2 * math.pi * 0.29)
_RASTA_GAIN = 1 / math.sqrt(10 * (32 * _RASTA_COSINE**2 + 8))
_RASTA_WARM_UP = 5


class Bank(NamedTuple):
    triangles: np.ndarray  # (band, bin)
    reach: np.ndarray  # (band, 2): the bins outside this range have no weight.
    log_sensitivity: np.ndarray  # The ear's, at the centre of each band.
    cosines: np.ndarray  # (MFCC, band), liftered.


class Auditory(NamedTuple):
    """Each array has a column for each frame."""

    log_bands: np.ndarray
    loudness: np.ndarray
    mfccs: np.ndarray


@cache
def bank(frame: Frame, low_hz: float) -> Bank:
    hz = frame.frequencies
    high_hz = min(_TOP_HZ, hz[-1])
    edges = np.linspace(_mel(low_hz), _mel(high_hz), BANDS + 2)
    triangles = np.array([np.interp(_mel(hz), edges, peak) for peak in np.eye(BANDS + 2)[1:-1]])
    triangles[:, : math.floor(low_hz / frame.bin_hz + 0.5) + 1] = 0
    triangles[:, math.floor(high_hz / frame.bin_hz + 0.5) :] = 0
    reach = np.array([np.flatnonzero(triangle)[[0, -1]] + [0, 1] for triangle in triangles])

    w = 2 * np.pi * 700 * np.expm1(edges[1:-1] / 1127)
    sensitivity = 1e32 * w**4 * (w**2 + 56.8e6)
    sensitivity /= (w**2 + 6.3e6) ** 2 * (w**2 + 0.38e9) * (w**7 + 1.7e31)

    order = np.arange(1, MFCCS + 1)[:, None]
    lifter = 1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER)
    cosines = lifter * np.sqrt(2 / BANDS) * np.cos(np.pi * order * (np.arange(BANDS) + 0.5) / BANDS)
    return Bank(
        triangles.astype(np.float32),
        reach,
        np.log(sensitivity).astype(np.float32),
        cosines.astype(np.float32),
    )


def _mel(hz: float | np.ndarray) -> np.ndarray:
    return 1127 * np.log1p(hz / 700)


def analyse(magnitudes: np.ndarray, bank: Bank) -> Auditory:
    groups, bins, _ = magnitudes.shape
    rows = np.empty((BANDS + 1 + MFCCS, groups * LANES), np.float32)
    result = Auditory(rows[:BANDS], rows[BANDS], rows[BANDS + 1 :])
    _analyse(magnitudes, bank, scratch(2, bins), result)
    return result


@kernel
def _analyse(magnitudes: np.ndarray, bank: Bank, work: np.ndarray, out: Auditory) -> None:
    power, level = work[0], lanes(work[1])
    for group in range(len(magnitudes)):
        first = group * LANES
        log_bands, mfccs = lanes(out.log_bands, first), lanes(out.mfccs, first)
        square(lanes(magnitudes[group]), lanes(power))
        for band in range(BANDS):
            start, stop = bank.reach[band, 0], bank.reach[band, 1]
            level[band] = dot(lanes(power[start:stop]), bank.triangles[band, start:stop])

        loudness = 0.0
        for band in range(BANDS):
            log_energy = log(max(level[band], _ENERGY_FLOOR))
            log_bands[band] = log_energy
            loudness += exp(_COMPRESSION * (log_energy + bank.log_sensitivity[band]))
            level[band] = max(log_energy + _LOG_FULL_POWER, 0)
        lanes(out.loudness)[first] = loudness / BANDS
        for order in range(MFCCS):
            mfccs[order] = dot(level, bank.cosines[order])


class Rasta:
    """The band-pass filter along time that leaves of each band only how it changes."""

    def __init__(self, bank: Bank) -> None:
        self._log_sensitivity = bank.log_sensitivity
        self._memory = np.zeros(BANDS)

    def filter(
        self, log_bands: np.ndarray, start: int, stop: int, bands: np.ndarray, mean: np.ndarray
    ) -> None:
        """Fill columns `start` to `stop` of `bands` and `mean`, going on from the last call."""
        _filter(log_bands, start, stop, self._log_sensitivity, self._memory, bands, mean)


@kernel
def _filter(
    log_bands: np.ndarray,
    start: int,
    stop: int,
    log_sensitivity: np.ndarray,
    memory: np.ndarray,
    bands: np.ndarray,
    mean: np.ndarray,
) -> None:
    bands[:] = 0
    for t in range(max(start, _RASTA_WARM_UP), stop):
        for band in range(BANDS):
            u = log_bands[band]
            change = 2 * (u[t] - u[t - 4]) - 4 * _RASTA_COSINE * (u[t - 1] - u[t - 3])
            memory[band] = _RASTA_POLE * memory[band] + _RASTA_GAIN * change
            bands[band, t] = memory[band]
    for first in range(0, stop, LANES):
        filtered, total = lanes(bands, first), 0.0
        for band in range(BANDS):
            filtered[band] = exp(_COMPRESSION * (filtered[band] + log_sensitivity[band]))
            total += filtered[band]
        lanes(mean)[first] = total / BANDS
