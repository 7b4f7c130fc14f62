"""Six changes to test clips, made with real material that no training meets."""

import zlib
from functools import cache

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import signal as dsp

from benchmarks.common import CORPORA

RATE = 16_000


@cache
def material(folder, label=None):
    table = pd.read_csv(CORPORA / folder / "labels.csv")
    files = table.file if label is None else table.file[table.label == label]
    sounds = (soundfile.read(CORPORA / folder / f, dtype="float32", always_2d=True) for f in files)
    return [soxr.resample(samples[:, 0], rate, RATE) for samples, rate in sounds]


def rms(signal):
    return np.sqrt(np.mean(np.square(signal)))


def pick(rng, sounds):
    return sounds[rng.integers(len(sounds))]


def pauses(signal, rng):
    """2 s of white noise at -60 dBFS at each end."""
    before, after = rng.normal(0, 1e-3, (2, 2 * RATE))
    return np.concatenate([before, signal, after])


def silence(signal, rng):
    return np.pad(signal, 2 * RATE)


def level(signal, rng):
    return signal * 10 ** (-18 / 20)


def noise(signal, rng):
    """Street and house noise at 15 dB SNR. Some of the recordings end in digital silence."""
    sound = np.resize(np.trim_zeros(pick(rng, material("esc", "noise"))), len(signal))
    return signal + sound * rms(signal) / rms(sound) * 10 ** (-15 / 20)


def _through(signal, response):
    """Convolve, keep up to half a second of the tail, and restore the level."""
    response = response[max(np.abs(response).argmax() - 32, 0) :][: 3 * RATE]
    heard = dsp.fftconvolve(signal, response)[: len(signal) + RATE // 2]
    return heard * np.linalg.norm(signal) / np.linalg.norm(heard)


def room(signal, rng):
    return _through(signal, pick(rng, material("rooms")))


def microphone(signal, rng):
    return _through(signal, pick(rng, material("loudspeakers")))


_LINE = dsp.butter(4, (300, 3400), "bandpass", fs=8000, output="sos")


def telephone(signal, rng):
    """300 to 3,400 Hz, at 8 kHz, in 8 bits by the μ-law."""
    line = np.clip(dsp.sosfilt(_LINE, soxr.resample(signal, RATE, 8000)), -1, 1)
    codes = np.round(127 * np.log1p(255 * np.abs(line)) / np.log(256))
    return soxr.resample(np.sign(line) * np.expm1(codes / 127 * np.log(256)) / 255, 8000, RATE)


SIX = (pauses, level, noise, room, microphone, telephone)


def apply(change, signal):
    """Return a changed signal as a 16-bit file would hold it. Its samples choose the material."""
    changed = change(signal, np.random.default_rng(zlib.crc32(signal)))
    return (np.round(changed / max(1, np.abs(changed).max()) * 32767) / 32768).astype(np.float32)
