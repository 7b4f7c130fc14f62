"""Labels for Audacity, and a TextGrid for Praat. Neighbours that say the same become one."""

from collections.abc import Callable, Iterable
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from paravox.inference.stretches import Stretch
from paravox.text import printable

# Times are those of samples, so a gap of about one is only rounding.
_SAME_TIME_S = 1e-4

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
    item [{number}]:
        class = "IntervalTier"
        name = {name}
        xmin = 0
        xmax = {seconds}
        intervals: size = {size}
"""
_INTERVAL = """\
        intervals [{number}]:
            xmin = {start}
            xmax = {end}
            text = {text}
"""


class _Track:
    """Intervals without gaps from time 0, each handed to `write` once it can grow no more."""

    def __init__(self, write: Callable[[int, float, float, str], object]) -> None:
        self.size = 0
        self._write = write
        self._start, self._end, self._text = 0.0, 0.0, ""

    def add(self, start: float, end: float, text: str) -> None:
        self._extend(start, "")
        self._extend(end, text)

    def close(self, end: float) -> None:
        self._extend(end, "")
        self._flush()

    def _extend(self, end: float, text: str) -> None:
        if end <= self._end + _SAME_TIME_S:
            return
        if text != self._text:
            self._flush()
        self._end, self._text = end, text

    def _flush(self) -> None:
        if self._end > self._start:
            self.size += 1
            self._write(self.size, self._start, self._end, self._text)
        self._start = self._end


def write_audacity(file: IO[bytes], stretches: Iterable[Stretch]) -> None:
    def write(number: int, start: float, end: float, text: str) -> None:
        if text:
            file.write(f"{start:.6f}\t{end:.6f}\t{text}\n".encode())

    track = _Track(write)
    for stretch in stretches:
        track.add(stretch.start, stretch.end, stretch.label)
    track.close(0.0)


def write_textgrid(
    file: IO[bytes], stretches: Iterable[Stretch], label: str, seconds: float
) -> None:
    """Write Praat's long form, with a tier of predictions and one of warnings."""
    # A tier opens with its size, so its intervals wait in a file until that is known.
    with TemporaryFile() as labelled, TemporaryFile() as warned:
        labels, warnings = (_Track(partial(_write_interval, one)) for one in (labelled, warned))
        for stretch in stretches:
            # Resampling rounds the length up, and a segment may be said to end after its file.
            end = seconds if stretch.end > seconds - _SAME_TIME_S else stretch.end
            labels.add(stretch.start, end, stretch.label)
            warnings.add(stretch.start, end, stretch.warning)

        file.write(_TEXTGRID.format(seconds=_time(seconds)).encode())
        name = "prediction" if label == "warning" else label
        tiers = (name, labels, labelled), ("warning", warnings, warned)
        for number, (name, track, intervals) in enumerate(tiers, 1):
            track.close(seconds)
            head = _TIER.format(
                number=number, name=_quoted(name), seconds=_time(seconds), size=track.size
            )
            file.write(head.encode())
            intervals.seek(0)
            copyfileobj(intervals, file)


def _write_interval(file: IO[bytes], number: int, start: float, end: float, text: str) -> None:
    lines = _INTERVAL.format(number=number, start=_time(start), end=_time(end), text=_quoted(text))
    file.write(lines.encode())


def _time(seconds: float) -> str:
    return f"{seconds:.9f}".rstrip("0").rstrip(".")


def _quoted(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'
