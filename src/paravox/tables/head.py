"""The top of a table that Paravox may have written, without reading the rest."""

import csv
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from paravox.errors import InputError
from paravox.tables import arff

_LONGEST_LINE = 1 << 26


def read_head(path: Path) -> tuple[list[str], list[str]]:
    """Return a table's columns and, if it is text, its first row. Any other file has neither."""
    with path.open("rb") as file:
        opening = file.read(9)
    with suppress(ValueError, LookupError, csv.Error, zipfile.BadZipFile, InputError):
        if opening.startswith(b"PAR1"):
            return _parquet_columns(path), []
        if opening.startswith(b"PK"):
            return _npz_columns(path), []
        with path.open(encoding="utf-8", newline="") as text:
            lines = iter(lambda: text.readline(_LONGEST_LINE), "")
            if opening == b"@relation":
                content = arff.content(lines)
                names = list(arff.read_header(content))
                return names, next((list(arff.values(line)) for _, line in content), [])
            if re.fullmatch(rb"(file|name)[,;\t]", opening[:5]):
                rows = csv.reader(lines, delimiter=chr(opening[4]))
                return next(rows), next(rows, [])
    return [], []


def _parquet_columns(path: Path) -> list[str]:
    import pyarrow.parquet as pq

    schema = pq.read_schema(path)
    return [] if schema.metadata else schema.names  # pandas and others add metadata.


def _npz_columns(path: Path) -> list[str]:
    with np.load(path) as arrays:
        names = [name for name in arrays.files if name != "columns"]
        if "columns" in arrays.files:  # They follow the matrix that they name.
            matrix = arrays.files.index("columns") - 1
            names[matrix : matrix + 1] = map(str, np.ravel(arrays["columns"]))
        return names
