"""Numbers and names as the report and the terminal write them."""

import math
import re
from collections.abc import Mapping

from paravox.metrics import Estimate

UNDEFINED = "–"
# Every other metric is written as a plain number.
PERCENTAGES = {"uar", "accuracy", "sensitivity", "specificity"}
# Characters that XML forbids, and those that change the direction of the text after them.
_UNSHOWABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def in_percent(metric: str) -> bool:
    return metric.casefold() in PERCENTAGES


def number(value: float, metric: str = "UAR", *, signed: bool = False) -> str:
    """Write a score without its unit.

    >>> number(0.7824), number(-0.5, "CCC"), number(0.012, signed=True), number(math.nan)
    ('78.2', '-0.500', '+1.2', '–')
    """
    if not math.isfinite(value):
        return UNDEFINED
    sign = "+" if signed else ""
    return f"{100 * value:{sign}z.1f}" if in_percent(metric) else f"{value:{sign}z.3f}"


def score(value: float, metric: str = "UAR") -> str:
    return number(value, metric) + (" %" if in_percent(metric) else "")


def span(estimate: Estimate, metric: str = "UAR") -> str:
    return f"{number(estimate.low, metric)} to {number(estimate.high, metric)}"


def difference(estimate: Estimate, metric: str) -> str:
    """Write a paired difference.

    >>> difference(Estimate(0.012, -0.03, 0.054), "UAR")
    '+1.2 points (-3.0 to 5.4)'
    """
    unit = " points" if in_percent(metric) else ""
    return f"{number(estimate.value, metric, signed=True)}{unit} ({span(estimate, metric)})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings(values: Mapping[str, object]) -> str:
    return "; ".join(f"{name} = {setting(value)}" for name, value in values.items())


def showable(text: str) -> str:
    r"""Spell out the characters that a page or a figure cannot hold.

    >>> print(showable("a\x00b"))
    a\x00b
    """
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, most: int) -> str:
    """Fit a name on one line. Its middle goes, since similar names tend to differ at an end.

    >>> shorten("recordings/day-two/0153.wav", 15)
    'recordi…153.wav'
    """
    text = " ".join(showable(text).split())
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"
