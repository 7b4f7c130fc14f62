"""Tables of text and numbers, written batch by batch in the format that their name asks for.

>>> import tempfile, pathlib
>>> with tempfile.TemporaryDirectory() as folder:
...     path = pathlib.Path(folder, "scores.csv")
...     with write_table(path, [Text("file"), Matrix("scores", ["low", "high"])]) as table:
...         table.append([["a.wav"], [[0.25, 0.75]]])
...     print(path.read_text(), end="")
file,low,high
a.wav,0.25,0.75
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from paravox.errors import InputError, unknown
from paravox.runtime.outputs import destination, is_stream
from paravox.tables.writers import text
from paravox.tables.writers.columns import Batch, Column, Matrix, Number, Text, Writer
from paravox.text import listing

__all__ = ["Batch", "Column", "Matrix", "Number", "Text", "Writer", "table_format", "write_table"]

_DIALECTS = {"csv": text.CSV, "tsv": text.TSV, "arff": text.ARFF, "opensmile": text.OPENSMILE}
# Each is a module with a function `writing`, which is imported only when it is asked for.
_BINARY = ("parquet", "npz")
FORMATS = (*_DIALECTS, *_BINARY)


def table_format(path: Path | None, format: str | None = None) -> str:
    """Return the format that is named, or else the one of the path's extension, or else CSV."""
    if format is not None:
        if format.lower() not in FORMATS:
            raise unknown("format", format, FORMATS)
        return format.lower()
    if path is None or is_stream(path):
        return "csv"
    if (extension := path.suffix.lower()[1:]) not in FORMATS:
        known = listing((f".{name}" for name in FORMATS if name != "opensmile"), most=len(FORMATS))
        raise InputError(f"{path}: its extension picks the format. End the name in one of {known}.")
    return extension


@contextmanager
def write_table(
    path: Path | None, columns: Sequence[Column], format: str | None = None
) -> Iterator[Writer]:
    """Write a table batch by batch, to standard output if `path` is None.

    The file appears under its name only if the block ends without an error.
    """
    format = table_format(path, format)
    if format in _DIALECTS:
        writing = _DIALECTS[format].writing
    else:
        writing = import_module(f"paravox.tables.writers.{format}").writing
    folder = None if path is None or is_stream(path) else path.parent
    with destination(path) as file:
        if format in _BINARY and file.isatty():
            raise InputError(f"A terminal cannot show {format}. Name a file with -o.")
        with writing(file, columns, folder) as writer:
            yield writer
        file.flush()
