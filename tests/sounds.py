"""Synthetic recordings for the tests of extraction."""

from dataclasses import replace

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


def saved(path, signal, rate=16000):
    soundfile.write(path, np.round(signal * 32768).astype(np.int16), rate)
    return Clip(path.name, path)


def read(clip, rate=RATE, channel=None):
    return replace(Recording.of(clip), channel=channel).read(rate)


def from_array(signal, sampling_rate, rate=RATE, channel=None):
    return Recording(Signal(signal, sampling_rate), channel=channel).read(rate)
