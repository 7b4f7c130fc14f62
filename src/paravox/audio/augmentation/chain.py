"""The way of a sound through a room, past noise, into a microphone and down a line."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import fft

from paravox.audio.augmentation.channels import (
    amplitude,
    microphone_gains,
    room_response,
    telephone_gains,
)
from paravox.audio.augmentation.noises import recorded_noise, synthetic_noise
from paravox.audio.samples import RATE

# How often a copy has each change. All have another level.
_CHANCES = {"pauses": 0.3, "room": 0.5, "noise": 0.5, "microphone": 0.5, "telephone": 0.2}
_LONGEST = 30 * RATE  # A longer clip's copy is of an excerpt.
_SNR_DB = 5, 30
_BED_CHANCE, _BED_SNR_DB = 0.8, (0, 30)
_GAIN_DB = -20, 6
_FULL_SCALE = 2**15 - 1
_LEAST_PEAK = 64  # In steps of 16-bit audio, so that rounding never leaves silence.


def changed(
    signal: np.ndarray,
    rng: np.random.Generator,
    changes: Collection[str],
    noises: Sequence[np.ndarray],
) -> np.ndarray:
    drawn = _draw(rng, changes)
    if len(signal) > _LONGEST:
        # Anywhere around the loudest sample, so that it cannot be all pause.
        start = int(np.abs(signal).argmax() - rng.integers(_LONGEST))
        signal = signal[min(max(start, 0), len(signal) - _LONGEST) :][:_LONGEST]
    energy, length = _norm(signal), len(signal)
    if "pauses" in drawn:
        signal = np.pad(signal, rng.integers(RATE, size=2))

    room = room_response(rng) if "room" in drawn else np.ones(1, np.float32)
    size = fft.next_fast_len(len(signal) + max(len(room), RATE // 32), real=True)
    kept = len(signal) + int(rng.integers(2)) * len(room) // 2  # The tail may be cut off.
    spectrum = fft.rfft(signal, size)
    if "room" in drawn:
        spectrum *= fft.rfft(room, size)
    if "noise" in drawn:
        own = noises and rng.random() < 0.5
        noise = recorded_noise(rng, size, noises) if own else synthetic_noise(rng, size)
        rms = _norm(spectrum) / (size / 2 * length) ** 0.5 * amplitude(-rng.uniform(*_SNR_DB))
        spectrum += fft.rfft(noise * (rms * size**0.5 / _norm(noise)))
    if "microphone" in drawn:
        spectrum *= microphone_gains(rng, len(spectrum))
    if "telephone" in drawn:
        spectrum *= telephone_gains(rng, len(spectrum))
    copy = fft.irfft(spectrum, size)[:kept]

    gain = energy / _norm(copy) * amplitude(rng.uniform(*_GAIN_DB) if "level" in changes else 0)
    peak = float(np.abs(copy).max()) + 1e-30
    gain = min(max(gain * _FULL_SCALE, _LEAST_PEAK / peak), _FULL_SCALE / peak)
    return np.round(copy * gain) / (_FULL_SCALE + 1)


def mixed(
    signal: np.ndarray,
    rng: np.random.Generator,
    changes: Collection[str],
    noises: Sequence[np.ndarray],
) -> np.ndarray:
    """Return a copy whose events keep their times. Most lie on a bed of other sound."""
    size = len(signal)
    copy = changed(signal, rng, set(changes) - {"pauses", "noise"}, ())[:size]
    if "noise" in changes and rng.random() < _BED_CHANCE:
        own = noises and rng.random() < 0.6
        bed = recorded_noise(rng, size, noises) if own else synthetic_noise(rng, size)
        copy += bed * (_norm(copy) / _norm(bed) * amplitude(-rng.uniform(*_BED_SNR_DB)))
    return copy / max(1, float(np.abs(copy).max()))


def _draw(rng: np.random.Generator, changes: Collection[str]) -> set[str]:
    """Draw until a copy would sound different from its clip, if any of the changes can do that."""
    audible = set(changes) - {"pauses", "level"}
    while True:
        drawn = {name for name, chance in _CHANCES.items() if rng.random() < chance} & {*changes}
        if drawn & audible or not audible:
            return drawn


def _norm(values: np.ndarray) -> float:
    """BLAS would round differently on another number of threads."""
    return float(np.square(np.abs(values)).sum()) ** 0.5 + 1e-30
