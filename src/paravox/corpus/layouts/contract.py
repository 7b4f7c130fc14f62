"""What a layout is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path

from paravox.corpus.clips import Challenge
from paravox.options import CorpusOptions
from paravox.tables.header import ExpectedColumns
from paravox.tables.table import FILE_COLUMNS, Table


def expected(options: CorpusOptions) -> ExpectedColumns:
    named = [name for name in (options["label"], options["speaker"], options["partition"]) if name]
    return ExpectedColumns((options["file"],) if options["file"] else FILE_COLUMNS, named)


@dataclass(frozen=True)
class Listing:
    """A corpus as one table, with a row for each clip."""

    table: Table
    roots: tuple[Path, ...]  # Where its relative paths start, in the order to try, if anywhere.
    files: tuple[Path, ...] = ()  # What it was read from.
    label: str = "label"  # The column to take when the user names none.
    challenge: Challenge | None = None
    advice: str = ""  # How to get a column that is missing.
