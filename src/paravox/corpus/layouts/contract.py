"""What a layout is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path

from paravox.corpus.clips import Challenge
from paravox.tables.header import ExpectedColumns
from paravox.tables.table import FILE_COLUMNS, Table


@dataclass(frozen=True)
class Options:
    """What the user said about a corpus. The first four name columns."""

    label: str | None = None
    file: str | None = None
    speaker: str | None = None
    partition: str | None = None
    pattern: str | None = None
    encoding: str = "utf-8"

    @property
    def expected(self) -> ExpectedColumns:
        named = [name for name in (self.label, self.speaker, self.partition) if name]
        return ExpectedColumns((self.file,) if self.file else FILE_COLUMNS, named)


@dataclass(frozen=True)
class Listing:
    """A corpus as one table, with a row for each clip."""

    table: Table
    roots: tuple[Path, ...]  # Where its relative paths start, in the order to try, if anywhere.
    files: tuple[Path, ...] = ()  # What it was read from.
    label: str = "label"  # The column to take when the user names none.
    challenge: Challenge | None = None
    advice: str = ""  # How to get a column that is missing.
