"""What a corpus is, whichever layout it came from."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from paravox.errors import InputError, unknown

Partition = Literal["train", "devel", "test"]


@dataclass(frozen=True, slots=True)
class Clip:
    """A recording, or a stretch of one, and what is known about it."""

    file: str  # As the user spelled it.
    path: Path
    start: float = 0.0  # Seconds.
    end: float | None = None  # None: the end of the file.
    speaker: str | None = None
    partition: Partition | None = None
    label: str | None = None  # Text, for ratings too. None: hidden or missing.
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # The rest of its row.

    @property
    def name(self) -> str:
        """The clip as a message names it."""
        if self.end is None and not self.start:
            return self.file
        end = "end" if self.end is None else f"{self.end:g} s"
        return f"{self.file} ({self.start:g} s to {end})"


@dataclass(frozen=True)
class Challenge:
    """The ComParE package that a corpus came from."""

    year: int
    task: str


@dataclass(frozen=True)
class Corpus:
    """Clips in the order given. Either every clip has a speaker or none has; so too a partition."""

    clips: tuple[Clip, ...]
    source: str  # The table or folder, as the user spelled it.
    label_name: str | None = None
    challenge: Challenge | None = None

    def __len__(self) -> int:
        return len(self.clips)

    def take(self, rows: Iterable[int]) -> "Corpus":
        return replace(self, clips=tuple(self.clips[row] for row in rows))

    def column(self, name: str) -> list[str]:
        known = {key.casefold(): key for key in self.clips[0].columns}
        if name.casefold() not in known:
            raise unknown("column", name, known.values(), where=self.source)
        return [clip.columns[known[name.casefold()]] for clip in self.clips]

    def ratings(self) -> np.ndarray:
        try:
            return np.array([float(c.label) if c.label else math.nan for c in self.clips])
        except ValueError as error:
            raise InputError(f"{self.source}: {error}") from None
