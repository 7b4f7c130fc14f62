"""Workbooks of Excel and LibreOffice."""

from collections.abc import Iterable
from pathlib import Path

from paravox.errors import InputError
from paravox.tables.cells import as_text
from paravox.tables.files import check_file
from paravox.tables.header import ExpectedColumns, Rows, below_header
from paravox.tables.table import Table
from paravox.text import listing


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

    check_file(path)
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
