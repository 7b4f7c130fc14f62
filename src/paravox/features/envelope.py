"""`envelope`: a sound's level and rough spectrum every 10 ms, from which events get their edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paravox.audio import RATE
from paravox.features.base import Feature, FeatureSet, Level
from paravox.features.spectrograms import band_power, hann, mel_corners, triangles

FRAME_RATE = 100
PAST, AHEAD = 600, 300  # The frames among which `in_context` finds the peak.

_HOP, _WINDOW, _BANDS = RATE // FRAME_RATE, 640, 16
_HARMONIC_BINS = slice(4, 160)  # 100 Hz to 4 kHz.
_NEIGHBOURS = np.array([-30, -20, -12, -6, -3, 0, 3, 6, 12, 20, 30])
_DEPTH_DB = 60


@dataclass(frozen=True)
class Envelope(FeatureSet):
    levels: tuple[Level, ...] = ("frames",)

    rates = RATE, RATE
    offered = False
    cost = "negligible"

    def columns(self, level: Level) -> list[str]:
        return ["level_db", "ripple", *(f"share[{band}]" for band in range(_BANDS))]

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        """Frame t is centred on the 10 ms from t / `FRAME_RATE`."""
        padded = np.pad(signal - signal.mean(), (_WINDOW - _HOP) // 2, "reflect")
        bins = band_power(padded, hann(_WINDOW), _HOP, None) + 1e-10
        bands = bins @ triangles(mel_corners(_BANDS, 80, RATE / 2), _WINDOW, RATE)
        total = bands.sum(axis=1, keepdims=True)
        ripple = np.log10(bins[:, _HARMONIC_BINS]).std(axis=1, keepdims=True)
        rows = np.hstack([10 * np.log10(total), ripple, np.log10(bands / total + 1e-5)])
        return [rows] * len(features)


def in_context(envelope: np.ndarray, frames: slice, ahead: int = AHEAD) -> np.ndarray:
    """Describe some frames by their surroundings. Levels are relative to the peak nearby."""
    from scipy import ndimage

    maximum = partial(ndimage.maximum_filter1d, mode="nearest")
    minimum = partial(ndimage.minimum_filter1d, mode="nearest")
    mean = partial(ndimage.uniform_filter1d, axis=0, mode="nearest")
    fill_dips = partial(ndimage.grey_closing, size=11, mode="nearest")
    cut_bursts = partial(ndimage.grey_opening, size=9, mode="nearest")

    peak_db = maximum(envelope[:, 0], PAST + ahead + 1, origin=(PAST - ahead) // 2)
    level = np.maximum(envelope[:, 0] - peak_db, -_DEPTH_DB) / 20
    filled, cut = fill_dips(level), cut_bursts(level)
    shapes = [filled, cut, cut_bursts(filled), fill_dips(cut)]
    shapes += [maximum(level, size) for size in (31, 81)]
    shapes += [minimum(level, 401, origin=110), mean(level, 401, origin=110)]
    shapes += [mean(envelope[:, 1:], size) for size in (5, 31)]
    nearby = np.arange(len(level))[frames, None] + _NEIGHBOURS
    return np.column_stack([level.take(nearby, mode="clip"), *(one[frames] for one in shapes)])
