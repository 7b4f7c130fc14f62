"""Inputs that only networks read: the waveform, 40 log-mel bands, and MFCCs with their deltas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paravox.audio.samples import span
from paravox.features.base import Feature, FeatureSet, Level
from paravox.features.spectrograms import band_power, mel_corners, triangles
from paravox.runtime import one_blas_thread

BANDS = 40
CEPSTRA = 13
WINDOW_S = 0.0256
HOP_S = 0.010


@dataclass(frozen=True)
class NetworkInput(FeatureSet):
    levels: tuple[Level, ...] = ("frames",)
    width: int = 1

    offered = False
    cost = "negligible"

    def columns(self, level: Level) -> list[str]:
        return [f"{self.name}[{column}]" for column in range(self.width)]

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        arrays = {"waveform": signal[:, None]}
        names = [feature.name for feature in features]
        if set(names) - {"waveform"}:
            arrays["log-mel"] = log_mel(signal, rate)
        if "mfcc" in names:
            arrays["mfcc"] = mfcc(arrays["log-mel"])
        return [arrays[name] for name in names]


def log_mel(signal: np.ndarray, rate: int) -> np.ndarray:
    """Return the natural log of the power in mel bands from 64 Hz, after Milde & Biemann (2015)."""
    emphasised = np.r_[signal[:1], signal[1:] - 0.97 * signal[:-1]]
    window = np.hamming(span(WINDOW_S, rate)).astype(np.float32)
    fft_size = 1 << (len(window) - 1).bit_length()
    bank = triangles(mel_corners(BANDS, 64, rate / 2), fft_size, rate)
    return np.log(np.maximum(band_power(emphasised, window, span(HOP_S, rate), bank), 1e-5))


def mfcc(bands: np.ndarray) -> np.ndarray:
    """Return cepstral coefficients 0 to 12 of log bands, their deltas, and the deltas of those."""
    cosines = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(CEPSTRA)))
    with one_blas_thread():
        cepstra = bands @ cosines * np.sqrt(2 / BANDS)
    deltas = _slopes(cepstra)
    return np.hstack([cepstra, deltas, _slopes(deltas)], dtype=np.float32)


def _slopes(frames: np.ndarray) -> np.ndarray:
    """Return the regression slope over five frames, with the first and last repeated."""
    padded = np.pad(frames, ((2, 2), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
