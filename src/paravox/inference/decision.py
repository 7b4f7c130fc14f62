"""From a row's scores to its class, under a user's priors and threshold."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.inference.input_checks import WarningCode
from paravox.inference.prediction import Prediction
from paravox.metrics.decisions import OperatingPoint, with_priors
from paravox.options import DecisionOptions
from paravox.tables.cells import as_text

_ROUNDING = 0.02  # Shares such as 0.33 three times count as a whole.


@dataclass(frozen=True, eq=False)
class Decision:
    classes: tuple[str, ...]  # Empty for ratings.
    threshold: float
    priors: np.ndarray | None
    operating_point: OperatingPoint | None

    @classmethod
    def of(cls, task: Task, point: OperatingPoint | None, options: DecisionOptions) -> "Decision":
        threshold, priors = options.get("threshold"), options.get("priors")
        if not task.classes and (threshold is not None or priors is not None):
            raise InputError(
                "--threshold and --priors decide between classes, but this model gives a rating. "
                "Leave them out."
            )
        threshold = checked_threshold(threshold or 0.0)
        if point and priors is not None:
            raise InputError(
                "This model was trained with --false-alarms, which fixes the boundary that "
                "--priors would move. Leave --priors out, or train without --false-alarms."
            )
        shares = None if priors is None else _priors(task, priors)
        return cls(task.classes, threshold, shares, point)

    def __call__(self, row: Prediction) -> Prediction:
        """Give a row that has scores its label."""
        assert row.scores is not None
        if not self.classes:
            return replace(row, label=f"{row.scores[0]:.4g}")
        scores = row.scores if self.priors is None else with_priors(row.scores, self.priors)
        if scores.max() < self.threshold:
            return replace(row, scores=scores, warnings=(WarningCode.DOUBTFUL, *row.warnings))
        said = self.operating_point.decide(scores) if self.operating_point else scores.argmax()
        return replace(row, scores=scores, label=self.classes[said])


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold:g}. Give a probability, from 0 to 1.")
    return threshold


def _priors(task: Task, given: str | Mapping[Any, float]) -> np.ndarray:
    """Return each class's share. Those not named share the rest equally."""
    priors = np.full(len(task.classes), np.nan)
    pairs: Iterable[tuple[Any, object]]
    if isinstance(given, str):
        parts = (part.rpartition("=") for part in given.split(","))
        pairs = ((name, value) for name, _, value in parts)
    else:
        pairs = given.items()
    for key, value in pairs:
        name, share = as_text(key).strip(), _share(value)
        if not name or not 0 <= share <= 1:
            raise InputError(
                f"--priors is {given!r}. Give classes with shares from 0 to 1, "
                f"such as {task.classes[0]}=0.05."
            )
        if not np.isnan(priors[place := task.number(name, where="--priors")]):
            raise InputError(f"--priors names {name!r} twice. Keep one.")
        priors[place] = share
    rest, unnamed = 1 - np.nansum(priors), np.isnan(priors)
    if rest < -_ROUNDING or (rest > _ROUNDING and not unnamed.any()):
        raise InputError(f"The shares in --priors add up to {1 - rest:g}. They must add up to 1.")
    return np.nan_to_num(priors, nan=max(rest, 0) / max(unnamed.sum(), 1))


def _share(value: object) -> float:
    text = str(value).strip()
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan
