"""One recording's predictions along its time axis: as labels for an editor, or as a picture."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO

from paravox.audio import Recording
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.inference.prediction import Prediction
from paravox.inference.stretches import SAME_TIME_S, Interval, Stretch, merged, stretches
from paravox.runtime.outputs import destination
from paravox.text import listing, printable

SUFFIXES = (".txt", ".TextGrid", ".png", ".svg", ".pdf")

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


def is_timeline(path: Path) -> bool:
    return path.suffix.lower() in map(str.lower, SUFFIXES)


def time_order(path: Path, clips: Sequence[Recording]) -> list[int]:
    """Return the clips' places by their start. Raises `InputError` unless one axis holds them."""
    if len(files := dict.fromkeys(clip.file for clip in clips)) != 1:
        raise InputError(
            f"{path} can show one recording, but {len(files):,} are given: {listing(files)}. "
            "Give one at a time, or write a table (.csv)."
        )
    order = sorted(range(len(clips)), key=lambda place: clips[place].start)
    for one, following in pairwise(clips[place] for place in order):
        if one.end is None or one.end > following.start:
            raise InputError(
                f"{path} can show one segment at a time, but {one.name} overlaps "
                f"{following.name}. Write a table (.csv)."
            )
    return order


def write_timeline(path: Path, task: Task, whole: Recording, answers: Iterable[Prediction]) -> None:
    """Write the answers, which come in order of time, in the form that the extension asks for."""
    seconds = whole.seconds()
    suffix, shown = path.suffix.lower(), stretches(answers)
    with destination(path) as file:
        if suffix == ".txt":
            write_audacity(file, shown)
        elif suffix == ".textgrid":
            write_textgrid(file, shown, task.label, seconds)
        else:
            from paravox.outputs.timeline_picture import write_picture

            write_picture(file, suffix[1:], shown, task, whole, seconds)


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
