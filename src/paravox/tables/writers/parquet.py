"""Tables as Parquet, a row group at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from paravox.tables.writers.columns import Batch, Column, Text, Writer, names, numbers, utf8

# Each group costs time and footer space for every column, so wide tables need large groups.
_GROUP_ROWS = 1 << 16
_GROUP_BYTES = 64 << 20


@contextmanager
def writing(file: IO[bytes], columns: Sequence[Column], folder: Path | None) -> Iterator[Writer]:
    schema = pa.schema([(name, _type(column)) for column in columns for name in names(column)])
    group_rows = min(_GROUP_ROWS, _GROUP_BYTES // (4 * len(schema)))
    held: list[Batch] = []
    held_rows = 0

    def flush() -> None:
        nonlocal held_rows
        parts = zip(columns, zip(*held, strict=True), strict=True)
        arrays = [array for column, cells in parts for array in _arrays(column, cells, held_rows)]
        held.clear()
        held_rows = 0
        parquet.write_table(pa.Table.from_arrays(arrays, schema=schema))

    def write(batch: Batch) -> None:
        nonlocal held_rows
        held.append(batch)
        held_rows += len(batch[0])
        if held_rows >= group_rows:
            flush()

    # Measured floats neither repeat nor shrink, so only text is worth a dictionary.
    texts = [column.name for column in columns if isinstance(column, Text)]
    with pq.ParquetWriter(file, schema, use_dictionary=texts, write_statistics=texts) as parquet:
        yield Writer(write)
        if held_rows:
            flush()


def _type(column: Column) -> Any:
    if isinstance(column, Text):
        return pa.string()
    return pa.from_numpy_dtype(numbers(column, []).dtype)


def _arrays(column: Column, parts: Sequence[Any], rows: int) -> list[Any]:
    """Build a column from buffers, since `pa.array` would import pandas, which is slow."""
    if isinstance(column, Text):
        cells = [text for part in parts for text in part]
        encoded = [utf8(text or "") for text in cells]
        present = np.packbits([text is not None for text in cells], bitorder="little")
        buffers = present, np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)
        return [pa.Array.from_buffers(pa.string(), rows, [*map(pa.py_buffer, buffers)])]
    blocks = [numbers(column, part).T for part in parts]
    values = np.empty((len(blocks[0]), rows), blocks[0].dtype)
    np.concatenate(blocks, axis=1, out=values)
    kind = _type(column)
    return [pa.Array.from_buffers(kind, rows, [None, pa.py_buffer(cells)]) for cells in values]
