"""Finding a table's header among the titles and notes above it, and reading the rows below."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paravox.errors import InputError
from paravox.tables.cells import trimmed
from paravox.tables.table import FILE_COLUMNS, Table, column_key

TOP_ROWS = 100  # The header is among these.
_USUAL_COLUMNS = {"start", "end", "speaker", "partition", "label", "prediction"}

Rows = list[list[str]]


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
    advice: str = "Add a header, or name the column of audio files with --file."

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
            return InputError(f"{source}: the table is empty.")
        return InputError(
            f"{source}: no row names a column {self.one_of[0]!r}; the table starts with "
            f"{first_row[:120]!r}. {self.advice}"
        )


def below_header(
    source: str, header: list[str], body: Rows, places: list[str], *, decimal_commas: bool = False
) -> Table:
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
