"""DataFrames, Parquet, NPZ and workbooks: typed cells, as the text that a CSV would hold."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from paravox.errors import InputError, unknown
from paravox.tables.cells import as_text, is_audio_name, trimmed
from paravox.tables.table import (
    TOP_ROWS,
    ExpectedColumns,
    Rows,
    Table,
    below_header,
    column_key,
    find_column,
)
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd


def from_frame(frame: "pd.DataFrame", source: str = "the DataFrame") -> Table:
    """The named levels of its index count as columns, as `file`, `start` and `end` in audformat."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name)) for name in levels] + list(frame.items())
    texts = []
    for name, column in columns:
        # As objects, times keep their unit; but float32 would gain digits.
        values = column.to_numpy(dtype=None if column.dtype.kind == "f" else object)
        cells = zip(values, column.isna(), strict=True)
        texts.append((str(name), ["" if missing else as_text(value) for value, missing in cells]))
    places = [f"{source}, position {row}" for row in range(len(frame))]
    return Table.of(source, texts, places)


def read_parquet(path: Path, replaced: Mapping[str, Sequence[str]] | None = None) -> Table:
    """Read the columns that are not nested or binary, and add those in `replaced`."""
    import pyarrow as pa

    def texts(column: pa.ChunkedArray, classes: Mapping[str, str]) -> list[str]:
        if pa.types.is_duration(column.type):
            column = column.cast(pa.duration("us"), safe=False)  # As fine as timedelta goes.
        elif pa.types.is_float32(column.type):
            column = column.cast(pa.string()).cast(pa.float64())  # Else 0.1 would gain digits.
        return [classes.get(cell, cell) for cell in map(as_text, column.to_pylist())]

    with open_parquet(path) as file:
        plain = [
            field.name
            for field in file.schema_arrow
            if not (pa.types.is_nested(field.type) or "binary" in str(field.type))
        ]
        table, classes = file.read(plain, use_threads=False), _class_names(file.schema_arrow)
        columns: list[tuple[str, Sequence[str]]] = [
            (name, texts(column, classes.get(name, {})))
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        places = _places(path, file.metadata.num_rows)
    return Table.of(str(path), [*columns, *(replaced or {}).items()], places)


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    """Open a file so that it is read page by page, not a whole group of rows at once."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: it cannot be read as Parquet ({error}).") from None


def declared_columns(schema: Any, kind: str) -> dict[str, dict[str, Any]]:
    """Return what Hugging Face says about its columns of one kind, such as "Audio"."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: feature
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == kind
        }
    except (TypeError, KeyError, ValueError, AttributeError):
        return {}


def _class_names(schema: Any) -> dict[str, dict[str, str]]:
    """Return the names that Hugging Face's numbers stand for, by column. Its -1 is no label."""
    return {
        column: {"-1": ""} | {str(at): str(name) for at, name in enumerate(names)}
        for column, feature in declared_columns(schema, "ClassLabel").items()
        if isinstance(names := feature.get("names"), list)
    }


def read_npz(path: Path) -> Table:
    """Read an archive as Paravox writes it, but for the features, which describe no clip."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            rows = len(arrays["file"])
            names = [name for name in arrays.files if name not in ("features", "columns", "scores")]
            columns = {name: arrays[name] for name in names}
            if "scores" in arrays.files:
                columns |= zip(arrays["columns"].tolist(), arrays["scores"].T, strict=True)
    except (OSError, EOFError, KeyError, TypeError, ValueError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: it is no archive of arrays, one for each column ({error})."
        ) from None
    texts = (
        (name, list(map(as_text, own))) for name, own in columns.items() if own.shape == (rows,)
    )
    return Table.of(str(path), texts, _places(path, rows))


def read_workbook(path: Path, expected: ExpectedColumns, sheet: str | None) -> Table:
    """Read the visible sheet of that name, or else the only one that lists files."""
    sheets = _visible_sheets(path)
    if sheet is not None:
        if not (named := find_column(sheets, sheet)):
            raise unknown("sheet", sheet, sheets, where=str(path))
        sheets = {named[0]: sheets[named[0]]}
    headers = {name: one for name, rows in sheets.items() if (one := expected.best_header(rows))}
    if not headers:
        filled = (row for rows in sheets.values() for row in rows if any(row))
        raise expected.not_found(str(path), ", ".join(next(filled, [])))
    listing_files = [name for name, rows in sheets.items() if _lists_files(rows, expected)]
    name = max(headers, key=lambda name: (name in listing_files, headers[name].likeness))
    if rivals := [other for other in listing_files if other != name]:
        both = listing(repr(other) for other in sheets if other in (name, *rivals))
        raise InputError(
            f"{path}: the sheets {both} all list files. Name the one that you mean with --sheet, "
            "or put the rows on one sheet."
        )
    rows = sheets[name]
    return below_header(str(path), rows, _places(path, len(rows)), headers[name].row)


def _places(path: Path, rows: int) -> list[str]:
    return [f"{path}, row {row + 1}" for row in range(rows)]


def _lists_files(rows: Rows, expected: ExpectedColumns) -> bool:
    """Tell a sheet of recordings from one of people, or one that explains the columns."""
    names = [cell for row in rows[:TOP_ROWS] for cell in trimmed(row) if is_audio_name(cell)]
    if not (header := expected.best_header(rows)):
        return len(names) > 1
    # Names may lack their extension. But a `name` may be a person's, and a codebook has a row
    # for "file" too, with a sentence in it.
    cells = list(filter(None, trimmed(rows[header.row])))
    keys = set(map(column_key, cells)) & set(map(column_key, expected.one_of))
    if header.row and max(len(cell.split()) for cell in cells) > 2:
        return len(names) > 1
    return header.row < len(rows) - 1 and bool(names or keys != {"name"})


def _visible_sheets(path: Path) -> dict[str, Rows]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    sheets, can_merge = {}, path.suffix.lower() != ".ods"
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for sheet in book.sheets_metadata:
                if (sheet.typ, sheet.visible) == shown:
                    cells = book.get_sheet_by_name(sheet.name, load_merged_cells=can_merge)
                    values = cells.to_python(skip_empty_area=False)
                    rows = [list(map(as_text, row)) for row in values]
                    _fill_down(rows, cells.merged_cell_ranges if can_merge else ())
                    sheets[sheet.name] = rows
    except (CalamineError, OSError) as error:
        raise InputError(
            f"{path}: it cannot be read as a workbook ({error}). Save it again as XLSX or CSV."
        ) from None
    return sheets


def _fill_down(rows: Rows, merged: Iterable[tuple[tuple[int, int], ...]]) -> None:
    """A speaker or label in a cell that spans rows belongs to each of them."""
    for (top, column), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
