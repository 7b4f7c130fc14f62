"""What the results of `compare` and `describe` share: a verdict, a page and a folder."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from paravox.api.result import in_frame, write_columns
from paravox.report.folder import Folder
from paravox.report.verdict import Verdict
from paravox.runtime.outputs import from_home

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document

Record = TypeVar("Record")


class Findings(ABC, Generic[Record]):
    _folder: Folder
    _table: str  # The file of the main table.

    def __init__(self, findings: Record, inputs: Sequence[Path] = ()) -> None:
        self._findings = findings
        self._inputs = inputs  # No output may replace them.

    @abstractmethod
    def _judged(self) -> Verdict: ...

    @abstractmethod
    def _page(self, *, pdf: bool = False) -> Document: ...

    @abstractmethod
    def _rows(self) -> list[dict[str, Any]]: ...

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
        self._write_table(None)

    def _write_table(self, path: Path | None) -> None:
        rows = self._rows()
        write_columns({name: [row[name] for row in rows] for name in rows[0]}, path)

    def save(self, folder: str | PathLike[str], *, pdf: bool = False, force: bool = False) -> Path:
        """Write the page, its figures and its tables, and return the page's path.

        Args:
            folder: Where they go. An earlier page of this kind there is replaced.
            pdf: Write each figure as PDF too.
            force: Replace a file that Paravox did not write, but never an input.
        """

        def write(empty: Path) -> None:
            self._page(pdf=pdf).write(empty)
            self._write_table(empty / self._table)

        return self._folder.save(from_home(folder), self.findings, write, self._inputs, force=force)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"

    def _repr_html_(self) -> str:
        return in_frame(self._page().html)


def frame(data: object) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(data)
