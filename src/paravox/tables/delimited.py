"""CSV and TSV as Excel, Numbers and R save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from paravox.errors import InputError
from paravox.tables.cells import is_audio_name, unescape_formula
from paravox.tables.table import TOP_ROWS, ExpectedColumns, Rows, Table, below_header


def parse_delimited(text: str, source: str, expected: ExpectedColumns) -> Table:
    separator, header_row = _find_separator(text, source, expected)
    if '"' in text:
        text = _with_plain_quoting(text, separator, header_row)
    rows, lines = _split(text, separator, source)
    header, body = rows[header_row], rows[header_row + 1 :]
    # R's write.table starts each row with its number, and gives that column no name.
    filled = [row for row in body if row]
    numbered = all(len(row) == len(header) + 1 and row[0].isdigit() for row in filled)
    if numbered and any(row[-1] for row in filled):
        header.insert(0, "")
    places = [f"{source}, line {line}" for line in lines]
    table = below_header(source, rows, places, header_row, decimal_commas=separator == ";")
    if "'" not in text:
        return table
    is_opensmile = header[0] == "name" and "frameTime" in header
    plain = _without_apostrophes if is_opensmile else unescape_formula
    columns = {name: list(map(plain, cells)) for name, cells in table.columns.items()}
    return replace(table, columns=columns)


def _without_apostrophes(cell: str) -> str:
    return cell[1:-1] if cell[:1] == cell[-1:] == "'" else cell


def _reader(text: str, separator: str, **dialect: int) -> "Iterator[list[str]]":
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)  # type: ignore[arg-type]


def _find_separator(text: str, source: str, expected: ExpectedColumns) -> tuple[str, int]:
    """Return the separator that reveals a header, and that header's row."""
    top = text[: 1 << 20]
    # Spaces come last, because titles and names hold them too.
    for separators in (",;\t|", " "):
        headers = {}
        for separator in separators:
            rows: Rows = []
            with suppress(csv.Error):
                rows.extend(islice(_reader(top, separator), TOP_ROWS))
            if header := expected.best_header(rows):
                headers[separator] = header
        if headers:
            best = max(headers, key=lambda separator: headers[separator].likeness)
            return best, headers[best].row
    raise expected.not_found(source, top.strip().partition("\n")[0])


def _with_plain_quoting(text: str, separator: str, header_row: int) -> str:
    """Drop spaces after closing quotes, and empty the cells that R marks as missing."""
    border = re.escape(separator) + r"\r\n"
    if separator != " " and '" ' in text:
        cell = rf'(?<![^{border}]) *+("(?:[^"]++|"")*+")(?: +(?![^{border}]))?'
        text = re.sub(cell, r"\1", text)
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
    quotings = [csv.QUOTE_MINIMAL, csv.QUOTE_NONE] if separator == "\t" else [csv.QUOTE_MINIMAL]
    for quoting in quotings:
        # Unless strict, one stray quote would swallow the rows after it.
        reader = _reader(text, separator, strict=True, quoting=quoting)
        rows: Rows = []
        lines = [1]
        with suppress(csv.Error):
            for row in reader:
                last = reader.line_num  # type: ignore[attr-defined]
                if last > lines[-1] and rows and _holds_rows(row, separator, len(rows[-1])):
                    break
                rows.append(row)
                lines.append(last + 1)
            else:
                return rows, lines[:-1]
    raise InputError(
        f"{source}, line {lines[-1]}: a cell opens a quotation mark and does not end with one, "
        'or is far too long. Inside a quoted cell, write " as "".'
    )


def _holds_rows(row: list[str], separator: str, width: int) -> bool:
    """Tell a cell of several lines from rows that lie between two stray quotation marks."""
    lines = [line.split(separator) for line in re.split(r"[\r\n]+", separator.join(row))]
    if separator == "\t" and width > 2 and set(map(len, lines)) == {width}:
        return True
    return separator != " " and sum(any(map(is_audio_name, line)) for line in lines if line[1:]) > 1
