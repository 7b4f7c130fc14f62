"""Tables as lines of text: CSV, TSV, ARFF and openSMILE's CSV."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import orjson

from paravox.tables import arff
from paravox.tables.cells import escape_formula
from paravox.tables.writers.columns import Batch, Column, Text, Writer, names, numbers, utf8

# A spreadsheet may split at any of these, whichever the file uses.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    cell: Callable[[str], str]
    header: Callable[[Sequence[Column]], str]
    missing: bytes = b""

    @contextmanager
    def writing(
        self, file: IO[bytes], columns: Sequence[Column], folder: Path | None
    ) -> Iterator[Writer]:
        file.write(utf8(self.header(columns) + "\n"))
        yield Writer(file.write, partial(self._lines, columns))

    def _lines(self, columns: Sequence[Column], batch: Batch) -> bytes:
        parts = [
            self._texts(cells)
            if isinstance(column, Text)
            else self._numbers(numbers(column, cells))
            for column, cells in zip(columns, batch, strict=True)
        ]
        return b"\n".join([*map(self.separator.join, zip(*parts, strict=True)), b""])

    def _texts(self, cells: Sequence[str | None]) -> list[bytes]:
        encoded = {t: self.missing if t is None else utf8(self.cell(t)) for t in set(cells)}
        return [encoded[text] for text in cells]

    def _numbers(self, rows: np.ndarray) -> list[bytes]:
        if not len(rows):
            return []
        # A JSON array is the numbers with commas between them, each in the fewest digits that read
        # back as the same float. orjson makes it several times as fast as Arrow or NumPy can.
        text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
        if b"n" in text:
            text = text.replace(b"null", self.missing)
        if self.separator != b",":
            text = text.replace(b",", self.separator)
        # Each row follows "[[" or ",[". One byte is found many times as fast as three.
        return [row[2:] for row in text.split(b"]")[:-2]]


def _spreadsheet_cell(text: str) -> str:
    return _quoted(escape_formula(text))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _header_line(separator: str, columns: Sequence[Column]) -> str:
    return separator.join(_spreadsheet_cell(name) for column in columns for name in names(column))


def _opensmile_cell(text: str) -> str:
    return _quoted(f"'{text}'")


def _arff_header(columns: Sequence[Column]) -> str:
    attributes = ((name, _arff_type(column)) for column in columns for name in names(column))
    return arff.header("openSMILE_features", attributes)


def _arff_type(column: Column) -> str:
    if not isinstance(column, Text):
        return "numeric"
    return "{" + ",".join(map(arff.quoted, column.classes)) + "}" if column.classes else "string"


CSV = Dialect(b",", _spreadsheet_cell, partial(_header_line, ","))
TSV = Dialect(b"\t", _spreadsheet_cell, partial(_header_line, "\t"))
OPENSMILE = Dialect(b";", _opensmile_cell, partial(_header_line, ";"))
ARFF = Dialect(b",", arff.quoted, _arff_header, missing=b"?")
