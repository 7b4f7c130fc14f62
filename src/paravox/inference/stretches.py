"""From windows, which may overlap, to stretches of time that do not."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from paravox.inference.input_checks import WarningCode
from paravox.inference.prediction import Prediction
from paravox.text import printable

Interval = tuple[float, float, str]  # Start, end and text.

# Times are those of samples, so a gap of about one is only rounding.
SAME_TIME_S = 1e-4


class Stretch(NamedTuple):
    start: float
    end: float
    label: str  # Empty without scores.
    warning: str
    scores: np.ndarray | None


def stretches(predictions: Iterable[Prediction]) -> Iterator[Stretch]:
    """Give each moment to a silent window that holds it, or else to the one centred nearest.

    Gaps between windows stay.
    """
    waiting: deque[Stretch] = deque()  # Those that a window to come may still cut short.
    silent_until = 0.0
    for prediction in predictions:
        while waiting and waiting[0].end <= prediction.start:
            yield waiting.popleft()
        start = prediction.start
        if WarningCode.SILENT in prediction.warnings:
            start, silent_until = max(start, silent_until), prediction.end
        elif waiting:
            start = max(round((start + waiting[-1].end) / 2, 9), silent_until)
        if not prediction.end > start:  # Also where a file breaks off, and the end is unknown.
            continue
        while waiting and waiting[-1].start >= start:
            waiting.pop()
        if waiting:
            waiting[-1] = waiting[-1]._replace(end=start)
        label = " ".join(printable(prediction.label).split())  # A tab would end a label.
        waiting.append(Stretch(start, prediction.end, label, prediction.warning, prediction.scores))
    yield from waiting


def merged(intervals: Iterable[Interval], until: float = 0.0) -> Iterator[Interval]:
    """Join neighbours that say the same. Gaps from time 0 to `until` get an empty text.

    >>> list(merged([(1, 2, "a"), (2, 3, "a"), (3, 4, "b")], until=5))
    [(0.0, 1, ''), (1, 3, 'a'), (3, 4, 'b'), (4, 5, '')]
    """
    first, last, said = 0.0, 0.0, ""
    for start, end, text in chain(intervals, [(until, until, "")]):
        for reach, says in (start, ""), (end, text):
            if reach <= last + SAME_TIME_S:
                continue
            if says != said and last > first:
                yield first, last, said
                first = last
            last, said = reach, says
    if last > first:
        yield first, last, said
