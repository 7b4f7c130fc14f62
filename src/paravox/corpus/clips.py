"""What a corpus is, whichever layout it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from paravox.audio.clip import Clip
from paravox.corpus.curation import Curation
from paravox.errors import unknown
from paravox.tables.cells import one_spelling, with_decimal_points
from paravox.tables.table import Table, find_column
from paravox.text import listing


@dataclass(frozen=True)
class Challenge:
    """The ComParE package that a corpus came from."""

    year: int
    task: str
    folder: Path


@dataclass(frozen=True)
class Corpus:
    """Clips in the order given, from `load_corpus`.

    Either every clip has a speaker or none has; so too a partition.

    Attributes:
        clips: Each has a `file`, `start`, `end`, `speaker`, `partition` and `label`.
        source: The table or folder, as the user spelled it.
        label_name: The column that the labels came from.
    """

    clips: tuple[Clip, ...]
    source: str
    label_name: str | None = None
    challenge: Challenge | None = None
    tables: tuple[Path, ...] = ()  # The files that describe it, which no output may replace.
    cautions: tuple[str, ...] = ()  # What its reader was in doubt about.
    curation: tuple[Curation, ...] = ()  # Of each corpus in it that was selected or relabelled.
    # The columns of its labels, raters, speakers and partitions, which must not serve as features.
    roles: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    # Recordings whose annotation is empty. They hold no clip, but for events they are background.
    without_intervals: tuple[Clip, ...] = field(default=(), compare=False, kw_only=True)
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
        """Return a corpus of some of the clips.

        Args:
            rows: Their positions, counted from 0.
        """
        return self.with_clips(self.clips[row] for row in rows)

    def with_clips(self, clips: Iterable[Clip]) -> "Corpus":
        """Return the same corpus with other clips.

        Args:
            clips: Those to hold, such as a selection from this corpus's own.
        """
        return replace(self, clips=tuple(clips))

    def column(self, name: str) -> list[str]:
        """Return each clip's cell in a column of the table, with one spelling for each value.

        Args:
            name: The column, in any letter case.
        """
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


def concat(corpora: Sequence[Corpus], *, distinct_speakers: bool = False) -> Corpus:
    """Join corpora end to end. Each clip keeps its own corpus, speaker and partition.

    With `distinct_speakers`, equal names in two of them are different people, and are renamed.
    """
    if len(corpora) == 1:
        return corpora[0]
    label = next((corpus.label_name for corpus in corpora if corpus.label_name), None)

    def joined(clip: Clip, corpus: Corpus, number: int) -> Clip:
        if label and (own := corpus.label_name) not in (None, label):
            columns = {name: cell for name, cell in clip.columns.items() if name != own}
            clip = replace(clip, columns=columns | {label: clip.label or ""})
        if distinct_speakers and clip.speaker not in (None, clip.file):
            clip = replace(clip, speaker=f"{clip.speaker} (corpus {number})")
        return clip

    return Corpus(
        tuple(joined(clip, one, n) for n, one in enumerate(corpora, 1) for clip in one.clips),
        listing(corpus.source for corpus in corpora),
        label,
        tables=tuple(path for corpus in corpora for path in corpus.tables),
        cautions=tuple(caution for corpus in corpora for caution in corpus.cautions),
        curation=tuple(record for corpus in corpora for record in corpus.curation),
        roles=tuple(column for corpus in corpora for column in corpus.roles),
        without_intervals=tuple(clip for corpus in corpora for clip in corpus.without_intervals),
    )
