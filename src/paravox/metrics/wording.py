"""Scores and settings as the report and the terminal write them."""

import math
from collections.abc import Mapping

from paravox.metrics.intervals import Estimate

UNDEFINED = "–"
# Every other metric is written as a plain number.
PERCENTAGES = {"uar", "accuracy", "sensitivity", "specificity", "events found"}
ALARM_RATE = "false alarms an hour"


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
    if metric == ALARM_RATE:
        return f"{value:{sign}z,.1f}"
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


def p_value(p: float) -> str:
    """Write a p-value as journals do.

    >>> p_value(0.04996), p_value(0.3), p_is(0.00001)
    ('0.050', '0.300', 'p < 0.001')
    """
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if math.isfinite(p) else UNDEFINED


def p_is(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings(values: Mapping[str, object]) -> str:
    return "; ".join(f"{name} = {setting(value)}" for name, value in values.items())
