"""What a clip is like as a recording: its length, level, band and identity."""

from dataclasses import dataclass, field

import numpy as np

from paravox.audio import Audio
from paravox.audio.preparation import sounding
from paravox.audio.samples import RATE, SHORTEST_S, span
from paravox.audio.utterances import SPEECH
from paravox.errors import SilentAudioError, TooShortError
from paravox.features.spectrograms import band_power, hann
from paravox.runtime import digest

STEP = 2.0**-15  # The smallest step of 16-bit audio, below which the analysis sees only zeros.
_SPEECH_S = 10  # Speech is sought in so much of a clip.
_BLOCK = 256
_SILENCE_DB = -40  # Relative to the loudest block.
_FULL_SCALE = 0.999
_BAND_DB = -60  # Relative to the peak of the mean spectrum.
_BAND_FRAMES = 64
_MOMENT = RATE // 20
_ZERO_DB = -110.0  # Below the rounding noise of 16-bit audio.
_FAINT_DB = 20.0  # This far below `quiet_db`, a window is silent even if it is not steady.
_SWING_DB = 6.0  # Speech swings by more than this. The noise of a room, clicks aside, does not.


@dataclass(frozen=True, slots=True)
class AudioStats:
    seconds: float
    level_db: float  # RMS, relative to full scale.
    silence_share: float  # Of the time; silence is 40 dB below the loudest moment.
    clipped_share: float  # Of the samples.
    original_rate: int
    bandwidth_hz: float  # The highest frequency that carries sound.
    digest: str  # Of the decoded samples, so the same in any lossless format.
    speech_share: float | None = None  # Of its sound. Measured only in a few training clips.
    # Made only for the search for duplicates.
    fingerprint: np.ndarray = field(default_factory=lambda: np.empty(0), compare=False, repr=False)


def require_length(audio: Audio, shortest_s: float = SHORTEST_S) -> None:
    if len(audio.samples) < span(shortest_s, audio.rate):
        raise TooShortError(
            f"{len(audio.samples) / audio.rate:.3g} s of audio is too short to analyse. "
            f"It takes at least {shortest_s:g} s."
        )


def measure(audio: Audio) -> AudioStats:
    """Describe a clip. Raises an error if it is too short to analyse or digitally silent."""
    signal = audio.samples
    require_length(audio)
    low, high = float(signal.min()), float(signal.max())
    peak = max(-low, high)
    if peak < STEP or low == high:
        raise SilentAudioError("it holds only digital silence. Check the recording.")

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


def speech_share(audio: Audio) -> float:
    """Return how much of the sound at a clip's start is speech."""
    samples = audio.samples[sounding(audio.samples).start :][: _SPEECH_S * RATE]
    spoken = sum(last - first for first, last in SPEECH.spans([samples], RATE))
    return min(1.0, spoken / len(samples[sounding(samples)]))


def _bandwidth_hz(signal: np.ndarray, rate: int) -> float:
    """Find the band in the samples, since telephone audio is often stored at a higher rate."""
    hop = max(_BLOCK, len(signal) // _BAND_FRAMES)
    window = hann(_BLOCK)
    power = band_power(signal, window, hop, None).mean(axis=0)[2:]  # Without any offset.
    dither = STEP**2 / 2 * float(window @ window)  # Rounding to 16 bits fills the whole band.
    floor = np.clip(dither, power.max() * 10 ** (_BAND_DB / 10), power.max() / 100)
    return float(np.flatnonzero(power >= floor)[-1] + 2) * rate / _BLOCK


def is_silent(samples: np.ndarray, quiet_db: float) -> bool:
    """Tell whether a window stays below `quiet_db`, and is either steady or far below it.

    Level alone would not do: speech on a quiet recording is as faint as the noise on a loud one.
    """
    count = max(1, len(samples) // _MOMENT)
    starts = np.linspace(0, len(samples), count, endpoint=False).astype(int)
    loudest_db = _levels_db(samples - samples.mean(dtype=float), starts).max()
    if loudest_db >= quiet_db:
        return False
    if loudest_db < quiet_db - _FAINT_DB:
        return True
    # Differencing removes rumble, whose level wanders. Gaps of zeros must not count as a swing.
    levels_db = _levels_db(np.diff(samples, prepend=samples[0]), starts)
    heard_db = levels_db[levels_db > _ZERO_DB]
    return not len(heard_db) or np.ptp(np.quantile(heard_db, [0.15, 0.85])) < _SWING_DB


def _levels_db(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    power = np.add.reduceat(np.square(samples, dtype=float), starts) * len(starts) / len(samples)
    return 10 * np.log10(power + 1e-20)
