"""Whether a voice is too high for the pitch range of ComParE or of the GeMAPS sets."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from paravox.features.base import Feature
from paravox.features.registry import columns

_FRAME_S = 0.032
_MOST_FRAMES = 12
_TOP_HARMONIC_HZ, _TOP_PITCH_HZ = 4500, 2000
_LEAST_PERIODICITY = 0.4
_LEAST_HIGH_SHARE = 0.25


class PitchColumn(NamedTuple):
    place: int
    ceiling_hz: float
    in_semitones: bool

    def upper_hz(self, values: np.ndarray) -> float:
        """Return about the upper quartile of the voiced frames' pitch, or 0 if there are none."""
        if len(values) == 1:
            pitch = float(values[0, self.place])
        else:
            voiced = values[:, self.place][values[:, self.place] > 0]
            upper = len(voiced) * 3 // 4
            pitch = float(np.partition(voiced, upper)[upper]) if len(voiced) else 0.0
        return 27.5 * 2 ** (pitch / 12) if pitch and self.in_semitones else pitch


_PITCH_COLUMNS = {
    "F0final_sma": (620, False),
    "F0final_sma_quartile3": (620, False),
    "F0semitoneFrom27.5Hz_sma3nz": (1000, True),
    "F0semitoneFrom27.5Hz_sma3nz_percentile80.0": (1000, True),
}


@cache
def pitch_column(feature: Feature) -> PitchColumn | None:
    for place, name in enumerate(columns(feature)):
        if name in _PITCH_COLUMNS:
            return PitchColumn(place, *_PITCH_COLUMNS[name])
    return None


def may_be_halved(pitch_hz: float, ceiling_hz: float) -> bool:
    """A pitch above the range reads as a fraction of itself, in the range's top octave."""
    return pitch_hz > 0.48 * ceiling_hz


def pitch_is_above(ceiling_hz: float, blocks: Iterable[np.ndarray], rate: int) -> bool:
    """Tell whether loud frames often have harmonics that lie further apart than the ceiling.

    A frame's magnitude spectrum is matched against combs. Unlike the power spectrum, it lets no
    harmonic that a formant lifts pass for the fundamental.
    """
    window, combs, above = _combs(ceiling_hz, rate)
    high = looked_at = 0
    for block in blocks:
        frames = block[: len(block) - len(block) % len(window)].reshape(-1, len(window))
        if not len(frames):
            continue
        energy = np.einsum("ij,ij->i", frames, frames)
        loud = np.flatnonzero(energy >= energy.max() / 20)
        frames = frames[loud[:: math.ceil(len(loud) / _MOST_FRAMES)]]
        spectra = np.abs(np.fft.rfft(frames * window)[:, : len(combs)])
        fits = spectra @ combs
        periodic = fits.max(axis=1) > _LEAST_PERIODICITY * spectra.sum(axis=1)
        high += int(np.count_nonzero(periodic & (fits.argmax(axis=1) >= above)))
        looked_at += len(frames)
    return high >= max(1, _LEAST_HIGH_SHARE * looked_at)


@cache
def _combs(ceiling_hz: float, rate: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Return a window, a (bins, pitches) matrix of combs, and the first pitch above the ceiling."""
    window = np.hanning(round(_FRAME_S * rate)).astype(np.float32)
    bins_hz = np.fft.rfftfreq(len(window), 1 / rate)
    pitches_hz = np.geomspace(ceiling_hz / 3, _TOP_PITCH_HZ, 128)
    combs = np.cos(2 * np.pi * bins_hz[bins_hz <= _TOP_HARMONIC_HZ, None] / pitches_hz)
    return window, combs.astype(np.float32), int(np.searchsorted(pitches_hz, ceiling_hz))
