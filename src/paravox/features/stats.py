"""What a clip is like as a recording: its length, level, band and identity."""

from dataclasses import dataclass

import numpy as np

from paravox.audio import Audio
from paravox.audio.samples import span
from paravox.errors import InputError
from paravox.features.acoustic.timing import LONG_FRAME_S
from paravox.features.spectrograms import band_power, hann
from paravox.runtime import digest

_STEP = 2.0**-15  # The smallest step of 16-bit audio, below which the analysis sees only zeros.
_BLOCK = 256
_SILENCE_DB = -40  # Relative to the loudest block.
_FULL_SCALE = 0.999
_BAND_DB = -60  # Relative to the peak of the mean spectrum.
_BAND_FRAMES = 64


@dataclass(frozen=True, slots=True)
class AudioStats:
    seconds: float
    level_db: float  # RMS, relative to full scale.
    silence_share: float  # Of the time; silence is 40 dB below the loudest moment.
    clipped_share: float  # Of the samples.
    original_rate: int
    bandwidth_hz: float  # The highest frequency that carries sound.
    digest: str  # Of the decoded samples, so the same in any lossless format.


def require_length(samples: int, rate: int, name: str, shortest_s: float = LONG_FRAME_S) -> None:
    if samples < span(shortest_s, rate):
        raise InputError(
            f"{name}: {samples / rate:.3g} s of audio is too short to analyse. "
            f"It takes at least {shortest_s:g} s."
        )


def profile(audio: Audio, name: str) -> AudioStats:
    """Describe a clip. Raises `InputError` if it is too short to analyse or digitally silent."""
    signal = audio.samples
    require_length(len(signal), audio.rate, name)
    low, high = float(signal.min()), float(signal.max())
    peak = max(-low, high)
    if peak < _STEP or low == high:
        raise InputError(f"{name}: it holds only digital silence. Check the recording.")

    blocks = signal[: len(signal) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    energy = np.einsum("ij,ij->i", blocks, blocks)
    rest = signal[blocks.size :]
    mean_square = (energy.sum(dtype=float) + float(rest @ rest)) / len(signal)
    clipped = np.count_nonzero(np.abs(signal) >= _FULL_SCALE) if peak >= _FULL_SCALE else 0
    return AudioStats(
        seconds=len(signal) / audio.rate,
        level_db=float(10 * np.log10(mean_square)),
        silence_share=float(np.mean(energy <= energy.max() * 10 ** (_SILENCE_DB / 10))),
        clipped_share=int(clipped) / len(signal),
        original_rate=audio.original_rate,
        bandwidth_hz=min(_bandwidth_hz(signal, audio.rate), audio.original_rate / 2),
        digest=digest(signal),
    )


def _bandwidth_hz(signal: np.ndarray, rate: int) -> float:
    """Find the band in the samples, since telephone audio is often stored at a higher rate."""
    hop = max(_BLOCK, len(signal) // _BAND_FRAMES)
    window = hann(_BLOCK)
    power = band_power(signal, window, hop, None).mean(axis=0)[2:]  # Without any offset.
    dither = _STEP**2 / 2 * float(window @ window)  # Rounding to 16 bits fills the whole band.
    floor = np.clip(dither, power.max() * 10 ** (_BAND_DB / 10), power.max() / 100)
    return float(np.flatnonzero(power >= floor)[-1] + 2) * rate / _BLOCK
