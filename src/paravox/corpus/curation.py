"""Subsets and new labels (--only, --drop, --map and --bins), and the record of them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from paravox.corpus.own_options import as_list
from paravox.corpus.raters import Raters
from paravox.errors import InputError, unknown
from paravox.options import CorpusOptions, Values
from paravox.tables.cells import as_text, normalise_name, number, one_spelling
from paravox.tables.table import Table, column_key
from paravox.text import count


@dataclass(frozen=True)
class Curation:
    """What was done to a corpus as it was read."""

    corpus: str
    only: dict[str, list[str]] = field(default_factory=dict)
    drop: dict[str, list[str]] = field(default_factory=dict)
    map: dict[str, str] = field(default_factory=dict)
    bins: list[float] = field(default_factory=list)
    left_out: int = 0  # Rows.
    raters: Raters | None = None

    def sentences(self) -> list[str]:
        said = [self.raters.sentence()] if self.raters else []
        if self.map:
            pairs = ", ".join(f"{old!r} as {new or 'no label'!r}" for old, new in self.map.items())
            said.append(f"Labels were renamed: {pairs}.")
        if self.bins:
            said.append(f"Ratings were cut into classes at {', '.join(map(as_text, self.bins))}.")
        conditions = [
            f"{column} {verb} {' or '.join(map(repr, values))}"
            for verb, chosen in (("is", self.only), ("is not", self.drop))
            for column, values in chosen.items()
        ]
        if conditions:
            left_out = count(self.left_out, "row")
            said.append(
                f"Rows were kept where {' and '.join(conditions)}; that left out {left_out}."
            )
        return said


class Curator:
    """Applies the options to one corpus, and notes which of their values match nothing in it."""

    def __init__(self, source: str, options: CorpusOptions) -> None:
        self.source = source
        self.wanted = {
            "only": _read_conditions("--only", options["only"]),
            "drop": _read_conditions("--drop", options["drop"]),
        }
        self._label = options["label"]
        self.renames = _read_renames(options["map"])
        self.bins = _read_edges(options["bins"])
        self.misses: dict[tuple[str, ...], InputError] = {}
        self.hits: set[tuple[str, ...]] = set()
        self._applied: dict[str, dict[str, list[str]]] = {"only": {}, "drop": {}}
        self._renamed: dict[str, str] = {}
        self._labels_seen: dict[str, None] = {}
        self._left_out = 0

    def select(self, table: Table, label: str | None, labels: Iterable[str]) -> list[int]:
        """Return the rows that meet the conditions on all columns but the label's."""
        # A label is no misspelling for being only on rows that other conditions leave out.
        asked: list[tuple[str, ...]] = [("map", old) for old in self.renames]
        for kind, name, values in self._conditions():
            if _same_column(name, label):
                asked += [(kind, name, value) for value in values]
        known = set(map(_key, set(labels))) if asked else set()
        self.hits |= {one for one in asked if _key(one[-1]) in known}
        rows = set(range(len(table)))
        for kind, name, values in self._conditions():
            if _same_column(name, label):
                continue
            if column := table.find(name):
                rows &= self._passing(kind, name, [table.columns[column]])
                continue
            error = unknown("column", name, table.columns, where=f"{self.source}, --{kind}")
            # A test set's labels may be hidden, and then all of it is predicted.
            if kind == "only" and not _same_column(name, self._label):
                raise error
            self.misses |= {(kind, name, value): error for value in values}
        return self._kept(rows, len(table))

    def select_labels(self, table: Table, label: str, *forms: Sequence[str]) -> list[int]:
        """Return the rows whose label meets the conditions, before or after it was renamed."""
        rows = set(range(len(table)))
        for kind, name, _ in self._conditions():
            if _same_column(name, label):
                rows &= self._passing(kind, name, forms)
        return self._kept(rows, len(table))

    def admits(self, cells: Mapping[str, str]) -> bool:
        """Tell whether a row outside the table, given by `column_key`, breaks no condition."""
        return all(
            (_key(cells[key]) in map(_key, values)) == (kind == "only")
            for kind, name, values in self._conditions()
            if (key := column_key(name)) in cells
        )

    def rename(self, labels: Iterable[str]) -> dict[str, str]:
        """Return the new name of each label. An empty one is no label."""
        labels = dict.fromkeys(labels)
        self._labels_seen |= labels
        old_names = {_key(old): old for old in self.renames}
        spelling = {_key(label): label for label in labels if _key(label) not in old_names}
        names = {}
        for label in labels:
            names[label] = label
            if (old := old_names.get(_key(label))) is not None:
                new = self._renamed[old] = self.renames[old]
                names[label] = spelling.setdefault(_key(new), new)
        return names

    def cut(self, ratings: Sequence[float | None]) -> list[str]:
        """Return each rating's class. One that lies on an edge belongs to the class above it."""
        edges = list(map(as_text, self.bins))
        between = (f"{low} to {high}" for low, high in pairwise(edges))
        names = [f"below {edges[0]}", *between, f"{edges[-1]} and above"]
        found = ["" if one is None else names[bisect_right(self.bins, one)] for one in ratings]
        values = [one for one in ratings if one is not None] or [0]
        for name in sorted(set(names).difference(found)):
            self.misses["bins", name] = InputError(
                f"{self.source}, --bins: no rating is in the class {name!r}. They range from "
                f"{min(values):g} to {max(values):g}."
            )
        self.hits |= {("bins", name) for name in ("", *found)}
        renamed = self.rename(names)
        return [renamed.get(name, "") for name in found]

    def record(self, raters: Raters | None) -> tuple[Curation, ...]:
        self.hits |= {("map", old) for old in self._renamed}
        known = sorted(filter(None, self._labels_seen))
        no_labels = InputError(f"{self.source}: --map and --bins need a column, named by --label.")
        for old in self.renames:
            error = unknown("label", old, known, where=f"{self.source}, --map")
            self.misses["map", old] = error if known else no_labels
        if self.bins and not known:
            self.misses["bins", ""] = no_labels
        only, drop = self._applied.values()
        record = Curation(self.source, only, drop, self._renamed, self.bins, self._left_out, raters)
        return (record,) if record.sentences() else ()

    def _conditions(self) -> Iterator[tuple[str, str, list[str]]]:
        """Yield "only" or "drop", a column, and the values that are asked for."""
        for kind, conditions in self.wanted.items():
            for name, values in conditions.items():
                yield kind, name, values

    def _passing(self, kind: str, name: str, forms: Sequence[Sequence[str]]) -> set[int]:
        keys = {cell: _key(cell) for cells in forms for cell in set(cells)}
        known, values = set(keys.values()), self.wanted[kind][name]
        if _key(",".join(values)) in known:  # One value with commas in it.
            values = [",".join(values)]
        for value in values:
            if _key(value) in known:
                self.hits.add((kind, name, value))
            else:
                where = f"{self.source}, --{kind}"
                self.misses[kind, name, value] = unknown(name, value, sorted(keys), where=where)
        self._applied[kind][name] = values
        wanted = set(map(_key, values))
        rows = {row for cells in forms for row, cell in enumerate(cells) if keys[cell] in wanted}
        return rows if kind == "only" else set(range(len(forms[0]))) - rows

    def _kept(self, rows: set[int], total: int) -> list[int]:
        if not rows:
            nothing = InputError(f"{self.source}: --only and --drop leave no row.")
            raise next(iter(self.misses.values()), nothing)
        self._left_out += total - len(rows)
        return sorted(rows)


def check_matched(curators: Sequence[Curator]) -> None:
    """Raise `InputError` for a value that matched in none of the corpora."""
    hits = set().union(*(curator.hits for curator in curators))
    for curator in curators:
        for value, error in curator.misses.items():
            if value not in hits:
                raise error


def _same_column(name: str, other: str | None) -> bool:
    return bool(other) and column_key(name) == column_key(other)


def _key(value: str) -> str:
    return normalise_name(one_spelling([value])[0])


def _entries(flag: str, given: Values | None, form: str) -> Sequence[str | Mapping[Any, Any]]:
    entries = as_list(given)
    if bare := [text for text in entries if isinstance(text, str) and "=" not in text]:
        raise InputError(f"{flag} {bare[0]} has no '='. Write {form}.")
    return entries


def _read_conditions(flag: str, given: Values | None) -> dict[str, list[str]]:
    conditions: dict[str, list[str]] = {}
    for entry in _entries(flag, given, "COL=A,B"):
        if isinstance(entry, str):
            name, _, listed = entry.partition("=")
            entry = {name.strip(): listed.split(",")}
        for name, values in entry.items():
            conditions.setdefault(str(name), []).extend(_texts(values))
    return conditions


def _texts(values: object) -> list[str]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [as_text(value).strip() for value in (values if several else [values])]  # type: ignore[attr-defined]


def _read_renames(given: Values | None) -> dict[str, str]:
    renames: dict[str, str] = {}
    for entry in _entries("--map", given, "OLD=NEW"):
        for old, new in _pairs(entry) if isinstance(entry, str) else entry.items():
            if renames.setdefault(as_text(old), as_text(new)) != as_text(new):
                raise InputError(f"--map gives {old!r} two new names.")
    return renames


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Read `a=x`, `a=x,b=y` or `a,b=x`."""
    waiting = []
    for part in text.split(","):
        old, equals, new = map(str.strip, part.partition("="))
        waiting.append(old)
        while equals and waiting:
            yield waiting.pop(0), new
    if waiting:
        raise InputError(f"--map {text} gives {waiting[0]!r} no new name. Write OLD=NEW.")


def _read_edges(given: str | float | Sequence[float] | None) -> list[float]:
    texts = [] if given is None else _texts(given.split(",") if isinstance(given, str) else given)
    edges = [edge for edge in map(number, texts) if edge is not None]
    if len(edges) < len(texts) or edges != sorted(set(edges)):
        raise InputError(f"--bins is {given!r}. Give rising numbers, such as 2.5,3.5.")
    return edges
