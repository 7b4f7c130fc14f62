"""Synthetic signals for the engine's tests."""

import numpy as np

from paravox.demo import CLIP_SPREAD, USUAL_VOICE, Voice, babble
from paravox.features import feature_set
from paravox.features.acoustic import Acoustic, names
from paravox.features.base import Feature
from tests.sounds import from_array

EVERYTHING = [
    Feature(name, level)
    for name in ("compare", "egemaps", "gemaps", "voc")
    for level in feature_set(name).levels
]


def speech(seconds, *, rate=16000, seed=0):
    """A babbling voice of its own for each seed, with a noisy pause in the middle."""
    rng = np.random.default_rng(seed)
    voice = Voice(*(USUAL_VOICE * rng.lognormal(0, 2 * np.array(CLIP_SPREAD))))
    voice = voice._replace(pitch_hz=rng.uniform(90, 300))
    signal = babble(voice, seconds, rng)
    pause = slice(int(0.45 * len(signal)), int(0.6 * len(signal)))
    signal[pause] = rng.normal(0, 0.002, len(signal[pause]))
    signal = from_array(signal, 16000, rate=rate).samples
    return signal + rng.normal(0, 3e-4, len(signal)).astype(np.float32)


def buzz(hz, seconds=1.0, *, rate=16000, harmonics=8, noise=1e-3, seed=0):
    """A steady tone whose harmonic h has the amplitude 0.2 / h."""
    time_s = np.arange(round(seconds * rate)) / rate
    tone = sum(0.2 / h * np.sin(2 * np.pi * h * hz * time_s) for h in range(1, harmonics + 1))
    return (tone + np.random.default_rng(seed).normal(0, noise, len(time_s))).astype(np.float32)


def duet(seconds):
    """Two steady voices, between which the pitch search never makes up its mind."""
    return (buzz(176, seconds, harmonics=4) + buzz(242, seconds, harmonics=4, seed=1)) / 2


def table(signal, name, level="frames", rate=16000):
    """Return the engine's values by column name."""
    feature = Feature(name, level)
    (rows,) = Acoustic.compute(signal, rate, [feature])
    return dict(zip(names.columns(feature), rows.T, strict=True))
