"""Synthetic recordings for the tests of extraction."""

from dataclasses import replace
from functools import cache

import numpy as np
import soundfile

from paravox.audio import RATE, Recording, Signal
from paravox.corpus import Clip


def voice(seconds=1.0, rate=16000, seed=0):
    """Return 16-bit samples, as floats, of a gliding buzz that comes and goes in noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    cycles = np.cumsum(rng.uniform(110, 220) * (1 + 0.2 * np.sin(3 * time))) / rate
    buzz = (cycles % 1 - 0.5) * np.maximum(0, np.sin(11 * time))
    signal = 0.5 * buzz + rng.normal(0, 0.005, len(time))
    return (np.round(signal * 32768) / 32768).astype(np.float32)


@cache
def talk():
    """Return 4 s of a low voice with gliding formants, which Silero takes for speech."""
    rng, time = np.random.default_rng(2), np.arange(4 * RATE) / RATE

    def wander(low, high, per_s):
        knots = np.arange(0, 5, 1 / per_s)
        return np.interp(time, knots, rng.uniform(low, high, len(knots)))

    pitch = wander(80, 125, 4)
    formants = wander(250, 800, 8), wander(900, 2300, 8), wander(2300, 3000, 8), 3600
    phase, signal = 2 * np.pi * np.cumsum(pitch) / RATE, 0
    for n in range(1, 40):
        poles = [1 - (n * pitch / hz) ** 2 + 100j * n * pitch / hz**2 for hz in formants]
        signal += np.real(np.exp(1j * n * phase) / n / np.prod(poles, axis=0))
    signal *= 0.6 - 0.4 * np.cos(2 * np.pi * 4 * time)
    return 0.3 * signal / np.abs(signal).max()


def conversation(spans, seconds):
    """Return 16-bit samples, as floats, with `talk` in the spans and a room's noise throughout."""
    signal = np.random.default_rng(0).normal(0, 3e-4, round(seconds * RATE))
    for start, end in spans:
        part = signal[round(start * RATE) : round(end * RATE)]
        part += np.resize(talk(), len(part))
    return (np.round(signal * 32768) / 32768).astype(np.float32)


def saved(path, signal, rate=16000):
    soundfile.write(path, np.round(signal * 32768).astype(np.int16), rate)
    return Clip(path.name, path)


def read(clip, rate=RATE, channel=None):
    return replace(Recording.of(clip), channel=channel).read(rate)


def from_array(signal, sampling_rate, rate=RATE, channel=None):
    return Recording(Signal(signal, sampling_rate), channel=channel).read(rate)
