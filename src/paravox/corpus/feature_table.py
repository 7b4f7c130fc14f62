"""A table of features that were computed elsewhere: which clip each row means, and its numbers."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paravox.corpus.roles import files_in
from paravox.corpus.segments import usual_times
from paravox.errors import InputError
from paravox.tables import PARQUET_SUFFIXES, read_table, table_suffix
from paravox.tables.cells import NO_NUMBER, number
from paravox.tables.table import (
    END_COLUMNS,
    FILE_COLUMNS,
    START_COLUMNS,
    ExpectedColumns,
    Table,
    column_key,
)
from paravox.tables.typed import from_frame, open_parquet

_TIMES = (*START_COLUMNS, *END_COLUMNS, "frameTime")
_OF_THE_CLIP = {*map(column_key, (*FILE_COLUMNS, *_TIMES, "channel"))}
# Any of these would give the label away: row numbers too, since tables get sorted by class.
_NO_FEATURE = re.compile(
    r"(label|class|target|speaker|fold)s?(id)?|truth|partition|split|corpus"
    r"|id|(frame)?index|unnamed:\d+"
)
_TRUTHS = {"true": "1", "false": "0"}
_HEADER = ExpectedColumns(advice="A table of features needs one, which names each row's recording.")


class RowKey(NamedTuple):
    """Which clip a row means."""

    file: str
    times: tuple[float, float | None] | None  # None if the table has none.
    channel: float | None

    def __str__(self) -> str:
        start, end = self.times or (0, None)
        return f"{self.file} ({start:g} s to {end:g} s)" if end else self.file


@dataclass(frozen=True, eq=False)
class FeatureTable:
    rows: Table  # Their files, times and channels, and any other column that came as text.
    columns: dict[str, np.ndarray | None]  # All, in order. None for those in `rows`.

    @classmethod
    def read(cls, source: Any, encoding: str = "utf-8") -> "FeatureTable":
        """Read a file or a DataFrame. Numbers that are stored as such never pass through text."""
        if not isinstance(source, Path):
            return cls._of_frame(source, "the DataFrame")
        if table_suffix(source) in PARQUET_SUFFIXES and source.is_file():
            with open_parquet(source) as file:
                return cls._of_frame(file.read(use_threads=False).to_pandas(), str(source))
        rows = read_table(source, {"encoding": encoding}, _HEADER)
        columns: dict[str, np.ndarray | None] = dict.fromkeys(rows.columns)
        return cls(rows, columns | (_archived(source) if table_suffix(source) == ".npz" else {}))

    @classmethod
    def _of_frame(cls, frame: Any, source: str) -> "FeatureTable":
        frame = frame.to_frame() if frame.ndim == 1 else frame
        keys = {column_key(str(name)) for name in (*frame.index.names, *frame.columns)}
        if keys.isdisjoint(map(column_key, FILE_COLUMNS)):
            if frame.index.nlevels > 1 or frame.index.dtype.kind != "O":
                raise InputError(
                    f"{source} has no column 'file', and rows are never matched to clips by their "
                    "order. Add one, with 'start' and 'end' for segments."
                )
            frame = frame.rename_axis("file")
        columns: dict[str, np.ndarray | None] = {}
        texts = {}
        for place, (label, cells) in enumerate(frame.items()):
            for name, values in _typed(str(label).strip(), cells, source):
                while name in columns:
                    name += " "  # As in a `Table`.
                columns[name] = values
                if values is None or column_key(name) == "duration":
                    texts[name] = place
        rows = from_frame(frame.iloc[:, [*texts.values()]].set_axis([*texts], axis=1), source)
        if len(rows) < len(frame):
            raise InputError(f"{source}: some rows name no file. Fill them in, or remove them.")
        return cls(rows, {name: values for name, values in columns.items() if name.strip()})

    def row_keys(self) -> Iterator[RowKey]:
        rows = self.rows
        if not rows.find(*START_COLUMNS) and (start := rows.find("frameTime")):  # openSMILE's.
            rows = rows.with_columns({"start": rows.columns[start]})
        files, channel = files_in(rows, rows.require(*FILE_COLUMNS)), rows.find("channel")
        has_times = rows.find(*_TIMES)
        for row, times in enumerate(zip(*usual_times(rows), strict=True)):
            own = number(rows.columns[channel][row]) if channel else None
            yield RowKey(files[row], times if has_times else None, own)

    def features(
        self, roles: Collection[str], described: Collection[str]
    ) -> tuple[dict[str, np.ndarray], list[str]]:
        """Return the columns that are features, and the names of those that are left out.

        The corpus has its labels, speakers and partitions in `roles`, among the columns that it
        has `described` its clips with. Any other text is an error.
        """
        roles, described = ({*map(column_key, names)} for names in (roles, described))
        features, left_out = {}, []
        for name, values in self.columns.items():
            if (key := column_key(name)) in _OF_THE_CLIP:
                continue
            is_text = values is None and key in described and self._is_text(name)
            if is_text or key in roles or _NO_FEATURE.fullmatch(key):
                left_out.append(name)
                continue
            values = self._numbers(name) if values is None else values
            if len(huge := np.flatnonzero(np.abs(values) > np.finfo(np.float32).max)):
                raise InputError(
                    f"{self.rows.places[huge[0]]}, column {name!r}: {values[huge[0]]} is too large "
                    "to learn from. Leave a cell empty where its value is undefined."
                )
            features[name] = values.astype(np.float32)
        if not features:
            raise InputError(f"{self.rows.source} has no column of features. Check the table.")
        return features, left_out

    def _is_text(self, name: str) -> bool:
        return all(number(_as_number(cell)) is None for cell in set(self.rows.columns[name]))

    def _numbers(self, name: str) -> np.ndarray:
        cells = self.rows.columns[name]
        with suppress(ValueError):
            if "_" not in "".join(cells):  # Python would read 1_2 as 12.
                return np.array(cells, np.float64)
        values = [number(_as_number(cell)) for cell in cells]
        advice = " Mend the cell, or remove the column if it is no feature."
        self.rows.check_read(name, values, NO_NUMBER, advice)
        return np.array(values, np.float64)


def _as_number(cell: str) -> str:
    return _TRUTHS.get(cell.lower(), cell)


def _typed(name: str, cells: Any, source: str) -> Iterator[tuple[str, np.ndarray | None]]:
    """Yield a DataFrame's column as numbers, as a column for each entry of its vectors, or None."""
    if column_key(name) in _OF_THE_CLIP:
        yield name, None
    elif cells.dtype.kind in "biuf":
        yield name, cells.to_numpy(np.float64, na_value=np.nan)
    elif len(cells) and isinstance(cells.iloc[0], list | tuple | np.ndarray):
        try:
            vectors = np.array(cells.tolist(), np.float64).reshape(len(cells), -1)
        except (TypeError, ValueError):
            raise InputError(
                f"{source}, column {name!r}: its cells are not vectors of numbers of one length."
            ) from None
        yield from ((f"{name}[{n}]", own) for n, own in enumerate(vectors.T))
    else:
        yield name, None


def _archived(path: Path) -> dict[str, np.ndarray]:
    """Return the matrix that `extract` saved, which `read_table` passes over."""
    with np.load(path, allow_pickle=False) as arrays:
        try:
            matrix = arrays["features"].astype(np.float64).reshape(len(arrays["file"]), -1)
            return dict(zip(map(str, arrays["columns"]), matrix.T, strict=True))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} has no matrix 'features' with its 'columns', as 'paravox extract' saves."
            ) from None
