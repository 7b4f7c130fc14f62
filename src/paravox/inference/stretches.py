"""From windows, which may overlap, to stretches of time that do not."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from paravox.corpus.task import Task
from paravox.inference.predict import SILENT, Prediction
from paravox.text import printable


class Stretch(NamedTuple):
    start: float
    end: float
    label: str  # Empty without scores.
    warning: str
    scores: np.ndarray | None


def stretches(answers: Iterable[Prediction], task: Task) -> Iterator[Stretch]:
    """Give each moment to a silent window that holds it, or else to the one centred nearest.

    Gaps between windows stay.
    """
    waiting: deque[Stretch] = deque()  # Those that a window to come may still cut short.
    silent_until = 0.0
    for answer in answers:
        while waiting and waiting[0].end <= answer.start:
            yield waiting.popleft()
        start = answer.start
        if answer.warning == SILENT:
            start, silent_until = max(start, silent_until), answer.end
        elif waiting:
            start = max(round((start + waiting[-1].end) / 2, 9), silent_until)
        if not answer.end > start:  # Also where a file breaks off, and the end is unknown.
            continue
        while waiting and waiting[-1].start >= start:
            waiting.pop()
        if waiting:
            waiting[-1] = waiting[-1]._replace(end=start)
        label = " ".join(printable(answer.label(task)).split())  # A tab would end a label.
        waiting.append(Stretch(start, answer.end, label, answer.warning, answer.scores))
    yield from waiting
