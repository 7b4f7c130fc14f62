"""DataFrames, Parquet and workbooks, whose cells have types, as the text that a CSV would hold."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from paravox.errors import InputError
from paravox.tables.cells import as_text
from paravox.tables.table import ExpectedColumns, Rows, Table, below_header
from paravox.text import listing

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


def read_workbook(path: Path, expected: ExpectedColumns) -> Table:
    """Read the one visible sheet that lists files."""
    sheets = _visible_sheets(path)
    headers = {name: one for name, rows in sheets.items() if (one := expected.best_header(rows))}
    if not headers:
        filled = (row for rows in sheets.values() for row in rows if any(row))
        raise expected.not_found(str(path), ", ".join(next(filled, [])))
    known = {name: header.likeness.expected_names for name, header in headers.items()}
    name, *rivals = (name for name in known if known[name] == max(known.values()))
    if rivals:
        raise InputError(
            f"{path}: the sheets {listing(map(repr, [name, *rivals]))} all list files. "
            "Put the rows on one sheet, or save the sheet that you mean as a file of its own."
        )
    rows, header_row = sheets[name], headers[name].row
    places = [f"{path}, row {row + 1}" for row in range(header_row + 1, len(rows))]
    return below_header(str(path), rows[header_row], rows[header_row + 1 :], places)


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
