"""What the results of the functions share: a verdict, a page, tables and a folder."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from paravox.report.folder import Folder
from paravox.report.verdict import Verdict
from paravox.runtime.outputs import from_home
from paravox.tables.writers import Number, Text, write_table

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document

Record = TypeVar("Record")


class Findings(ABC, Generic[Record]):
    _folder: Folder
    _table: str  # The file of `_saved_rows`.

    def __init__(self, findings: Record, inputs: Sequence[Path] = ()) -> None:
        self._findings = findings
        self._inputs = inputs  # No output may replace them.

    @abstractmethod
    def _judged(self) -> Verdict: ...

    @abstractmethod
    def _page(self, *, pdf: bool = False) -> Document: ...

    @abstractmethod
    def _rows(self) -> list[dict[str, Any]]: ...

    def _saved_rows(self) -> list[dict[str, Any]]:
        return self._rows()

    @property
    def findings(self) -> Record:
        """Everything that the folder's JSON file holds, as dataclasses."""
        return self._findings

    @property
    def verdict(self) -> str:
        """The page's answer, in a few sentences."""
        judged = self._judged()
        return " ".join([judged.sentence, *(remark.text for remark in judged.remarks)])

    def print_table(self) -> None:
        """Write the main table to standard output as CSV."""
        _write_rows(self._rows(), None)

    def save(self, folder: str | PathLike[str], *, pdf: bool = False, force: bool = False) -> Path:
        """Write the page, its figures and its tables, and return the page's path.

        Args:
            folder: Where they go. An earlier page of this kind there is replaced.
            pdf: Write each figure as PDF too.
            force: Replace a file that Paravox did not write, but never an input.
        """

        def write(empty: Path) -> None:
            self._page(pdf=pdf).write(empty)
            _write_rows(self._saved_rows(), empty / self._table)

        return self._folder.save(from_home(folder), self.findings, write, self._inputs, force=force)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"

    def _repr_html_(self) -> str:
        return in_iframe(self._page().html)


def frame(data: object) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(data)


def in_iframe(page: str) -> str:
    """A frame keeps a notebook's styles, and its typesetting of `$`, apart from the page."""
    return (
        '<iframe sandbox title="Paravox report" style="width:100%;height:42rem;border:0" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def write_columns(table: Mapping[str, Sequence[Any]], path: Path | None) -> None:
    """Write floats as numbers, and all other columns as text. None and NaN leave a cell empty."""
    texts = {
        name: [None if cell is None else str(cell) for cell in cells]
        for name, cells in table.items()
        if not any(isinstance(cell, float) for cell in cells)
    }
    columns = [Text(name) if name in texts else Number(name) for name in table]
    with write_table(path, columns) as writer:
        writer.append([texts.get(name, cells) for name, cells in table.items()])


def _write_rows(rows: Sequence[Mapping[str, Any]], path: Path | None) -> None:
    write_columns({name: [row[name] for row in rows] for name in rows[0]}, path)
