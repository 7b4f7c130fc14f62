"""Names, counts and durations as messages, pages and figures write them."""

import math
import re
from collections.abc import Iterable

# Characters that XML forbids, and those that change the direction of the text after them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def listing(names: Iterable[str], *, most: int = 5) -> str:
    """Join names for a message.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def significant(value: float) -> str:
    """Write a measurement to three digits, or to the unit if it has more.

    >>> significant(0.31249), significant(2440.4), significant(float("nan"))
    ('0.312', '2440', 'NaN')
    """
    if math.isnan(value):
        return "NaN"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def printable(text: str) -> str:
    r"""Spell out the characters that would steer a terminal, or that a page cannot hold.

    >>> print(printable("a\x00b"))
    a\x00b
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, most: int) -> str:
    """Fit a name on one line. Its middle goes, since similar names tend to differ at an end.

    >>> shorten("recordings/day-two/0153.wav", 15)
    'recordi…153.wav'
    """
    text = " ".join(printable(text).split())
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def duration(seconds: float) -> str:
    """Say a length of time roughly.

    >>> duration(42), duration(1500), duration(9000)
    ('42 s', '25 min', '2.5 h')
    """
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
