"""`--false-alarms` for two classes: the score above which a clip counts as positive."""

import math
from dataclasses import dataclass

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.learners.base import Scores
from paravox.metrics.decisions import OperatingPoint
from paravox.options import TrainOptions
from paravox.tables.cells import as_text


@dataclass(frozen=True)
class FalseAlarms:
    """The share of the negatives that may be called positive."""

    share: float
    positive: int

    @classmethod
    def of(cls, task: Task, options: TrainOptions) -> "FalseAlarms | None":
        if (share := options["false_alarms"]) is None:
            return None
        if len(task.classes) != 2:
            found = f"has {len(task.classes)} classes" if task.classes else "is a rating"
            raise InputError(
                f"--false-alarms takes two classes, but {task.label!r} {found}. Make two with "
                f"{'--map' if task.classes else '--bins'}, or leave it out."
            )
        if not 0 < share < 1:
            raise InputError(
                f"--false-alarms is {share:g}. For two classes it is a share of the negatives, "
                "between 0 and 1: write 0.05 for 5 %. For alarms an hour, add --task events."
            )
        if (positive := options["positive"]) is None:
            choices = " or ".join(f"--positive {name}" for name in task.classes)
            raise InputError(f"--false-alarms must know which class is the alarm. Add {choices}.")
        return cls(share, task.number(as_text(positive), where="--positive"))

    def operating_point(self, scores: Scores, y: np.ndarray) -> OperatingPoint:
        """Set the threshold on held-out clips.

        A new negative exceeds the k-th highest of n with probability k / (n + 1).
        """
        own, is_positive = scores[:, self.positive], y == self.positive
        negatives = np.sort(own[~is_positive])
        rank = max(1, math.floor(self.share * (len(negatives) + 1)))
        threshold = negatives[-rank] if len(negatives) else 0.5
        # Below every positive, a lower threshold would buy false alarms and nothing else.
        lowest_useful = np.nextafter(own[is_positive].min(initial=0.5), 0)
        return OperatingPoint(self.positive, float(max(threshold, lowest_useful)))

    def cautions(self, y: np.ndarray) -> list[str]:
        """Say so if the held-out clips `y` are too few to vouch for the share."""
        needed = math.ceil(1 / self.share) - 1
        if np.count_nonzero(y != self.positive) >= needed:
            return []
        return [
            f"--false-alarms {self.share:g} takes {needed:,} held-out negatives, and there were "
            "fewer. The threshold lies above them all, but false alarms may be more frequent."
        ]
