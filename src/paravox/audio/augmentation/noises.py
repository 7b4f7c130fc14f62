"""Noises: the user's own, and synthetic ones that are steady, swell, knock or have a pitch."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from paravox.audio.augmentation.channels import curve, log_uniform
from paravox.audio.samples import RATE

_KNOTS_HZ = np.geomspace(30, RATE / 2, 24)
_STEP = RATE // 500  # Of an envelope.


def recorded_noise(rng: np.random.Generator, size: int, sounds: Sequence[np.ndarray]) -> np.ndarray:
    """Return a stretch of one of the sounds, which is repeated if need be."""
    sound = sounds[int(rng.integers(len(sounds)))]
    return sound.take(rng.integers(len(sound)) + np.arange(size), mode="wrap")


def synthetic_noise(rng: np.random.Generator, size: int) -> np.ndarray:
    """Return noise of any level. `size` should suit the Fourier transform."""
    kind = (_steady, _steady, _swelling, _knocking, _voiced)[rng.integers(5)]
    return kind(rng, size)


def _steady(rng: np.random.Generator, size: int) -> np.ndarray:
    """Fans, rain and traffic: from white to brown, with resonances."""
    bins = size // 2 + 1
    white = (rng.random(2 * bins, np.float32) - 0.5).view(np.complex64)
    return fft.irfft(white * _colour(rng, bins), size)


def _swelling(rng: np.random.Generator, size: int) -> np.ndarray:
    """Wind, water and passing cars."""
    depth_db = rng.uniform(3, 12)
    gain_db = depth_db * _wander(rng, size, log_uniform(rng, 0.7, 12))
    return _steady(rng, size) * _held(10 ** (gain_db / 20), size)


def _knocking(rng: np.random.Generator, size: int) -> np.ndarray:
    """Steps, doors and dishes: bursts that die away."""
    steps = size // _STEP + 1
    count = 1 + rng.poisson(log_uniform(rng, 0.3, 8) * size / RATE)
    strikes = np.bincount(rng.integers(steps, size=count), rng.random(count), steps)
    decay_steps = log_uniform(rng, 0.005, 0.15) * RATE / _STEP
    envelope = np.convolve(strikes, np.exp(-np.arange(6 * decay_steps) / decay_steps))
    return _steady(rng, size) * _held(envelope + 0.01, size)


def _voiced(rng: np.random.Generator, size: int) -> np.ndarray:
    """Far voices, animals, alarms and engines: harmonic sounds that glide, come and go."""
    total = np.zeros(size, np.float32)
    for _ in range(rng.integers(1, 4)):
        glide = rng.uniform(0, 0.25) * _wander(rng, size, rng.uniform(1, 8))
        pitch_hz = log_uniform(rng, 80, 1000) * 2**glide
        cycles = np.cumsum(_held(pitch_hz / RATE, size), dtype=np.float64)
        pulses = np.square((cycles - np.floor(cycles)).astype(np.float32)) - np.float32(1 / 3)
        syllables = np.maximum(_wander(rng, size, log_uniform(rng, 1, 8)) + rng.random(), 0.01)
        total += pulses * _held(syllables, size)
    spectrum = fft.rfft(total)
    return fft.irfft(spectrum * _colour(rng, len(spectrum), tilt_db=6), size)


def _colour(rng: np.random.Generator, bins: int, tilt_db: float = 0) -> np.ndarray:
    octaves = np.log2(np.maximum(_KNOTS_HZ / log_uniform(rng, 60, 1000), 1))
    gain_db = (tilt_db + rng.uniform(-8, 1)) * octaves
    gain_db += rng.normal(0, rng.uniform(0, 6), len(octaves))
    return curve(bins, _KNOTS_HZ, 10 ** (gain_db / 20))


def _wander(rng: np.random.Generator, size: int, turns_per_s: float) -> np.ndarray:
    """Return a random curve of about unit deviation, with a value for each step."""
    turns = np.arange(size // _STEP + 1) * (turns_per_s * _STEP / RATE) + rng.random()
    knots = np.arange(int(turns[-1]) + 2)
    return np.interp(turns, knots, rng.standard_normal(len(knots)))


def _held(envelope: np.ndarray, size: int) -> np.ndarray:
    return np.repeat(envelope.astype(np.float32), _STEP)[:size]
