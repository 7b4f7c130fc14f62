"""JSON and JSON Lines manifests: an object per row."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import Any

from paravox.errors import InputError
from paravox.tables.cells import as_text
from paravox.tables.table import FILE_COLUMNS, Table, find_column

_Key = tuple[str, ...]
_VALUE_START = re.compile(r"\S")


def parse_manifest(text: str, source: str) -> Table:
    """Read objects that follow each other, stand in a list, or stand under their ids."""
    try:
        records = list(_values(text, source))
        if len(records) == 1:
            records = _unwrapped(records[0][1], source)
        for place, record in records:
            if not isinstance(record, dict):
                raise InputError(f'{place}: expected an object, such as {{"file": "a.wav"}}.')
        rows = [dict(_cells(record)) for _, record in records]
        # A clip of one word must not be cut to that word, where others have a list of words.
        if lists := {key for row in rows for key, cell in row.items() if cell[:2] == "[{"}:
            rows = [dict(_cells(record, lists)) for _, record in records]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}: it is not valid JSON ({error.msg})."
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: it cannot be read as JSON ({error}).") from None
    # A nested key goes by its last part, unless another ends in the same.
    keys = dict.fromkeys(key for row in rows for key in row)
    endings = Counter(key[-1] for key in keys)
    columns = (
        (key[-1] if endings[key[-1]] == 1 else ".".join(key), [row.get(key, "") for row in rows])
        for key in keys
    )
    return Table.of(source, columns, [place for place, _ in records])


def _values(text: str, source: str) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, end = 1, 0, 0
    while start := _VALUE_START.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        value, end = decoder.raw_decode(text, counted)
        yield f"{source}, line {line}", value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in one object")
    return found


def _unwrapped(value: Any, source: str) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [(f"{source}, entry {number}", row) for number, row in enumerate(value, 1)]
    if isinstance(value, dict) and value:
        if all(isinstance(row, dict) for row in value.values()):
            return [(f"{source}, entry {key!r}", {"id": key} | row) for key, row in value.items()]
        lists = {key: rows for key, rows in value.items() if isinstance(rows, list)}
        if len(lists) < len(value):  # A table beside a version and the like, or else a single row.
            lists = {key: rows for key, rows in lists.items() if rows and _names_file(rows[0])}
        if lists:
            # One list is the table. Several are its parts, as in {"train": [...], "test": [...]}.
            return [
                (place, {"partition": key} | row if len(lists) > 1 and type(row) is dict else row)
                for key, rows in lists.items()
                for place, row in _unwrapped(rows, f"{source}, {key!r}")
            ]
    return [(source, value)]


def _names_file(row: Any) -> bool:
    return isinstance(row, dict) and any(
        find_column(row, name) for name in FILE_COLUMNS if name != "name"
    )


def _cells(value: Any, lists: Container[_Key] = (), key: _Key = ()) -> Iterator[tuple[_Key, str]]:
    if isinstance(value, list) and len(value) == 1 and key not in lists:
        yield from _cells(value[0], lists, key)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _cells(inner, lists, (*key, name))
    else:
        yield key, json.dumps(value) if isinstance(value, list) else as_text(value)
