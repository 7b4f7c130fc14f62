"""The file formats of tables. Each is read as a `Table` of text."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables.arff import is_arff, parse_arff
from paravox.tables.delimited import parse_delimited
from paravox.tables.manifest import parse_manifest
from paravox.tables.table import ExpectedColumns, Table
from paravox.tables.typed import read_npz, read_parquet, read_workbook

MOST_TABLE_BYTES = 500_000_000  # Some five million rows.
MANIFEST_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
_REFUSED = {
    ".numbers": "Numbers' own format cannot be read. Export the table as CSV or Excel.",
    ".pkl": "a pickle can run code, so it is never opened. Save the table as CSV or Parquet.",
}
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".arff", ".npz"),
    *(*MANIFEST_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *_REFUSED),
)


def table_suffix(path: Path) -> str:
    """Return the extension that tells the format, which stands before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(
    path: Path, options: CorpusOptions, expected: ExpectedColumns | None = None
) -> Table:
    """Read the table whose header is `expected`: by default, that of a corpus."""
    suffix, expected = table_suffix(path), expected or ExpectedColumns.of(options)
    if suffix in _REFUSED:
        raise InputError(f"{path}: {_REFUSED[suffix]}")
    _check_size(path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, expected, options.get("sheet"))
    if suffix in PARQUET_SUFFIXES:
        return read_parquet(path)
    if suffix == ".npz":
        return read_npz(path)
    text = read_text(path, options)
    if suffix in MANIFEST_SUFFIXES:
        return parse_manifest(text, str(path))
    if is_arff(text):
        return parse_arff(text, str(path))
    return parse_delimited(text, str(path), expected)


def read_lines(path: Path, options: CorpusOptions) -> Iterator[tuple[str, str]]:
    """Yield each line that is not blank, after its place for messages."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, options)), 1):
        if line.strip():
            yield f"{path}, line {number}", line


def read_text(path: Path, options: CorpusOptions) -> str:
    _check_size(path)
    encoding = options["encoding"]
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_TABLE_BYTES + 1)
            _check_size(path, len(content))
        return content.decode(encoding).removeprefix("\ufeff")
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: it cannot be read ({reason}).") from None
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is not {encoding.upper()}. Save it as CSV UTF-8, or "
            "name its encoding: --encoding cp1252 for Excel's CSV on Western Windows, "
            "--encoding utf-16 for its Unicode Text."
        ) from None


def _check_size(path: Path, unpacked: int = 0) -> None:
    try:
        size = unpacked or path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror} (looked for {path.absolute()}).") from None
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{path}: it has {size // 10**6:,} MB or more, and a table may have "
            f"{MOST_TABLE_BYTES // 10**6}. Keep only the columns that describe the clips."
        )
