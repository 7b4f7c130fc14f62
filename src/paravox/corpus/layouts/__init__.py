"""The ways in which a corpus lies on disk.

A layout is a module with `recognise(path)` and `read(path, options)`, which turns its files into
one table, and a row in `corpus.reading.LAYOUTS`.
"""

from dataclasses import dataclass
from pathlib import Path

from paravox.corpus.clips import Challenge
from paravox.tables.table import Table


@dataclass(frozen=True)
class Listing:
    """A corpus as one table, with a row for each clip."""

    table: Table
    roots: tuple[Path, ...]  # Where its relative paths start, in the order to try, if anywhere.
    files: tuple[Path, ...] = ()  # What it was read from.
    label: str = "label"  # The column to take when the user names none.
    challenge: Challenge | None = None
    advice: str = ""  # How to get a column that is missing.
