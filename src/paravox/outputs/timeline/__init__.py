"""One recording's predictions along its time axis: as labels for an editor, or as a picture."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from paravox.audio import Recording
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.inference.predict import Prediction
from paravox.inference.stretches import stretches
from paravox.outputs.timeline import labels
from paravox.runtime.outputs import destination
from paravox.text import listing

SUFFIXES = (".txt", ".TextGrid", ".png", ".svg", ".pdf")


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
            labels.write_audacity(file, shown)
        elif suffix == ".textgrid":
            labels.write_textgrid(file, shown, task.label, seconds)
        else:
            from paravox.outputs.timeline.picture import write_picture

            write_picture(file, suffix[1:], shown, task, whole, seconds)
