"""The file formats of tables. Each is read as a `Table` of text."""

from pathlib import Path

from paravox.errors import InputError
from paravox.tables.delimited import parse_delimited
from paravox.tables.files import read_text
from paravox.tables.header import ExpectedColumns
from paravox.tables.table import Table
from paravox.tables.typed import read_parquet
from paravox.tables.workbook import read_workbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_REFUSED = {
    ".numbers": "Numbers' own format cannot be read. Export the table as CSV or Excel.",
    ".pkl": "a pickle can run code, so it is never opened. Save the table as CSV or Parquet.",
}
BINARY_SUFFIXES = (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *_REFUSED)
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *BINARY_SUFFIXES)


def read_table(path: Path, expected: ExpectedColumns, encoding: str = "utf-8") -> Table:
    suffix = path.suffix.lower()
    if suffix in _REFUSED:
        raise InputError(f"{path}: {_REFUSED[suffix]}")
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, expected)
    if suffix in PARQUET_SUFFIXES:
        return read_parquet(path)
    return parse_delimited(read_text(path, encoding), str(path), expected)
