"""What a corpus is, whichever layout it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from paravox.errors import unknown
from paravox.tables.cells import one_spelling, with_decimal_points
from paravox.tables.table import Table, find_column
from paravox.text import listing

Partition = Literal["train", "devel", "test"]


@dataclass(frozen=True, slots=True)
class Clip:
    """A recording, or a stretch of one, and what is known about it."""

    file: str  # As the user spelled it.
    path: Path  # Absolute, and the same however the folders on the way were spelled.
    start: float = 0.0  # Seconds.
    end: float | None = None  # None: the end of the file.
    speaker: str | None = None
    partition: Partition | None = None
    label: str | None = None  # Text, for ratings too. None: hidden or missing.
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # Its whole row.
    channel: int | None = None  # Counted from 0. None: the mean of all.
    corpus: str = field(default="", compare=False)  # The `source` of the corpus that lists it.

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
    folder: Path


@dataclass(frozen=True)
class Corpus:
    """Clips in the order given. Either every clip has a speaker or none has; so too a partition."""

    clips: tuple[Clip, ...]
    source: str  # The table or folder, as the user spelled it.
    label_name: str | None = None
    challenge: Challenge | None = None
    tables: tuple[Path, ...] = ()  # The files that describe it, which no output may replace.
    # The Python call that read it, for the record of a run.
    loaded_by: str = field(default="corpus", compare=False)

    def __repr__(self) -> str:
        speakers = len({clip.speaker for clip in self.clips} - {None})
        return (
            f"<Corpus {self.source!r}: {len(self)} clips, {speakers or 'no'} speakers, "
            f"label {self.label_name!r}>"
        )

    def __len__(self) -> int:
        return len(self.clips)

    def take(self, rows: Iterable[int]) -> "Corpus":
        return self.with_clips(self.clips[row] for row in rows)

    def with_clips(self, clips: Iterable[Clip]) -> "Corpus":
        return replace(self, clips=tuple(clips))

    def column(self, name: str) -> list[str]:
        """Return a column by its name in any letter case, with one spelling for each value."""
        known = dict.fromkeys(column for clip in self.clips for column in clip.columns)
        cells = {
            column: [clip.columns.get(column, "") for clip in self.clips]
            for column in find_column(known, name)
        }
        if (column := Table(self.source, cells, ()).find(name)) is None:
            raise unknown("column", name, known, where=self.source)
        return one_spelling(cells[column])

    def ratings(self) -> np.ndarray:
        """Return the labels as floats, with NaN for a clip that has none."""
        name = self.label_name or "label"
        labels = with_decimal_points([clip.label or "" for clip in self.clips])
        places = [f"{self.source}, {clip.name}" for clip in self.clips]
        return np.array(Table(self.source, {name: labels}, places).numbers(name), dtype=float)


def concat(corpora: Sequence[Corpus]) -> Corpus:
    """Join corpora end to end. Each clip keeps its own corpus, speaker and partition."""
    if len(corpora) == 1:
        return corpora[0]
    return Corpus(
        tuple(clip for corpus in corpora for clip in corpus.clips),
        listing(corpus.source for corpus in corpora),
        next((corpus.label_name for corpus in corpora if corpus.label_name), None),
        tables=tuple(path for corpus in corpora for path in corpus.tables),
    )
