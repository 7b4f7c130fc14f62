"""audformat databases: `db.yaml`, and tables that are joined on file, start and end."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paravox.audio.clip import PARTITIONS
from paravox.corpus.layouts import Listing
from paravox.corpus.segments import usual_times
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import read_table, read_text
from paravox.tables.cells import as_text
from paravox.tables.table import ExpectedColumns, NoRowsError, Table, find_column

_INDEX = ("file", "start", "end")
_Segment = tuple[str, float, float | None]
_Rows = dict[_Segment, dict[str, str]]


def read(path: Path, options: CorpusOptions) -> Listing | None:
    """Accept the folder, its `db.yaml`, or the one table whose rows are wanted."""
    folder = path.parent if path.name.startswith("db.") and path.is_file() else path
    if not (folder / "db.yaml").is_file():
        return None
    database = _Database(folder, options)
    tables = {name: database.rows(name) for name in database.section("tables")}
    if not any(tables.values()):
        raise InputError(f"{folder / 'db.yaml'}: the database lists no files.")
    label = options["label"] or "label"
    only = path.stem.removeprefix("db.")
    main = [only] if path.is_file() and only in tables else _holding(tables, label)
    segments = _segments({name: tables[name] for name in main or tables}, labelled=bool(main))

    rows = _joined(list(segments), [tables[name] for name in main], list(tables.values()))
    _check_agreement(folder, {name: tables[name] for name in main}, label)
    table = Table.of_rows(str(path), rows, [f"{folder}, {place}" for place in segments.values()])
    if not table.find("partition"):
        splits = {name: split for name in tables if (split := database.partition(name))}
        # The splits of the label's own tables come first. Others may lie in tables of their own.
        splits = {name: splits[name] for name in main if name in splits} or splits
        table = table.with_columns(_partitions(table, list(segments), tables, splits, database))
    return Listing(table, roots=(folder,), files=tuple(folder.glob("db.*")))


class _Database:
    def __init__(self, folder: Path, options: CorpusOptions) -> None:
        import yaml

        self._folder, self._options = folder, options
        try:
            # This loader builds no objects, and keeps ids such as 03 as text.
            self._header = yaml.load(read_text(folder / "db.yaml", options), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{folder / 'db.yaml'}: it is not valid YAML: {error}") from None

    def section(self, *keys: str) -> dict[str, Any]:
        found = self._entry(*keys)
        return found if isinstance(found, dict) else {}

    def partition(self, table: str, section: str = "tables") -> str | None:
        """A table that declares no split may still be named after one: `train`, `files.test`."""
        if not (split := self._text(section, table, "split_id")):
            ending = table.rpartition(".")[2]
            return PARTITIONS.get(ending) if len(ending) > 2 else None  # "tr" may be Turkish.
        return PARTITIONS.get(self._text("splits", split, "type"))

    def split_members(self) -> Iterator[tuple[str, str, set[str]]]:
        """Yield the splits that list speakers or the like: the column, partition and values."""
        for name in self.section("misc_tables"):
            level, split = self._level(name), self.partition(name, "misc_tables")
            if split and (rows := self._table(name, level)):
                yield level, split, set(rows.columns[rows.require(level)])

    def rows(self, name: str) -> _Rows:
        if (table := self._table(name, "file")) is None:
            return {}
        rows = table.rows()
        for column in self.section("tables", name, "columns"):
            facts = self._facts(self._text("tables", name, "columns", column, "scheme_id"))
            for row in rows:
                for fact, value in facts.get(row.get(column, ""), {}).items():
                    row.setdefault(fact, value)
        segments = zip(table.columns[table.require("file")], *usual_times(table), strict=True)
        by_segment: _Rows = {}
        for segment, row, place in zip(segments, rows, table.places, strict=True):
            values = {column: cell for column, cell in row.items() if column not in _INDEX}
            if by_segment.setdefault(segment, values) != values:
                raise InputError(f"{place}: {segment[0]} is listed twice, with different values.")
        return by_segment

    def _facts(self, scheme: str) -> dict[str, dict[str, str]]:
        """Return what a scheme says about each of its labels, such as a speaker's age."""
        if name := self._text("schemes", scheme, "labels"):  # They fill a table of their own.
            level = self._level(name)
            if (table := self._table(name, level)) is None:
                return {}
            level = table.require(level)
            return {row.pop(level): row for row in table.rows()}
        return {
            label: {fact: value for fact, value in facts.items() if isinstance(value, str)}
            for label, facts in self.section("schemes", scheme, "labels").items()
            if isinstance(facts, dict)
        }

    def _level(self, name: str) -> str:
        """Return the column that indexes a table which lists no files."""
        return next(iter(self.section("misc_tables", name, "levels")), name)

    def _table(self, name: str, index: str) -> Table | None:
        """Return None for a table without rows."""
        paths = [self._folder / f"db.{name}.{suffix}" for suffix in ("parquet", "csv", "pkl")]
        path = next(filter(Path.is_file, paths), paths[0])
        try:
            return read_table(path, self._options, ExpectedColumns((index,)))
        except NoRowsError:
            return None

    def _text(self, *keys: str) -> str:
        found = self._entry(*keys)
        return found if isinstance(found, str) else ""

    def _entry(self, *keys: str) -> object:
        found = self._header
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found


def _holding(tables: dict[str, _Rows], column: str) -> list[str]:
    return [name for name, rows in tables.items() if find_column(_columns(rows), column)]


def _columns(rows: _Rows) -> set[str]:
    return set().union(*rows.values())


def _segments(tables: dict[str, _Rows], *, labelled: bool) -> dict[_Segment, str]:
    """Return the clips and their places. Without labels, a file's segments replace the file."""
    places: dict[_Segment, str] = {}
    for name, rows in tables.items():
        for segment in rows:
            places.setdefault(segment, f"table {name!r}, {segment[0]}")
    cut = set() if labelled else {file for file, start, end in places if start or end}
    whole = {(file, 0.0, None) for file in cut}
    return {segment: place for segment, place in places.items() if segment not in whole}


def _joined(
    segments: list[_Segment], main: list[_Rows], every: list[_Rows]
) -> list[dict[str, str]]:
    """Give each clip its own rows' values, then those on which all rows of its file agree."""
    own_columns = set().union(*map(_columns, main))
    of_file: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for rows in every:
        for (file, _, _), row in rows.items():
            for column, cell in row.items():
                if cell and column not in own_columns:
                    of_file[file][column].add(cell)
    joined = []
    for segment in segments:
        row = dict(zip(_INDEX, map(as_text, segment), strict=True))
        row |= {name: min(cells) for name, cells in of_file[segment[0]].items() if len(cells) == 1}
        for rows in every:
            row |= {k: v for k, v in rows.get(segment, {}).items() if v and k not in own_columns}
        for rows in main:
            row |= {k: v for k, v in rows.get(segment, {}).items() if v or k not in row}
        joined.append(row)
    return joined


def _check_agreement(folder: Path, main: dict[str, _Rows], label: str) -> None:
    first: dict[_Segment, tuple[str, str]] = {}
    for name, rows in main.items():
        for column in find_column(_columns(rows), label):
            for segment, row in rows.items():
                if not (cell := row.get(column)):
                    continue
                other_name, other = first.setdefault(segment, (name, cell))
                if other != cell:
                    raise InputError(
                        f"{folder}: {segment[0]} is {other!r} in table {other_name!r} but {cell!r} "
                        f"in {name!r}. Give the path of the table that you mean, db.{name}.*."
                    )


def _partitions(
    table: Table,
    segments: list[_Segment],
    tables: dict[str, _Rows],
    splits: dict[str, str],
    database: _Database,
) -> dict[str, list[str]]:
    """Beside a test set, a clip in no split or in two gets a cell that is then asked about."""
    listed: dict[object, set[str]] = defaultdict(set)
    for name, split in splits.items():
        for segment in tables[name]:
            listed[segment].add(split)
            listed[segment[0]].add(split)
    found = [listed[segment] or listed[segment[0]] for segment in segments]
    for level, split, members in database.split_members():
        for column in find_column(table.columns, level):
            cells = zip(found, table.columns[column], strict=True)
            found = [own | {split} if cell in members else own for own, cell in cells]
    if all(len(own) == 1 for own in found) or any("test" in own for own in found):
        return {"partition": [" ".join(sorted(own)) for own in found]}
    return {}
