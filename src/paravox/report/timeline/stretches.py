"""From windows, which may overlap, to stretches of time that do not."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from paravox.report.wording import showable
from paravox.systems.saved.answers import Answer
from paravox.systems.task import Task


class Stretch(NamedTuple):
    start: float
    end: float
    label: str  # Empty without scores.
    warning: str
    scores: np.ndarray | None


def stretches(answers: Iterable[Answer], task: Task) -> Iterator[Stretch]:
    """Give each moment to the window whose middle is nearest. Gaps between windows stay."""
    reached = 0.0
    timed = (answer for answer in answers if answer.end > answer.start)
    for answer, following in pairwise(chain(timed, [None])):
        assert answer is not None
        start, end = max(answer.start, reached), answer.end
        if following is not None and following.start < end:
            end = round((following.start + end) / 2, 9)
        if end > start:
            yield Stretch(start, end, _label(answer.scores, task), answer.warning, answer.scores)
            reached = end


def _label(scores: np.ndarray | None, task: Task) -> str:
    if scores is None:
        return ""
    text = task.classes[scores.argmax()] if task.classes else f"{scores[0]:.4g}"
    return " ".join(showable(text).split())  # A tab or a line break would end a label.
