"""DataFrames and Parquet, whose cells have types, as the text that a CSV would hold."""

from pathlib import Path
from typing import TYPE_CHECKING

from paravox.errors import InputError
from paravox.tables.cells import as_text
from paravox.tables.files import check_file
from paravox.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


def from_frame(frame: "pd.DataFrame") -> Table:
    """The named levels of its index count as columns, as `file`, `start` and `end` in audformat."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name)) for name in levels] + list(frame.items())
    texts = []
    for name, column in columns:
        # As objects, times keep their unit; but float32 would gain digits.
        values = column.to_numpy(dtype=None if column.dtype.kind == "f" else object)
        cells = zip(values, column.isna(), strict=True)
        texts.append((str(name), ["" if missing else as_text(value) for value, missing in cells]))
    places = [f"the DataFrame, position {row}" for row in range(len(frame))]
    return Table.of("the DataFrame", texts, places)


def read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def texts(column: pa.ChunkedArray) -> list[str]:
        if pa.types.is_duration(column.type):
            column = column.cast(pa.duration("us"), safe=False)  # As fine as timedelta goes.
        elif pa.types.is_float32(column.type):
            column = column.cast(pa.string()).cast(pa.float64())  # Else 0.1 would gain digits.
        return list(map(as_text, column.to_pylist()))

    check_file(path)
    try:
        with pq.ParquetFile(path) as file:
            plain = [
                field.name
                for field in file.schema_arrow
                if not (pa.types.is_nested(field.type) or "binary" in str(field.type))
            ]
            table = file.read(plain, use_threads=False)
        columns = list(zip(table.column_names, map(texts, table.columns), strict=True))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: it cannot be read as Parquet ({error}).") from None
    return Table.of(str(path), columns, [f"{path}, row {row + 1}" for row in range(len(table))])
