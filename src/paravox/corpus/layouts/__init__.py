"""The ways in which a corpus lies on disk.

A layout is a module, and a row in `corpus.reading.LAYOUTS`. Its `read(path, options)` turns the
files into one table, or returns None if they are not in that layout.
"""

from dataclasses import dataclass
from pathlib import Path

from paravox.corpus.clips import Challenge
from paravox.corpus.paths import Located
from paravox.tables.table import Table


@dataclass(frozen=True)
class Listing:
    """A corpus as one table."""

    table: Table
    roots: tuple[Path, ...]  # Where its relative paths start, in the order to try, if anywhere.
    files: tuple[Path, ...] = ()  # What it was read from.
    label: str = "label"  # The column to take when the user names none.
    challenge: Challenge | None = None
    advice: str = ""  # How to get a column that is missing.
    file: str | None = None  # The column of recordings, if the layout has settled that.
    located: Located | None = None  # Its recordings, if the layout has found them.
    cautions: tuple[str, ...] = ()
    without_intervals: tuple[tuple[str, Path], ...] = ()  # Recordings whose annotation is empty.
