"""What a feature set is, and how one is named."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from paravox.audio.preparation import Preparation
from paravox.audio.samples import HIGHEST_RATE, LOWEST_RATE, SHORTEST_S
from paravox.errors import InputError
from paravox.options import VoiceOptions

Level = Literal["functionals", "frames", "deltas"]
Precision = Literal["float32", "int8"]


class Feature(NamedTuple):
    name: str  # "compare", "mel", "whisper-base", a hub name or a folder.
    level: Level = "functionals"
    preparation: Preparation = Preparation()  # Of the signal, which must then be at 16 kHz.


# What a system reads: features side by side, cut to the shortest.
FeatureSpec = tuple[Feature, ...]


class OwnName(str):
    """The name of a user's own set. It carries the set, since no table of ours knows it."""

    own: "FeatureSet"

    @classmethod
    def of(cls, own: "FeatureSet") -> "OwnName":
        name = cls(own.name)
        name.own = own
        return name


@dataclass(frozen=True)
class FeatureSet(ABC):
    """A row of the registry. Sets of one class are computed together, so that they share work."""

    name: str
    levels: tuple[Level, ...] = ("functionals",)  # The default first.
    shortest_s: float = SHORTEST_S
    frame_grid: str = ""  # Frames can stand side by side if their sets have the same.
    # Raised when a set gains a level or a setting. Its released values never change, since saved
    # models rest on them.
    version: int = 1

    rates: ClassVar[tuple[int, int]] = LOWEST_RATE, HIGHEST_RATE
    streams: ClassVar[bool] = False  # Whether it has `stream`.
    reads_original_rate: ClassVar[bool] = False  # Whatever rate other sets are given.
    in_units: ClassVar[bool] = False  # Whether its columns are measures that a report may quote.
    offered: ClassVar[bool] = True  # Whether `extract` offers it.
    # What `compute` is given in place of the signal, if the set rests on another one's rows.
    source: ClassVar[Feature | None] = None
    # Beside decoding the audio. What is cheap is cached for corpora; what is costly, always.
    cost: ClassVar[Literal["negligible", "cheap", "costly"]] = "cheap"

    @property
    def needs(self) -> tuple[str, ...]:
        """The modules that it takes beyond the base install."""
        return ()

    @abstractmethod
    def columns(self, level: Level) -> Sequence[str]: ...

    @classmethod
    @abstractmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
    ) -> list[np.ndarray]:
        """Return a float32 (rows, columns) array per feature, with NaN for what is undefined.

        The signal is mono float32 within [-1, 1]. Several threads may call at once.
        """

    @classmethod
    def stream(
        cls, blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
    ) -> Iterator[list[np.ndarray]]:
        """Yield the rows of `compute` piecemeal, bit for bit, without holding the signal."""
        raise NotImplementedError

    def row_times(
        self, level: Level, rows: range, samples: int, rate: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the starts and ends of some frames, once so many samples have been read."""
        raise NotImplementedError

    def kinds(self, level: Level) -> Sequence[str]:
        """Return the side of the voice that each column describes, or nothing if unknown."""
        return ()

    def check(self, level: Level, rate: int, samples: int = 0) -> None:
        """Refuse what a file's header already shows that the set cannot take."""
        if not self.rates[0] <= rate <= self.rates[1]:
            raise InputError(
                f"The sample rate is {rate} Hz, but {self.name} is defined from {self.rates[0]} "
                f"to {self.rates[1]} Hz. Resample the audio, for example to 16000 Hz."
            )

    def cautions(self, level: Level, rows: np.ndarray) -> Sequence[str]:
        """Say why some of a clip's values are NaN, or do not mean what their names say."""
        return ()

    def variant(self, suffix: str) -> "FeatureSet | None":
        """Return the set with the settings that follow its name and a colon, if it takes any."""
        return None

    def configured(self, options: VoiceOptions) -> "FeatureSet":
        """Return the set as these options make it. Its name then spells them."""
        return self

    def pin(self) -> str:
        """Fetch whatever it needs, and return a name that will always mean the same values."""
        return self.name

    def in_precision(self, precision: Precision) -> str:
        """Return the name of a pinned set in that precision. Most have float32 alone."""
        return self.name

    def downloads(self) -> str:
        """Say what a pinned set fetches, if anything."""
        return ""

    def cache_key(self, device: str) -> object:
        """Return what its values depend on, beside the audio, its name and Paravox's code."""
        return self.version
