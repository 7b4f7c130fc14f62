"""The features of one clip, with errors that name it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from paravox import audio
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import acoustic
from paravox.features.base import Feature
from paravox.features.jobs import rough_seconds
from paravox.features.registry import compute, shortest_s
from paravox.features.stats import require_length

# A longer clip is streamed through the acoustic engine, to save the memory of its samples.
HELD_S = 120.0


class Analysis(NamedTuple):
    arrays: list[np.ndarray]  # One per feature.
    samples: int
    rate: int


class CountedBlocks:
    """Blocks of samples, and how many samples the current pass has read."""

    def __init__(self, blocks: Iterable[np.ndarray]) -> None:
        self._blocks = blocks
        self.samples = 0

    def __iter__(self) -> Iterator[np.ndarray]:
        self.samples = 0
        for block in self._blocks:
            self.samples += len(block)
            yield block


def analyse(
    sound: audio.Audio, features: Sequence[Feature], name: str, device: str = "cpu"
) -> list[np.ndarray]:
    require_length(len(sound.samples), sound.rate, name, shortest_s(features))
    with _naming(name):
        return compute(sound.samples, sound.rate, features, device)


def analyse_clip(
    clip: Clip, features: Sequence[Feature], rate: int | None, channel: int | None, device: str
) -> Analysis:
    if rough_seconds(clip) <= HELD_S or any(name not in acoustic.LEVELS for name, _ in features):
        sound = audio.read(clip, rate=rate, channel=channel)
        return Analysis(analyse(sound, features, clip.name, device), len(sound.samples), sound.rate)

    header = audio.probe(clip)
    rate = rate or header.rate
    blocks = CountedBlocks(audio.stream(clip, rate=rate, channel=channel))
    with _naming(clip.name):
        acoustic.check(round(header.seconds * rate), rate, features)
        pieces = zip(*acoustic.stream(blocks, rate, features), strict=True)
    return Analysis([np.concatenate(rows) for rows in pieces], blocks.samples, rate)


def named(error: InputError, name: str) -> str:
    """Return an error's message, starting with the clip's name."""
    return str(error) if str(error).startswith(f"{name}: ") else f"{name}: {error}"


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(named(error, name)) from None
