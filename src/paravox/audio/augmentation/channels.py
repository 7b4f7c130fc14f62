"""Synthetic rooms, microphones and telephone lines."""

import math

import numpy as np
from scipy import fft

from paravox.audio.samples import RATE

_BAND_CENTRES_HZ = np.array([125, 500, 2000, 8000])
_DECAY_60_DB = math.log(1000)


def room_response(rng: np.random.Generator) -> np.ndarray:
    """Return an impulse response: direct sound, reflections and a diffuse tail.

    The rooms range from a furnished bedroom with a near microphone to a bare hall with a far one.
    """
    rt60_s = log_uniform(rng, 0.25, 2)
    size = fft.next_fast_len(int(0.8 * rt60_s * RATE), real=True)
    time_s = np.arange(size, dtype=np.float32) / RATE

    # Reflections grow denser with the square of time, until they merge.
    density = np.minimum(0.01 + np.square(time_s / rng.uniform(0.01, 0.08)), 1)
    arrivals = rng.random(size, np.float32) < density
    reflections = fft.rfft(rng.standard_normal(size, np.float32) * arrivals / np.sqrt(density))

    # Air and soft furnishings take the high frequencies first.
    band_rt60_s = rt60_s * rng.uniform([0.7, 0.9, 0.6, 0.3], [1.5, 1.1, 1.0, 0.7])
    tail = np.zeros(size, np.float32)
    for band, own_rt60_s in zip(np.eye(len(band_rt60_s)), band_rt60_s.tolist(), strict=True):
        share = curve(len(reflections), _BAND_CENTRES_HZ, band)
        tail += fft.irfft(reflections * share, size) * np.exp(-_DECAY_60_DB / own_rt60_s * time_s)

    direct_to_reverberant_db = rng.uniform(-18, 6)
    tail /= np.sqrt(np.square(tail).sum())
    tail[0] += amplitude(direct_to_reverberant_db)
    return tail


def microphone_gains(rng: np.random.Generator, bins: int) -> np.ndarray:
    """Return a frequency response: a tilt, broad and narrow resonances, and two band edges."""
    hz = np.geomspace(20, RATE / 2, 128)
    octaves = np.log2(hz / 1000)
    gain_db = rng.normal(0, 2.5) * octaves
    for knots, deviation_db in ((10, 9), (48, 5)):
        resonances_db = rng.normal(0, deviation_db * rng.random(), knots)
        gain_db += np.interp(octaves, np.linspace(octaves[0], octaves[-1], knots), resonances_db)
    low_hz, high_hz = log_uniform(rng, 30, 400), log_uniform(rng, 3000, 12000)
    edges = (1 + (low_hz / hz) ** rng.uniform(2, 8)) * (1 + (hz / high_hz) ** rng.uniform(4, 16))
    return curve(bins, hz, 10 ** (gain_db / 20) / np.sqrt(edges))


def telephone_gains(rng: np.random.Generator, bins: int) -> np.ndarray:
    hz = np.geomspace(20, RATE / 2, 128)
    low_hz, high_hz = rng.uniform(150, 350), rng.uniform(3200, 3800)
    edges = (1 + (low_hz / hz) ** rng.uniform(4, 12)) * (1 + (hz / high_hz) ** rng.uniform(12, 40))
    return curve(bins, hz, (hz < 4000) / np.sqrt(edges))


def curve(bins: int, knots_hz: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate between knots, for the bins of a real Fourier transform."""
    return np.interp(np.linspace(0, RATE / 2, bins), knots_hz, values).astype(np.float32)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def amplitude(gain_db: float) -> float:
    return float(10 ** (gain_db / 20))
