"""Synthetic voices whose pulses, noise and formants are known."""

import numpy as np
import soxr
from scipy.signal import lfilter

AH = (730, 1090, 2440, 3400, 4500)  # A man's vowels.
EE = (280, 2250, 2900, 3600, 4500)
OO = (320, 870, 2240, 3400, 4500)
BANDWIDTHS = (80, 90, 120, 160, 220)


def pulse_train(times_s, amplitudes, length, rate):
    """Return band-limited impulses, which may lie between samples."""
    taps = np.arange(-31, 33)
    places = np.floor(times_s * rate).astype(int)[:, None] + taps
    distances = places - times_s[:, None] * rate
    shapes = np.sinc(0.95 * distances) * np.cos(np.pi * distances / 64) ** 2
    train = np.zeros(length + 128)
    np.add.at(train, places + 32, shapes * np.reshape(amplitudes, (-1, 1)))
    return train[32 : 32 + length]


def resonate(source, formants, rate):
    for hertz, width in zip(formants, BANDWIDTHS, strict=False):
        pole = np.exp((2j * hertz - width) * np.pi / rate)
        source = lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], source)
    return source


def with_noise(signal, snr_db, seed=0):
    noise = np.random.default_rng(seed).normal(size=len(signal))
    return (signal + noise * signal.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def vowel(f0=120, seconds=1.0, rate=16000, *, formants=AH, periods=1, amplitudes=1, snr_db=60):
    """`periods` and `amplitudes` are factors for successive cycles, and repeat."""
    count = int(1.5 * f0 * seconds)
    times_s = np.cumsum(np.resize(periods, count) / f0)
    times_s = times_s[times_s < seconds]
    source = pulse_train(times_s, np.resize(amplitudes, len(times_s)), round(seconds * rate), rate)
    # The glottis and the lips together leave a fall of 6 dB an octave.
    source = lfilter([1], [1, -np.exp(-2 * np.pi * 50 / rate)], source - source.mean())
    signal = resonate(source, formants, rate)
    return with_noise(0.3 * signal / np.abs(signal).max(), snr_db)


def full_band(signal):
    """Return 16 kHz audio at 44.1 kHz, with noise above 8 kHz that is 30 dB below the signal."""
    wide = soxr.resample(signal, 16000, 44100)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=len(wide)))
    hiss = np.fft.irfft(spectrum * (np.fft.rfftfreq(len(wide), 1 / 44100) > 8000), len(wide))
    return (0.8 * (wide + hiss * wide.std() / hiss.std() * 10**-1.5)).astype(np.float32)
