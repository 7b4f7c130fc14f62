"""Band spectrograms: the `lin` and `mel` inputs of Wagner et al. (2018), and their parts.

A 40 ms periodic Hann window every 20 ms; 64 triangular bands from 0 Hz to half the sample rate;
decibels relative to the clip's maximum, floored at -75.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from tempfile import TemporaryFile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paravox.audio.samples import span
from paravox.features.base import Feature, FeatureSet, Level
from paravox.runtime import one_blas_thread

BANDS = 64
WINDOW_S = 0.040
HOP_S = 0.020
FLOOR_DB = -75.0

# Frames transformed at a time: few enough to stay in the processor's cache.
_CHUNK = 128


def hann(length: int) -> np.ndarray:
    """Return the periodic Hann window."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def mel_corners(bands: int, low_hz: float, high_hz: float) -> np.ndarray:
    """Return `bands` + 2 frequencies that lie evenly in mel = 2595·log10(1 + f/700)."""
    return np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700


def triangles(corners_hz: np.ndarray, fft_size: int, rate: int) -> np.ndarray:
    """Return (bins, bands) weights. Band b rises from corner b to 1 at b + 1 and ends at b + 2."""
    bins_hz = np.fft.rfftfreq(fft_size, 1 / rate)
    bands = [
        np.interp(bins_hz, corners, (0, 1, 0)) for corners in sliding_window_view(corners_hz, 3)
    ]
    return np.column_stack(bands).astype(np.float32)


@one_blas_thread()
def band_power(
    signal: np.ndarray, window: np.ndarray, hop: int, bank: np.ndarray | None
) -> np.ndarray:
    """Return the (frames, bands) power of every whole frame; frame t starts at sample t·`hop`.

    `bank` holds (bins, bands) weights, and sets the length of the FFT. None keeps every bin.
    """
    fft_size = len(window) if bank is None else max(len(window), 2 * (len(bank) - 1))
    width = fft_size // 2 + 1 if bank is None else bank.shape[1]
    if len(signal) < len(window):
        return np.empty((0, width), np.float32)
    frames = sliding_window_view(signal, len(window))[::hop]
    power = np.empty((len(frames), width), np.float32)
    # NumPy stays in single precision, at several times the speed, only if it has to normalise.
    scaled = window * fft_size
    for first in range(0, len(frames), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        spectrum = np.fft.rfft(frames[chunk] * scaled, fft_size, norm="forward")
        bins = spectrum.real**2 + spectrum.imag**2
        power[chunk] = bins if bank is None else bins @ bank
    return power


def decibels(power: np.ndarray, floor_db: float, peak: float | None = None) -> np.ndarray:
    """Return power in dB relative to `peak`, by default its maximum. Silence is at the floor."""
    peak = float(power.max(initial=0)) if peak is None else peak
    if peak < np.finfo(np.float32).tiny:
        return np.full_like(power, floor_db)
    with np.errstate(divide="ignore"):
        return np.maximum(10 * np.log10(power / peak), floor_db)


@dataclass(frozen=True)
class Spectrogram(FeatureSet):
    levels: tuple[Level, ...] = ("frames",)
    shortest_s: float = WINDOW_S
    frame_grid: str = "spectrogram"

    streams = True

    def columns(self, level: Level) -> list[str]:
        return [f"{self.name}[{band}]" for band in range(BANDS)]

    def row_times(
        self, level: Level, rows: range, samples: int, rate: int
    ) -> tuple[np.ndarray, np.ndarray]:
        starts = np.arange(rows.start, rows.stop) * span(HOP_S, rate)
        return starts / rate, (starts + span(WINDOW_S, rate)) / rate

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        return [decibels(power, FLOOR_DB) for power in _powers(signal, rate, features)]

    @classmethod
    def stream(
        cls, blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
    ) -> Iterator[list[np.ndarray]]:
        peaks, pieces = np.zeros(len(features)), 0
        with TemporaryFile() as waiting:  # No decibel is known until the peak is.
            for powers in _stream_powers(blocks, rate, features):
                peaks, pieces = np.maximum(peaks, np.max(powers, (1, 2), initial=0)), pieces + 1
                np.save(waiting, powers)
            waiting.seek(0)
            for _ in range(pieces):
                pairs = zip(np.load(waiting), peaks.tolist(), strict=True)
                yield [decibels(power, FLOOR_DB, peak) for power, peak in pairs]


def _stream_powers(
    blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
) -> Iterator[list[np.ndarray]]:
    # Only whole chunks are taken, since a matrix product rounds differently in another shape.
    length, hop = span(WINDOW_S, rate), span(HOP_S, rate)
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        frames = (len(held) - length + hop) // hop // _CHUNK * _CHUNK
        if frames > 0:
            yield _powers(held[: (frames - 1) * hop + length], rate, features)
            held = held[frames * hop :]
    yield _powers(held, rate, features)


def _powers(signal: np.ndarray, rate: int, features: Sequence[Feature]) -> list[np.ndarray]:
    window, bank = _analysis(rate)
    power = band_power(signal, window, span(HOP_S, rate), bank)
    by_name = dict(zip(("lin", "mel"), np.hsplit(power, 2), strict=True))
    return [by_name[feature.name] for feature in features]


@lru_cache(maxsize=8)
def _analysis(rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the window, and the bands of `lin` beside those of `mel`: one FFT serves both."""
    length = span(WINDOW_S, rate)
    corners = np.linspace(0, rate / 2, BANDS + 2), mel_corners(BANDS, 0, rate / 2)
    return hann(length), np.hstack([triangles(hz, length, rate) for hz in corners])
