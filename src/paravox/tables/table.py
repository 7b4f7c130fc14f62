"""A table of text, whichever file it came from, and the search for its header."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
from string import Formatter
from typing import NamedTuple

from paravox.errors import InputError, unknown
from paravox.options import CorpusOptions
from paravox.tables.cells import (
    NO_NUMBER,
    is_audio_name,
    normalise_name,
    number,
    trimmed,
    why_no_number,
    with_decimal_points,
)

# In order of preference, for a table that has several.
FILE_COLUMNS = (
    "file",
    "file_path",
    "path",
    "file_name",
    "filename_audio",
    "instance_name",
    "audio_file",
    "audio_path",
    "audio",
    "wav",
    "audio_filepath",
    "audio_filename",
    "wav_path",
    "wav_file",
    "wav_filename",
    "name",
)

START_COLUMNS = ("start", "start_time", "start_s", "begin", "tmin")
END_COLUMNS = ("end", "end_time", "end_s", "stop", "tmax")
TOP_ROWS = 100  # The header is among these.
_USUAL_COLUMNS = {"start", "end", "speaker", "partition", "label", "prediction"}

Rows = list[list[str]]


class NoHeaderError(InputError):
    """No row of a table names the column of files."""


class NoRowsError(InputError):
    """A table has a header and nothing else."""


@lru_cache(maxsize=1 << 14)
def column_key(name: str) -> str:
    """Return what the spellings of a column's name share.

    >>> column_key("File Name") == column_key("file_name"), column_key("Start (s)")
    (True, 'start')
    """
    return re.sub(r"[_.\-]|[(\[](?:s|sec|seconds)[)\]]$", "", normalise_name(name))


def template_fields(template: str) -> list[str]:
    """Return the columns that a template for paths names.

    >>> template_fields("wav/{Scene}_{Line ID:03}.wav")
    ['Scene', 'Line ID']
    """
    try:
        return [field for _, field, _, _ in Formatter().parse(template) if field]
    except ValueError as error:
        raise InputError(f"The template {template!r} is malformed: {error}.") from None


def find_column(known: Iterable[str], name: str) -> list[str]:
    """Return the columns spelled exactly like `name`, or else those with the same key."""
    key = column_key(name)
    similar = [column for column in known if column_key(column) == key]
    return [column for column in similar if column.strip() == name] or similar


def match_columns(known: Collection[str], patterns: str) -> list[str]:
    """Return the columns that fit "r1,r2" or "rater*", or none unless each part has one."""
    matches = [
        [column for column in known if fnmatchcase(column_key(column), column_key(pattern))]
        for pattern in patterns.split(",")
    ]
    return list(dict.fromkeys(chain(*matches))) if all(matches) else []


@dataclass(frozen=True)
class Table:
    source: str
    columns: dict[str, list[str]]
    places: Sequence[str]  # Where each row stands, for messages: "labels.csv, line 2".

    @classmethod
    def of(
        cls,
        source: str,
        columns: Iterable[tuple[str, Sequence[str]]],
        places: Sequence[str],
        *,
        decimal_commas: bool = False,
    ) -> "Table":
        """Tidy columns as they were saved. Nameless ones, such as row numbers, are dropped."""
        tidy: dict[str, list[str]] = {}
        for name, cells in columns:
            if name := trimmed([name])[0]:
                while name in tidy:
                    name += " "  # Both stay, and `find` objects if one of them is wanted.
                tidy[name] = with_decimal_points(trimmed(cells), commas_expected=decimal_commas)
        filled = [row for row, cells in enumerate(zip(*tidy.values(), strict=True)) if any(cells)]
        if not filled:
            raise NoRowsError(f"{source}: the table has no rows below its header.")
        table = cls(source, tidy, places)
        return table if len(filled) == len(places) else table.take(filled)

    @classmethod
    def of_rows(cls, source: str, rows: Sequence[dict[str, str]], places: Sequence[str]) -> "Table":
        names = dict.fromkeys(name for row in rows for name in row)
        return cls(source, {name: [row.get(name, "") for row in rows] for name in names}, places)

    @classmethod
    def concat(cls, source: str, tables: Sequence["Table"]) -> "Table":
        """Join tables end to end, however each spells the columns' names."""
        names = {column_key(name): name for table in tables[::-1] for name in table.columns}
        columns: dict[str, list[str]] = {name: [] for name in names.values()}
        for table in tables:
            for name, cells in columns.items():
                cells += table.columns[own] if (own := table.find(name)) else [""] * len(table)
        return cls(source, columns, [place for table in tables for place in table.places])

    def __len__(self) -> int:
        return len(self.places)

    def rows(self) -> list[dict[str, str]]:
        cells_by_row = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, cells, strict=False)) for cells in cells_by_row]

    def take(self, rows: Sequence[int]) -> "Table":
        if rows == list(range(len(self))):
            return self
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Table(self.source, columns, [self.places[row] for row in rows])

    def with_columns(self, columns: dict[str, list[str]]) -> "Table":
        """Add columns, in place of any with such a name."""
        keys = set(map(column_key, columns))
        kept = {name: cells for name, cells in self.columns.items() if column_key(name) not in keys}
        return replace(self, columns=kept | columns)

    def find(self, *names: str) -> str | None:
        """Return the table's own spelling of the first of `names` that it has."""
        for name in names:
            if found := find_column(self.columns, name):
                if any(self.columns[other] != self.columns[found[0]] for other in found[1:]):
                    raise InputError(
                        f"{self.source}: {len(found)} columns are named {name!r}, and they differ. "
                        "Rename all but one."
                    )
                return found[0]
        return None

    def require(self, *names: str) -> str:
        if (found := self.find(*names)) is None:
            raise unknown("column", names[0], self.columns, where=self.source)
        return found

    def numbers(self, column: str) -> list[float | None]:
        """Return a column's numbers, with None where one is marked as missing."""
        values = list(map(number, self.columns[column]))
        self.check_read(column, values, NO_NUMBER)
        return values

    def check_read(
        self, column: str, values: Sequence[float | None], absent: frozenset[str], advice: str = ""
    ) -> None:
        """Raise `InputError` for a cell that gave no value and is not marked as `absent`."""
        rows = zip(self.places, self.columns[column], values, strict=True)
        unread = [
            (at, cell) for at, cell, value in rows if value is None and cell.lower() not in absent
        ]
        if unread:
            # One cell that is no number keeps all its column's decimal commas from being read.
            place, cell = min(unread, key=lambda row: number(row[1].replace(",", ".")) is not None)
            raise InputError(f"{place}, column {column!r}: {why_no_number(cell)}.{advice}")


class Likeness(NamedTuple):
    """How much a row looks like a header. Earlier fields count first."""

    expected_names: int
    rows_as_wide: int
    names: int


class Header(NamedTuple):
    row: int
    likeness: Likeness


@dataclass(frozen=True)
class ExpectedColumns:
    """The names by which a header is recognised."""

    one_of: Sequence[str] = FILE_COLUMNS
    also: Sequence[str] = ()  # Columns that it probably has.
    advice: str = (
        "Name the column of audio files with --file COL, or build their paths from other columns, "
        "as in --file 'wav/{speaker}_{take}.wav'. For a format that is one corpus's own, see the "
        "manual's recipes (docs/guides/recipes.md)."
    )

    @classmethod
    def of(cls, options: CorpusOptions) -> "ExpectedColumns":
        named = filter(None, (options["label"], options["speaker"], options["partition"]))
        if not (file := options["file"]):
            return cls(FILE_COLUMNS, list(named))
        # A table about one recording is known by its times.
        times = (options["start"] or "start", *START_COLUMNS) if is_audio_name(file) else ()
        return cls(template_fields(file) or (file, *times), list(named))

    def best_header(self, rows: Rows) -> Header | None:
        needed = set(map(column_key, self.one_of))
        expected = needed | _USUAL_COLUMNS | set(map(column_key, self.also))
        top, candidates = rows[:TOP_ROWS], []
        for index, row in enumerate(top):
            # In a row with thousands of features, the columns that matter are at the ends.
            names = {column_key(cell) for cell in trimmed(row[:100] + row[100:][-100:]) if cell}
            if names & needed:
                as_wide = sum(len(other) == len(row) for other in top)
                likeness = Likeness(len(names & expected), as_wide, len(names))
                candidates.append(Header(index, likeness))
        return max(candidates, key=lambda header: header.likeness, default=None)

    def not_found(self, source: str, first_row: str) -> InputError:
        if not first_row:
            return NoHeaderError(f"{source}: the table is empty.")
        return NoHeaderError(
            f"{source}: no row names a column {self.one_of[0]!r}; the table starts with "
            f"{first_row[:120]!r}. {self.advice}"
        )


def below_header(
    source: str, rows: Rows, places: list[str], header_row: int, *, decimal_commas: bool = False
) -> Table:
    """Return the table of a grid of cells, of which `places` tells where each row stands."""
    for place, row in zip(places, rows[:header_row], strict=False):
        if any(is_audio_name(cell) and " " not in cell for cell in trimmed(row)):
            raise InputError(
                f"{place}: the row names a recording, but stands above the header that was found "
                f"({places[header_row]}). Keep one table in the file, with its header on top."
            )
    header, body, places = rows[header_row], rows[header_row + 1 :], places[header_row + 1 :]
    width = len(header)
    for place, row in zip(places, body, strict=True):
        if row == header:  # Tables that were joined end to end.
            row.clear()
        if len(row) != width:
            if any(trimmed(row[width:])):
                raise InputError(
                    f"{place}: the row has {len(row)} cells, but the header has {width}. A cell "
                    "that holds the separator, such as a decimal comma, needs quotation marks."
                )
            row[width:] = [""] * (width - len(row))
    columns = zip(header, zip(*body, strict=True), strict=False)
    return Table.of(source, columns, places, decimal_commas=decimal_commas)
