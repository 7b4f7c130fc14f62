"""The columns of a table, and what is asked of a format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Text:
    """Its cells are a sequence of `str`, with None where one is missing."""

    name: str
    classes: tuple[str, ...] = ()  # Every value that can occur, for formats that declare them.


@dataclass(frozen=True)
class Number:
    """Its cells are a sequence of floats, with NaN where one is missing."""

    name: str


@dataclass(frozen=True)
class Matrix:
    """Columns of numbers side by side. Its cells are a (rows, columns) array."""

    name: str  # Of the whole, for formats that keep it as one array.
    columns: Sequence[str]
    dtype: type[np.floating] = np.float32


Column = Text | Number | Matrix
# Some rows: the cells of each column, in the columns' order.
Batch = Sequence[Any]


def names(column: Column) -> Sequence[str]:
    return column.columns if isinstance(column, Matrix) else (column.name,)


def numbers(column: Number | Matrix, cells: Any) -> np.ndarray:
    """Return a column's cells as a contiguous (rows, columns) array."""
    dtype = column.dtype if isinstance(column, Matrix) else np.float64
    return np.ascontiguousarray(cells, dtype).reshape(-1, len(names(column)))


def utf8(text: str) -> bytes:
    """Encode text. A file name in another encoding keeps its odd bytes as escapes."""
    return text.encode(errors="backslashreplace")


@dataclass(frozen=True)
class Writer:
    """A table being written. Encoding is a step of its own, so that workers can do it."""

    write: Callable[[Any], object]
    encode: Callable[[Batch], Any] = tuple  # Any thread or machine may call it.

    def append(self, batch: Batch) -> None:
        self.write(self.encode(batch))
