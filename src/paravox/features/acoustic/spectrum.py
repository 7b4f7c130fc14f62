"""From samples to spectra, which later stages read as (group of frames, bin, lane) arrays."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.acoustic.timing import LONG_FRAME_S, Frame
from paravox.features.acoustic.waveform import FULL_SCALE
from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    buffer,
    count_groups,
    helper,
    item,
    kernel,
    lanes,
    preceding,
    scratch,
    squared_size,
)

_CACHED_HOPS = 64  # So many stay in the processor's nearest cache while they are folded.


class Spectra(NamedTuple):
    magnitudes: np.ndarray
    low_bins: np.ndarray  # The first bins as complex numbers, for the formants.


@cache
def window(frame: Frame) -> np.ndarray:
    """Return the frame's window, scaled to bring 16-bit samples to ±1."""
    if frame.seconds == LONG_FRAME_S:
        window = np.exp(-0.5 * (np.linspace(-1, 1, frame.length) / 0.4) ** 2)
    else:
        window = np.hamming(frame.length)
    return (window / FULL_SCALE).astype(np.float32)


def fold(samples: np.ndarray, hop: int) -> np.ndarray:
    """Return the samples with a column for each hop, padded with zeros.

    Sample i of successive frames then lies side by side, and is one load.
    """
    hops = np.empty((hop, len(samples) // hop + 2 * LANES), np.float32)
    _fold(samples, hops)
    return hops


@kernel
def _fold(samples: np.ndarray, hops: np.ndarray) -> None:
    hop = len(hops)
    hops[:, len(samples) // hop :] = 0
    for first in range(0, hops.shape[1], _CACHED_HOPS):
        part = samples[first * hop : (first + _CACHED_HOPS) * hop]
        for i in range(hop):
            row, column = hops[i, first:], part[i::hop]
            for t in range(len(column)):
                row[t] = column[t]


def spectra(
    hops: np.ndarray,
    frame: Frame,
    frames: int,
    *,
    low_bins: int = 0,
    firsts: np.ndarray | None = None,
) -> Spectra:
    """Return the spectra of the first `frames` windowed frames of folded samples.

    `firsts` takes the place of each frame's first sample.
    """
    groups, size = count_groups(frames), frame.fft_size
    result = Spectra(buffer(groups, size // 2 + 1), buffer(groups, 2 * low_bins))
    firsts = hops[0] if firsts is None else firsts
    _spectra(hops, firsts, window(frame), fft.plan(size), scratch(size), result)
    return result


@kernel
def _spectra(
    hops: np.ndarray,
    firsts: np.ndarray,
    window: np.ndarray,
    plan: fft.Plan,
    work: np.ndarray,
    out: Spectra,
) -> None:
    z = lanes(work)
    for group in range(len(out.magnitudes)):
        cut(hops, group, window, z)
        z[0] = lanes(firsts)[group * LANES] * window[0]
        transform(z, plan, lanes(out.magnitudes[group]))
        low_bins = lanes(out.low_bins[group])
        for k in range(len(low_bins) // 2):
            fft.write(low_bins, k, fft.bins(z, plan, k)[0])


@helper
def cut(hops: np.ndarray, group: int, window: np.ndarray, z: Strip) -> None:
    """Fill `z` with a group of windowed frames, and then zeros."""
    for row in range(len(hops)):
        samples, i, column = lanes(hops[row]), row, group * LANES
        while i < len(window):
            z[i] = samples[column] * item(window, i)
            i, column = i + len(hops), column + 1
    for i in range(len(window), len(z)):
        z[i] = 0


@helper
def transform(z: Strip, plan: fft.Plan, magnitude: Strip) -> None:
    """Transform the frames in `z`, and fill `magnitude` with the sizes of their bins."""
    fft.transform(z, plan)
    for k in range(len(z) // 4 + 1):
        low, high = fft.bins(z, plan, k)
        magnitude[k] = math.sqrt(squared_size(low))
        magnitude[len(z) // 2 - k] = math.sqrt(squared_size(high))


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
