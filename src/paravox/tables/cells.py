"""What the text of a cell means: a name, a number, a time or nothing."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import timedelta

import numpy as np

# How statistics programs mark a missing number. Among names, these are names like any other.
NO_NUMBER = frozenset({"", "?", "-", ".", "na", "n/a", "nan", "nat", "<na>", "null"})

_AUDIO_EXTENSIONS = """
    3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape au avi awb bwf caf flac flv m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpeg mpg mts nist oga ogg opus rf64 snd sph w64 wav wave weba webm wma wmv wv
"""
_AUDIO_SUFFIXES = frozenset(_AUDIO_EXTENSIONS.split())
_PADDING = " \t\r\n\0\xa0\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMERAL = re.compile(r"[+−-]?(?:\d++[.,]?|[.,]\d)\d*+(?:[eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
# Only with both signs, as in 1,250.5 or 1 250,5, does a number tell which of them groups digits.
_GROUPED = re.compile(r"[+−-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_CLOCK = re.compile(r"(?:(\d{1,4}) days?,? )?(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")


def as_text(value: object) -> str:
    """Return a typed cell as a CSV file would hold it.

    >>> [as_text(value) for value in (1.0, 2.5, math.nan, None, timedelta(minutes=1))]
    ['1', '2.5', '', '', '60']
    """
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else str(value)


def is_audio_name(name: str) -> bool:
    _, dot, extension = name.rpartition(".")
    return bool(dot) and extension.lower() in _AUDIO_SUFFIXES


def trimmed(cells: Sequence[str]) -> list[str]:
    """Drop the spaces around each cell, visible or not, and the results of failed formulas."""
    cells = [cell.strip(_PADDING) for cell in cells]
    if _SPREADSHEET_ERRORS.isdisjoint(cells):
        return cells
    return ["" if cell in _SPREADSHEET_ERRORS else cell for cell in cells]


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> escape_formula("=1+1"), escape_formula("-1"), unescape_formula(escape_formula("'@home"))
    ("'=1+1", '-1', "'@home")
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMERAL.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def normalise_name(name: str) -> str:
    """Return a name without its case, spaces, Unicode form and final full stop."""
    letters = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    return letters.removesuffix(".") or letters


def one_spelling(cells: Sequence[str]) -> list[str]:
    """Give each name its commonest spelling.

    >>> one_spelling(["Joy", "joy", "joy", "1.0", "1", "01"])
    ['joy', 'joy', 'joy', '1', '1', '01']
    """
    commonest: dict[str, str] = {}
    spelling = {}
    for cell, _ in Counter(cells).most_common():
        # A column of whole numbers gains ".0" in most programs as soon as one cell is empty.
        whole = _WHOLE_WITH_POINT.fullmatch(cell)
        name = whole[1] if whole else unicodedata.normalize("NFC", cell)
        spelling[cell] = commonest.setdefault(normalise_name(name), name)
    return [spelling[cell] for cell in cells]


def differ_within(cells: Sequence[Hashable], groups: Sequence[Hashable]) -> bool:
    """Tell whether any two rows of one group, such as a file, have different cells."""
    return len(set(zip(groups, cells, strict=True))) > len(set(groups))


def with_decimal_points(cells: list[str], *, commas_expected: bool = False) -> list[str]:
    """Turn decimal commas to points in a column of numbers, unless some may mark thousands.

    >>> with_decimal_points(["1,250", "0,5"]), with_decimal_points(["1,250", "800"])
    (['1.250', '0.5'], ['1,250', '800'])
    >>> with_decimal_points(["1,250", "1,300.5"]), with_decimal_points(["1.250", "1.300,5"])
    (['1250', '1300.5'], ['1250', '1300.5'])
    """
    if "," not in "".join(cells):
        return cells
    plain = _without_grouping(set(cells))
    numerals = {cell for cell in plain.values() if cell.lower() not in NO_NUMBER}
    if not all(map(_NUMERAL.fullmatch, numerals)):
        return cells
    cells = [plain[cell] for cell in cells]
    doubtful = set(filter(_MAYBE_THOUSANDS.fullmatch, numerals))
    if doubtful:
        sure = "".join(numerals - doubtful)
        if "." in sure + "".join(doubtful) or not (commas_expected or "," in sure):
            return cells
    return [cell.replace(",", ".") for cell in cells]


def _without_grouping(cells: set[str]) -> dict[str, str]:
    """Drop the thousands separator from each cell, if the column proves which sign that is."""
    grouped = list(filter(None, map(_GROUPED.fullmatch, cells)))
    proven = {match[1] for match in grouped if match[2]}
    plain = {match[0]: match[0].replace(match[1], "") for match in grouped if {match[1]} == proven}
    return {cell: plain.get(cell, cell) for cell in cells}


def number(text: str) -> float | None:
    """Return the finite number that a cell holds, or None."""
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def is_quantity(text: str) -> bool:
    """Tell a number from a name, and from a code such as 01."""
    return number(text) is not None and not re.match(r"0\d", text)


def seconds(text: str, per_second: float = 1) -> float | None:
    """Return the time that a cell holds, or None. Bare numbers count `per_second` to a second.

    >>> [seconds(text) for text in ("1.5", "1.5 s", "1:30", "0 days 01:00:00.25", "0 days", "x")]
    [1.5, 1.5, 90.0, 3600.25, 0.0, None]
    """
    for unit, count in (("", per_second), ("ms", 1000), ("s", 1)):
        if (value := number(text.removesuffix(unit))) is not None:
            return value / count
    if clock := _CLOCK.fullmatch(f"{text} 0:00" if text.endswith("days") else text):
        days, hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(((days * 24 + hours) * 60 + minutes) * 60 + rest, 9)
    return None


def why_no_number(text: str) -> str:
    if "," in text and number(text.replace(",", "").replace(".", "")) is not None:
        return (
            f"{text!r} is not clearly a number: its comma may mark decimals or thousands. "
            "Use one decimal sign in the whole column, and no thousands separator"
        )
    return f"{text!r} is not a number"
