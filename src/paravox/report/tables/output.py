"""Choosing a table's format and its destination."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO

from paravox.errors import InputError, listing, unknown
from paravox.report.tables import text
from paravox.report.tables.columns import Column, Writer
from paravox.runtime import atomic_path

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
    if path is None or _is_stream(path):
        return "csv"
    if (extension := path.suffix.lower()[1:]) not in FORMATS:
        known = listing((f".{name}" for name in FORMATS if name != "opensmile"), most=len(FORMATS))
        raise InputError(f"{path}: its extension picks the format. End the name in one of {known}.")
    return extension


def refuse_overwriting(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """Raise `InputError` if the output is one of the inputs, under whatever name."""
    if output is None or not output.is_file():
        return
    for source in inputs:
        with suppress(OSError, ValueError):
            if output.samefile(source):
                raise InputError(f"{output} is one of the inputs. Give the output another name.")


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
        writing = import_module(f"paravox.report.tables.{format}").writing
    folder = None if path is None or _is_stream(path) else path.parent
    with destination(path) as file:
        if format in _BINARY and file.isatty():
            raise InputError(f"A terminal cannot show {format}. Name a file with -o.")
        with writing(file, columns, folder) as writer:
            yield writer
        file.flush()


@contextmanager
def destination(path: Path | None) -> Iterator[IO[bytes]]:
    """Open a user's output: standard output for None, else a file that appears only when whole."""
    if path is None:
        yield sys.stdout.buffer
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    with ExitStack() as stack:
        try:
            target = path if _is_stream(path) else stack.enter_context(atomic_path(path.resolve()))
            file = stack.enter_context(target.open("wb"))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        yield file


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/null, is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()
