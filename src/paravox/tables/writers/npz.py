"""Tables as NumPy archives: an array per column, none of which needs a pickle to load."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from paravox.tables.writers.columns import Batch, Column, Matrix, Text, Writer, numbers


@contextmanager
def writing(file: IO[bytes], columns: Sequence[Column], folder: Path | None) -> Iterator[Writer]:
    """A matrix's names go in the array `columns`. Missing text is empty."""
    # An archive holds one array after the other, so all must wait until the last row has come.
    runs: dict[str, list[tuple[str, int]]] = {c.name: [] for c in columns if isinstance(c, Text)}
    rows = 0

    def write(batch: Batch) -> None:
        nonlocal rows
        rows += len(batch[0])
        for column, cells in zip(columns, batch, strict=True):
            if isinstance(column, Text):
                runs[column.name] += [(text or "", len([*run])) for text, run in groupby(cells)]
            else:
                spools[column.name].write(numbers(column, cells).data)

    with ExitStack() as stack:
        spools = {
            column.name: stack.enter_context(tempfile.TemporaryFile(dir=folder))
            for column in columns
            if not isinstance(column, Text)
        }
        yield Writer(write)

        archive = stack.enter_context(zipfile.ZipFile(file, "w", compresslevel=1))
        for column in columns:
            if isinstance(column, Text):
                _store_text(archive, column.name, runs[column.name])
                continue
            shape = (rows, len(column.columns)) if isinstance(column, Matrix) else (rows,)
            with _array(archive, column.name, numbers(column, []).dtype, shape) as member:
                spools[column.name].seek(0)
                shutil.copyfileobj(spools[column.name], member, 1 << 20)
            if isinstance(column, Matrix):
                _store_text(archive, "columns", [(name, 1) for name in column.columns])


def _store_text(archive: zipfile.ZipFile, name: str, runs: list[tuple[str, int]]) -> None:
    dtype = np.dtype((np.str_, max([1, *(len(text) for text, _ in runs)])))
    with _array(archive, name, dtype, (sum(count for _, count in runs),)) as member:
        for text, count in runs:
            member.write(np.full(count, text, dtype).tobytes())


@contextmanager
def _array(
    archive: zipfile.ZipFile, name: str, dtype: np.dtype, shape: tuple[int, ...]
) -> Iterator[IO[bytes]]:
    # Text repeats from frame to frame, at four bytes a letter. Measured floats hardly shrink.
    archive.compression = zipfile.ZIP_DEFLATED if dtype.kind == "U" else zipfile.ZIP_STORED
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(
            member, {"descr": dtype.str, "fortran_order": False, "shape": shape}
        )
        yield member
