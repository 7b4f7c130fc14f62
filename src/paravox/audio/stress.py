"""The changes that `--stress` makes to test clips.

None shares a generator with the training copies: a system must not pass by knowing the simulator.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import scipy  # Loads its signal package, which takes half a second, only when a change is made.
import soundfile
import soxr

from paravox.audio.samples import RATE
from paravox.runtime import digest

_SOUND_M_PER_S = 343.0
_ROOMS = 8  # Of each size.
_TELEPHONE_RATE = 8000


@dataclass(frozen=True)
class Change:
    name: str
    kind: str
    description: str
    make: Callable[[np.ndarray, np.random.Generator], np.ndarray]

    def __call__(self, signal: np.ndarray, seed: int) -> np.ndarray:
        """Return a signal at 16 kHz, changed and as a 16-bit file would hold it."""
        rng = np.random.default_rng(int(digest("stress", self.name, seed, signal), 16))
        changed = self.make(signal, rng)
        changed = changed / max(1.0, np.abs(changed).max())
        return (np.round(changed * 32767) / 32768).astype(np.float32)


def _pauses(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    before, after = rng.normal(0, _rms(signal) / 100 * rng.integers(2), (2, 2 * RATE))
    return np.concatenate([before, signal, after])


def _quieter(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return signal / 10


def _noise(signal: np.ndarray, rng: np.random.Generator, snr_db: float) -> np.ndarray:
    """Add rumble, a hiss with one resonance that swells, and the hum of the mains."""
    time_s = np.arange(len(signal)) / RATE
    rumble, hiss = rng.standard_normal((2, len(signal)))
    rumble = scipy.signal.lfilter([1], [1, -rng.uniform(0.8, 0.99)], rumble)
    hiss = scipy.signal.lfilter(
        *scipy.signal.iirpeak(rng.uniform(300, 3000), rng.uniform(0.5, 3), RATE), hiss
    )
    hiss *= 1 + rng.random() * np.sin(2 * np.pi * (rng.uniform(0.3, 5) * time_s + rng.random()))
    hum = np.abs(np.sin(2 * np.pi * rng.choice([50, 60]) * time_s)) - 2 / np.pi
    shares = np.sqrt(rng.dirichlet([2, 2, 0.5]))
    noise = shares @ [part / _rms(part) for part in (rumble, hiss, hum)]
    return signal + noise * _rms(signal) / _rms(noise) / 10 ** (snr_db / 20)


def _room(
    signal: np.ndarray, rng: np.random.Generator, size_m: tuple[float, ...], rt60_s: float
) -> np.ndarray:
    heard = scipy.signal.fftconvolve(signal, shoebox(size_m, rt60_s, int(rng.integers(_ROOMS))))
    return heard * np.linalg.norm(signal) / np.linalg.norm(heard)


@cache
def shoebox(size_m: tuple[float, ...], rt60_s: float, seed: int) -> np.ndarray:
    """Return an impulse response by the image method (Allen and Berkley 1979)."""
    rng, reach_m = np.random.default_rng(seed), rt60_s * _SOUND_M_PER_S
    offsets = []
    for side in size_m * rng.uniform(0.8, 1.2, 3):
        mouth, microphone = side * rng.uniform(0.15, 0.85, 2)
        shifts = 2 * side * np.arange(-(reach_m // side // 2) - 1, reach_m // side // 2 + 2)
        offsets.append(np.r_[shifts + mouth, shifts - mouth] - microphone)
    x, y, z = np.ix_(*offsets)
    paths_m = np.sqrt(x**2 + y**2 + z**2).ravel()
    paths_m = paths_m[paths_m < reach_m]
    # Real walls scatter, so the loss follows the path's length and the sign is random.
    heights = rng.choice([-1, 1], len(paths_m)) * 1000 ** (-paths_m / reach_m) / paths_m
    delays = (paths_m - paths_m.min()) / _SOUND_M_PER_S * RATE
    return np.bincount(delays.astype(int), heights).astype(np.float32)


def _microphone(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A small capsule: little bass, a dull top, and three peaks or dips."""
    band_hz = rng.uniform(120, 400), rng.uniform(4000, 7500)
    heard = scipy.signal.sosfilt(
        scipy.signal.butter(2, band_hz, "bandpass", fs=RATE, output="sos"), signal
    )
    for hz in 300 * 20 ** rng.random(3):
        band = scipy.signal.lfilter(*scipy.signal.iirpeak(hz, rng.uniform(1, 5), RATE), heard)
        heard += band * (10 ** rng.uniform(-0.5, 0.5) - 1)
    return heard * _rms(signal) / _rms(heard)


def _telephone(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    band = scipy.signal.ellip(4, 0.5, 50, (300, 3400), "bandpass", fs=RATE, output="sos")
    narrow = soxr.resample(scipy.signal.sosfilt(band, signal), RATE, _TELEPHONE_RATE)
    received = _through(narrow, _TELEPHONE_RATE, format="WAV", subtype="ULAW")
    return soxr.resample(received, _TELEPHONE_RATE, RATE)


def _codec(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _through(signal, RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.94)


def _clipping(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.clip(4 * signal / np.abs(signal).max(), -1, 1)


def _through(signal: np.ndarray, rate: int, **encoding: object) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, signal.clip(-1, 1), rate, **encoding)
    return soundfile.read(io.BytesIO(file.getvalue()))[0]


def _rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(signal, dtype=float))))


# fmt: off
CHANGES = (
    Change("pauses", "pauses", "2 s of faint noise or of digital silence at each end", _pauses),
    Change("low level", "level", "20 dB quieter", _quieter),
    *(Change(f"noise at {db} dB", "noise", f"rumble, hiss and hum, {db} dB below the clip",
             partial(_noise, snr_db=db)) for db in (20, 10, 5)),
    Change("small room", "room", "about 4 by 3 m, ringing for 0.4 s",
           partial(_room, size_m=(4.0, 3.0, 2.6), rt60_s=0.4)),
    Change("large room", "room", "about 12 by 9 m, ringing for 1 s",
           partial(_room, size_m=(12.0, 9.0, 4.0), rt60_s=1.0)),
    Change("microphone", "microphone", "little bass, and resonances of up to 10 dB", _microphone),
    Change("telephone", "telephone", "300 to 3,400 Hz, in 8-bit μ-law", _telephone),
    Change("MP3", "codec", "at 16 kbit/s", _codec),
    Change("clipping", "clipping", "peaks 12 dB beyond full scale", _clipping),
)
# fmt: on
