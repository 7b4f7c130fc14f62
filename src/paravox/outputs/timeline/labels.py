"""Labels for Audacity, and a TextGrid for Praat. Neighbours that say the same become one."""

from collections.abc import Iterable
from typing import IO

from paravox.inference.stretches import SAME_TIME_S, Interval, Stretch, merged
from paravox.text import printable

_TEXTGRID = """\
File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = {seconds}
tiers? <exists>
size = 2
item []:
"""
_TIER = """\
    item [{}]:
        class = "IntervalTier"
        name = {}
        xmin = 0
        xmax = {}
        intervals: size = {}
"""
_INTERVAL = """\
        intervals [{}]:
            xmin = {}
            xmax = {}
            text = {}
"""


def write_audacity(file: IO[bytes], stretches: Iterable[Stretch]) -> None:
    for start, end, text in merged((one.start, one.end, one.label) for one in stretches):
        if text:
            file.write(f"{start:.6f}\t{end:.6f}\t{text}\n".encode())


def write_textgrid(
    file: IO[bytes], stretches: Iterable[Stretch], label: str, seconds: float
) -> None:
    """Write Praat's long form, with a tier of predictions and one of warnings."""
    labels: list[Interval] = []
    warnings: list[Interval] = []
    for stretch in stretches:
        # Resampling rounds the length up, and a segment may be said to end after its file.
        end = seconds if stretch.end > seconds - SAME_TIME_S else stretch.end
        labels.append((stretch.start, end, stretch.label))
        warnings.append((stretch.start, end, stretch.warning))

    file.write(_TEXTGRID.format(seconds=_time(seconds)).encode())
    tiers = {"prediction" if label == "warning" else label: labels, "warning": warnings}
    for tier, (name, found) in enumerate(tiers.items(), 1):
        intervals = list(merged(found, until=seconds))
        head = _TIER.format(tier, _quoted(name), _time(seconds), len(intervals))
        file.write(head.encode())
        for number, (start, end, text) in enumerate(intervals, 1):
            file.write(_INTERVAL.format(number, _time(start), _time(end), _quoted(text)).encode())


def _time(seconds: float) -> str:
    return f"{seconds:.9f}".rstrip("0").rstrip(".")


def _quoted(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'
