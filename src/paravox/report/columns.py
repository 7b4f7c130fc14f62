"""A table, declared once for a page, a spreadsheet and a paper."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, astuple, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paravox.metrics import Estimate
from paravox.metrics.wording import UNDEFINED, in_percent, number
from paravox.report.players import Player
from paravox.tables.writers import Number, Text, write_table
from paravox.text import significant

# An int is a count. None is a cell that does not apply, and NaN one that is undefined.
Cell = str | int | float | Estimate | None


class Axis(NamedTuple):
    """The scale on which a page draws a column's intervals, with a line in each row."""

    low: float
    high: float
    marks: Sequence[float]


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Cell]
    write: Callable[[float], str] = significant  # How a page and a paper round its floats.
    _: KW_ONLY
    percent: bool = False  # Its floats are fractions, which `write` gives in percent.
    signed: bool = False
    optimistic: bool = False
    bold: int | None = None  # A row.
    notes: Sequence[str] = ()  # A second line under each cell.
    # On a page only.
    style: str = ""  # Such as "muted".
    shades: Sequence[float] = ()  # From 0 to 1.
    axis: Axis | None = None
    player: Callable[[int], Player] | None = None  # Of a row.

    @property
    def full_title(self) -> str:
        return self.title + (" (optimistic)" if self.optimistic else "")

    @cached_property
    def is_text(self) -> bool:
        return any(isinstance(cell, str) for cell in self.cells)

    @cached_property
    def has_intervals(self) -> bool:
        return any(isinstance(cell, Estimate) for cell in self.cells)

    def shown(self, row: int) -> tuple[str, str]:
        """Return a cell as it is read, and its interval.

        >>> scores("Gain", [Estimate(0.012, -0.03, 0.054)], "UAR", signed=True).shown(0)
        ('+1.2', '-3.0 to 5.4')
        """
        cell = self.cells[row]
        if cell is None or isinstance(cell, str):
            return cell or "", ""
        if isinstance(cell, int):
            return f"{cell:,}", ""
        value = cell.value if isinstance(cell, Estimate) else cell
        if not math.isfinite(value):
            return UNDEFINED, ""
        text = self.write(value)
        if self.signed and not text.startswith("-"):
            text = f"+{text}"
        if not isinstance(cell, Estimate):
            return text, ""
        return text, f"{self.write(cell.low)} to {self.write(cell.high)}"


@dataclass(frozen=True)
class Table:
    name: str  # Of its files.
    columns: Sequence[Column]  # The first names the rows.
    roles: Sequence[str] = ()  # Of each row: "headline", "baseline", "total" or "".

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def role(self, row: int) -> str:
        return self.roles[row] if self.roles else ""


def scores(
    title: str,
    cells: Sequence[Cell],
    metric: str = "UAR",
    *,
    chance: float | Sequence[float] | None = None,
    **more: Any,
) -> Column:
    """Return a column of scores. With their `chance` level, a page also draws them."""
    if chance is not None:
        marks = chance if isinstance(chance, Sequence) else [chance] * len(cells)
        more["axis"] = Axis(0 if in_percent(metric) else -0.5, 1, marks)
    return Column(title, cells, partial(number, metric=metric), percent=in_percent(metric), **more)


def in_points(title: str, cells: Sequence[Cell], metric: str, **more: Any) -> Column:
    """Return a column of differences between scores."""
    return scores(title + (" (points)" if in_percent(metric) else ""), cells, metric, **more)


def with_unit(metric: str) -> str:
    return metric + (" (%)" if in_percent(metric) else "")


def write_csv(table: Table, path: Path) -> None:
    """Write the numbers unrounded, in the page's units. An interval takes two more columns."""
    parts = [part for column in table.columns for part in _plain_columns(column)]
    with write_table(path, [kind for kind, _ in parts]) as writer:
        writer.append([cells for _, cells in parts])


def _plain_columns(column: Column) -> list[tuple[Text | Number, Any]]:
    title = column.full_title
    plain: list[tuple[Text | Number, Any]]
    if column.is_text or all(isinstance(cell, int | None) for cell in column.cells):
        plain = [(Text(title), [None if cell is None else str(cell) for cell in column.cells])]
    else:
        scaled = np.array(list(map(_ends, column.cells)), float) * (100 if column.percent else 1)
        titles = [title, f"{title} low", f"{title} high"][: 3 if column.has_intervals else 1]
        plain = list(zip(map(Number, titles), scaled.T, strict=False))
    if any(column.notes):
        plain.append((Text(f"{title} note"), column.notes))
    return plain


def _ends(cell: Cell) -> tuple[Cell, ...]:
    return astuple(cell) if isinstance(cell, Estimate) else (cell, None, None)
