"""Windowed frames and their transforms, one to a lane: arrays are (group, item, lane)."""

import math
from functools import cache

import numpy as np

from paravox.features.acoustic import fft
from paravox.simd import LANES, buffer, count_groups, helper, kernel, lanes, scratch, squared_size

_EMPHASIS_FROM_HZ = 50


@cache
def hann(length: int) -> np.ndarray:
    return np.hanning(length + 2)[1:-1].astype(np.float32)


@cache
def gaussian(length: int) -> np.ndarray:
    """Return the window of Boersma (1993, postscript). It acts like a Hann of half its length."""
    bell = np.exp(-12 * np.linspace(-1, 1, length + 2)[1:-1] ** 2)
    return ((bell - math.exp(-12)) / (1 - math.exp(-12))).astype(np.float32)


def emphasise(samples: np.ndarray, rate: int) -> None:
    """Raise the spectrum by 6 dB an octave, in place."""
    samples[1:] -= math.exp(-2 * math.pi * _EMPHASIS_FROM_HZ / rate) * samples[:-1]


def as_rows(groups: np.ndarray, frames: int) -> np.ndarray:
    """Return a (frames, items) table."""
    return np.ascontiguousarray(groups.transpose(0, 2, 1)).reshape(-1, groups.shape[1])[:frames]


def power_spectra(
    samples: np.ndarray, centres: np.ndarray, window: np.ndarray, size: int, *, rim: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames' power spectra, and the peak of the middle third of each frame.

    A frame first loses its mean, in which the `rim` samples at either end do not count.
    """
    groups = count_groups(len(centres))
    spectra, peaks = buffer(groups, size // 2 + 1), buffer(groups)
    _power_spectra(samples, centres, window, rim, fft.plan(size), scratch(size), spectra, peaks)
    return spectra, peaks.ravel()[: len(centres)]


def invert(spectra: np.ndarray) -> None:
    """Turn powers into autocorrelations, or their logarithms into cepstra, in place."""
    size = 2 * (spectra.shape[1] - 1)
    _invert(spectra, fft.plan(size), scratch(size))


@helper
def gather(samples: np.ndarray, centres: np.ndarray, group: int, out: np.ndarray) -> None:
    """Copy a frame into each lane of `out`. Lanes that are left over repeat the last."""
    for lane in range(LANES):
        frame = samples[centres[min(group * LANES + lane, len(centres) - 1)] - len(out) // 2 :]
        for i in range(len(out)):
            out[i, lane] = frame[i]


@kernel
def _power_spectra(
    samples: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    rim: int,
    plan: fft.Plan,
    work: np.ndarray,
    spectra: np.ndarray,
    peaks: np.ndarray,
) -> None:
    z, length = lanes(work), len(window)
    for group in range(len(spectra)):
        gather(samples, centres, group, work[:length])
        total = peak = 0.0
        for i in range(rim, length - rim):
            total += z[i]
        mean = total / (length - 2 * rim)
        for i in range(length):
            z[i] = (z[i] - mean) * window[i]
        for i in range(length, len(z)):
            z[i] = 0
        for i in range(length // 3, length - length // 3):
            peak = max(peak, abs(z[i]))
        lanes(peaks)[group] = peak

        fft.transform(z, plan)
        power = lanes(spectra[group])
        for k in range(len(z) // 4 + 1):
            low, high = fft.bins(z, plan, k)
            power[k], power[len(z) // 2 - k] = squared_size(low), squared_size(high)


@kernel
def _invert(spectra: np.ndarray, plan: fft.Plan, work: np.ndarray) -> None:
    for group in range(len(spectra)):
        fft.invert(lanes(spectra[group]), plan, work)
