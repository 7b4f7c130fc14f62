"""The one reader of tables: finding the header in delimited text and in workbooks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from paravox.corpus.cells import trimmed, unguarded
from paravox.corpus.files import read_text
from paravox.corpus.table import FILE_COLUMNS, Table, column_key
from paravox.corpus.typed import read_parquet, visible_sheets
from paravox.errors import InputError, listing

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_REFUSED = {
    ".numbers": "Numbers' own format cannot be read. Export the table as CSV or Excel.",
    ".pkl": "a pickle can run code, so it is never opened. Save the table as CSV or Parquet.",
}
BINARY_SUFFIXES = (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *_REFUSED)
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *BINARY_SUFFIXES)

_TOP_ROWS = 100  # The header is among these.
_USUAL_COLUMNS = {"start", "end", "speaker", "partition", "label", "prediction"}

Rows = list[list[str]]


@dataclass(frozen=True)
class Wanted:
    """How to tell the header from the titles and notes above it."""

    one_of: Sequence[str] = FILE_COLUMNS
    also: Sequence[str] = ()  # Columns that it probably has.
    advice: str = "Add a header, or name the column of audio files with --file."

    def best_header(self, rows: Rows) -> tuple[tuple[int, int, int], int] | None:
        """Return a score, and the index of the row that looks most like the header."""
        needed = set(map(column_key, self.one_of))
        expected = needed | _USUAL_COLUMNS | set(map(column_key, self.also))
        top, candidates = rows[:_TOP_ROWS], []
        for index, row in enumerate(top):
            # In a row with thousands of features, the columns that matter are at the ends.
            names = {column_key(cell) for cell in trimmed(row[:100] + row[100:][-100:]) if cell}
            if names & needed:
                as_wide = sum(len(other) == len(row) for other in top)
                candidates.append(((len(names & expected), as_wide, len(names)), index))
        return max(candidates, key=lambda candidate: candidate[0], default=None)

    def not_found(self, source: str, first_row: str) -> InputError:
        if not first_row:
            return InputError(f"{source}: the table is empty.")
        return InputError(
            f"{source}: no row names a column {self.one_of[0]!r}; the table starts with "
            f"{first_row[:120]!r}. {self.advice}"
        )


def read_table(path: Path, wanted: Wanted, encoding: str = "utf-8") -> Table:
    suffix = path.suffix.lower()
    if suffix in _REFUSED:
        raise InputError(f"{path}: {_REFUSED[suffix]}")
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook(path, wanted)
    if suffix in PARQUET_SUFFIXES:
        return read_parquet(path)
    return parse_delimited(read_text(path, encoding), str(path), wanted)


def parse_delimited(text: str, source: str, wanted: Wanted) -> Table:
    separator, header_row = _find_separator(text, source, wanted)
    if '"' in text:
        text = _with_plain_quoting(text, separator, header_row)
    rows, lines = _split(text, separator, source)
    header, body = rows[header_row], rows[header_row + 1 :]
    # R's write.table gives the row numbers no place in the header.
    if all(len(row) == len(header) + 1 and row[0].isdigit() for row in body if row) and any(
        row[-1] for row in body if row
    ):
        header = ["", *header]
    places = [f"{source}, line {line}" for line in lines[header_row + 1 :]]
    table = _below_header(source, header, body, places, decimal_commas=separator == ";")
    if "'" not in text:
        return table
    columns = {name: list(map(unguarded, cells)) for name, cells in table.columns.items()}
    return replace(table, columns=columns)


def _reader(text: str, separator: str, **dialect: int) -> "Iterator[list[str]]":
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)  # type: ignore[arg-type]


def _find_separator(text: str, source: str, wanted: Wanted) -> tuple[str, int]:
    """Return the separator that reveals a header, and that header's row."""
    top = text[: 1 << 20]
    # Spaces come last, because titles and names hold them too.
    for separators in (",;\t|", " "):
        headers = {}
        for separator in separators:
            rows: Rows = []
            with suppress(csv.Error):
                rows.extend(islice(_reader(top, separator), _TOP_ROWS))
            if header := wanted.best_header(rows):
                headers[separator] = header
        if headers:
            best = max(headers, key=lambda separator: headers[separator][0])
            return best, headers[best][1]
    raise wanted.not_found(source, top.strip().partition("\n")[0])


def _with_plain_quoting(text: str, separator: str, header_row: int) -> str:
    """Drop spaces after closing quotes, and empty the cells that R marks as missing."""
    border = re.escape(separator) + r"\r\n"
    if separator != " ":
        text = re.sub(rf'" +(?![^{border}])', '"', text)
    if "NA" not in text:
        return text
    # R quotes all text, the header included, so a bare NA is no name there.
    quoted = _reader(text, separator, quoting=csv.QUOTE_NONE)
    with suppress(csv.Error):
        header = next(islice(quoted, header_row, None), [])
        if header and header[0].startswith('"') and header[-1].endswith('"'):
            bare_na = rf'("[^"]*")|(?<![^{border}])NA(?![^{border}])'
            return re.sub(bare_na, lambda match: match[1] or '""', text)
    return text


def _split(text: str, separator: str, source: str) -> tuple[Rows, list[int]]:
    """Return the rows, and the line on which each starts."""
    # Many programs write tab-separated text with no quoting, and leave quotes in it as they are.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)[: 2 if separator == "\t" else 1]:
        # Unless strict, one stray quote would swallow the rows after it.
        reader = _reader(text, separator, strict=True, quoting=quoting)
        rows, lines = [], [1]
        with suppress(csv.Error):
            for row in reader:
                rows.append(row)
                lines.append(reader.line_num + 1)  # type: ignore[attr-defined]
            return rows, lines[:-1]
    raise InputError(
        f"{source}, line {lines[-1]}: a cell opens a quotation mark and does not end with one, "
        'or is far too long. Inside a quoted cell, write " as "".'
    )


def _below_header(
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


def _read_workbook(path: Path, wanted: Wanted) -> Table:
    sheets = visible_sheets(path)
    headers = {name: found for name, rows in sheets.items() if (found := wanted.best_header(rows))}
    if not headers:
        filled = (row for rows in sheets.values() for row in rows if any(row))
        raise wanted.not_found(str(path), ", ".join(next(filled, [])))
    most_columns = max(score[0] for score, _ in headers.values())
    name, *rivals = (name for name, (score, _) in headers.items() if score[0] == most_columns)
    if rivals:
        raise InputError(
            f"{path}: the sheets {listing(map(repr, [name, *rivals]))} all list files. "
            "Put the rows on one sheet, or save the sheet that you mean as a file of its own."
        )
    rows, header_row = sheets[name], headers[name][1]
    places = [f"{path}, row {row + 1}" for row in range(header_row + 1, len(rows))]
    return _below_header(str(path), rows[header_row], rows[header_row + 1 :], places)
