"""WEKA's ARFF: reading it, and quoting text for those who write it."""

import re
from collections.abc import Iterable, Iterator

from paravox.errors import InputError
from paravox.tables.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}})?", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)\s*+({_QUOTED}|[^,]*+)")
_BARE = re.compile(r"[\w.\[\]-]+", re.ASCII)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'"}
_ESCAPED = str.maketrans({character: f"\\{code}" for code, character in _ESCAPES.items()})

Lines = Iterator[tuple[int, str]]


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)", text, re.IGNORECASE) is not None


def content(lines: Iterable[str]) -> Lines:
    """Yield the lines that are neither blank nor comments, with their numbers."""
    for number, line in enumerate(lines, 1):
        if (line := line.strip()) and not line.startswith("%"):
            yield number, line


def read_header(lines: Lines) -> dict[str, list[str]]:
    """Read up to the data, and return each attribute with the values declared for it, if any."""
    attributes = {}
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            attributes[_unquoted(match[1])] = list(values(match[2])) if match[2] else []
    return attributes


def values(line: str) -> Iterator[str]:
    r"""Split a row.

    >>> list(values(r"'it\'s, ok.wav', m ,?"))
    ["it's, ok.wav", 'm', '?']
    """
    return (_unquoted(match[1].strip()) for match in _VALUE.finditer(line))


def parse_arff(text: str, source: str) -> Table:
    lines = content(re.split(r"\r\n?|\n", text))
    names = list(read_header(lines))
    rows = {f"{source}, line {number}": list(values(line)) for number, line in lines}
    for place, row in rows.items():
        if len(row) != len(names):
            raise InputError(
                f"{place}: the row has {len(row)} values, but {len(names)} attributes are declared."
            )
    return Table.of(source, zip(names, zip(*rows.values(), strict=True), strict=False), list(rows))


def header(relation: str, attributes: Iterable[tuple[str, str]]) -> str:
    """Return the lines up to the data, for attributes given as a name and a type."""
    declared = "".join(f"@attribute {token(name)} {kind}\n" for name, kind in attributes)
    return f"@relation {token(relation)}\n\n{declared}\n@data\n"


def quoted(text: str) -> str:
    return f"'{text.translate(_ESCAPED)}'"


def token(text: str) -> str:
    """Return a name or a class, in quotes only if it needs them."""
    return text if _BARE.fullmatch(text) else quoted(text)


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
