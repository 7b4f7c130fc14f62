"""Reading a clip, whole or in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr

from paravox.corpus import Clip
from paravox.errors import InputError

RATE = 16000


@dataclass(frozen=True, slots=True)
class Audio:
    samples: np.ndarray
    rate: int
    original_rate: int


@dataclass(frozen=True, slots=True)
class Header:
    rate: int
    channels: int
    seconds: float


def _open(clip: Clip) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(clip.path)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{clip.name}: {error.error_string}") from None


def probe(clip: Clip) -> Header:
    with _open(clip) as file:
        end = file.frames / file.samplerate if clip.end is None else clip.end
        return Header(file.samplerate, file.channels, end - clip.start)


def read(clip: Clip, *, rate: int | None = RATE, channel: int | None = None) -> Audio:
    with _open(clip) as file:
        first = file.seek(round(clip.start * file.samplerate))
        count = -1 if clip.end is None else round(clip.end * file.samplerate) - first
        return from_array(file.read(count, "float32"), file.samplerate, rate=rate, channel=channel)


def stream(
    clip: Clip, *, rate: int | None = RATE, channel: int | None = None
) -> Iterator[np.ndarray]:
    samples = read(clip, rate=rate, channel=channel).samples
    for first in range(0, len(samples), 1 << 18):
        yield samples[first : first + (1 << 18)]


def from_array(
    signal: np.ndarray, sampling_rate: int, *, rate: int | None = RATE, channel: int | None = None
) -> Audio:
    samples = np.asarray(signal, np.float32)
    if samples.ndim == 2:
        samples = samples.mean(axis=1) if channel is None else samples[:, channel]
    if rate and rate != sampling_rate:
        samples = soxr.resample(samples, sampling_rate, rate)
    return Audio(np.clip(samples, -1, 1), rate or sampling_rate, sampling_rate)
