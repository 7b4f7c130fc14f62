"""From samples to spectra, which later stages read as (group of frames, bin, lane) arrays."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.acoustic.simd import (
    LANES,
    Lanes,
    Strip,
    buffer,
    count_groups,
    helper,
    kernel,
    lanes,
    preceding,
)
from paravox.features.acoustic.timing import LONG_FRAME_S, span
from paravox.features.acoustic.waveform import FULL_SCALE


class Frame(NamedTuple):
    """A frame's duration at a sample rate, and the bins that follow from the two."""

    seconds: float
    rate: int

    @property
    def length(self) -> int:
        return span(self.seconds, self.rate)

    @property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length()

    @property
    def bin_hz(self) -> float:
        # openSMILE trusts the nominal duration, so this is rate / size only for a whole length.
        return 1 / (self.seconds * (self.fft_size / self.length))

    @property
    def frequencies(self) -> np.ndarray:
        return np.arange(self.fft_size // 2 + 1) * self.bin_hz

    def band(self, low_hz: float, high_hz: float) -> np.ndarray:
        """Return each bin's share in a band. The top fraction goes to the last bin inside it."""
        hz = self.frequencies
        first, last = np.searchsorted(hz, [low_hz, high_hz], side="right") - 1
        shares = np.zeros(len(hz))
        shares[first : last + 1] = 1
        shares[first] = (hz[first + 1] - low_hz) / self.bin_hz
        if hz[last] != high_hz and last < len(hz) - 1:
            shares[last] = (high_hz - hz[last]) / self.bin_hz
        return shares


class Spectra(NamedTuple):
    magnitudes: np.ndarray
    low_bins: np.ndarray  # The first bins as complex numbers, for the formants.


@cache
def _window(frame: Frame) -> np.ndarray:
    """Return the frame's window, scaled to bring 16-bit samples to ±1."""
    if frame.seconds == LONG_FRAME_S:
        window = np.exp(-0.5 * (np.linspace(-1, 1, frame.length) / 0.4) ** 2)
    else:
        window = np.hamming(frame.length)
    return (window / FULL_SCALE).astype(np.float32)


def fold(samples: np.ndarray, hop: int) -> np.ndarray:
    """Return the samples with a column for each hop, padded with zeros.

    Sample i of eight successive frames then lies side by side, and is one load.
    """
    hops = np.empty((hop, len(samples) // hop + 2 * LANES), np.float32)
    _fold(samples, hops)
    return hops


@kernel
def _fold(samples: np.ndarray, hops: np.ndarray) -> None:
    hop, whole = len(hops), len(samples) // len(hops)
    for i in range(hop):
        row, column = hops[i], samples[i::hop]
        for t in range(len(column)):
            row[t] = column[t]
        row[whole + (i < len(samples) % hop) :] = 0


def spectra(hops: np.ndarray, frame: Frame, frames: int, *, low_bins: int = 0) -> Spectra:
    """Return the spectra of the first `frames` windowed frames of folded samples."""
    groups, size = count_groups(frames), frame.fft_size
    result = Spectra(buffer(groups, size // 2 + 1), buffer(groups, 2 * low_bins))
    _spectra(hops, _window(frame), fft.plan(size), buffer(size + 2), result)
    return result


@kernel
def _spectra(
    hops: np.ndarray, window: np.ndarray, plan: fft.Plan, work: np.ndarray, out: Spectra
) -> None:
    z, hop = lanes(work), len(hops)
    for group in range(len(out.magnitudes)):
        for start in range(0, len(window), hop):
            samples = lanes(hops, group * LANES + start // hop)
            weights, places = window[start : start + hop], plan.places[start:]
            for i in range(len(weights)):
                z[places[i]] = samples[i] * weights[i]
        for place in plan.places[len(window) :]:
            z[place] = 0

        fft.transform(z, plan.twiddles)

        magnitude, low_bins = lanes(out.magnitudes[group]), lanes(out.low_bins[group])
        for k in range(len(magnitude)):
            real, imag = fft.read(z, k)
            magnitude[k] = math.sqrt(real * real + imag * imag)
        for i in range(len(low_bins)):
            low_bins[i] = z[i]


@helper
def square(magnitude: Strip, power: Strip) -> None:
    for k in range(len(power)):
        power[k] = magnitude[k] * magnitude[k]


@helper
def flux(magnitudes: np.ndarray, group: int, first_bin: int, stop_bin: int) -> Lanes:
    """Return the RMS change of some bins since the frame before. Frame 0's means nothing."""
    now, before = lanes(magnitudes[group]), lanes(magnitudes[max(group - 1, 0)])
    total = 0.0
    for k in range(first_bin, stop_bin):
        change = now[k] - preceding(before[k], now[k])
        total += change * change
    return math.sqrt(total / (stop_bin - first_bin))
