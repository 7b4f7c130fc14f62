"""Each class against the others, or ratings, on every measure, with the false discovery rate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import unknown
from paravox.metrics.effects import FEWEST_SPEAKERS, Design, Effect, effects
from paravox.metrics.intervals import ALPHA, corrected
from paravox.tables.cells import normalise_name

REST = "the rest"
MOST_SKEW = 1
DESIGNS = "within", "between"
# Of two classes, one with such a name is subtracted from the other. That decides only the sign.
_CONTROLS = {"0", "false", "no", "control", "controls", "hc", "healthy", "neutral", "normal", "pre"}


@dataclass(frozen=True)
class Contrast:
    name: str  # A class, or the label if that is a rating.
    against: str | None  # A class, or REST. None for ratings.
    within: bool
    speakers: int
    in_both: int  # Of these, who are on both sides or have several ratings.


@dataclass(frozen=True)
class Finding:
    measure: str
    contrast: Contrast
    effect: Effect
    in_logs: bool  # Whether its size and p are those of the logarithm. Its difference never is.
    q: float  # Its p, corrected for the false discovery rate among all findings.

    @property
    def is_clear(self) -> bool:
        return self.q < ALPHA


@dataclass(frozen=True, eq=False)
class Question:
    contrast: Contrast
    rows: np.ndarray  # The clips that answer it.
    design: Design

    def effects(self, values: np.ndarray, ranks: np.ndarray) -> list[Effect | None]:
        return effects(self.design, values[self.rows], ranks[self.rows])


def questions(
    task: Task,
    truth: np.ndarray,
    speakers: np.ndarray,
    covariates: np.ndarray,
    reference: int | None = None,
    design: str | None = None,
) -> Iterator[Question]:
    """Ask within speakers where most of them allow it, unless a `design` is given."""
    if design not in (None, *DESIGNS):
        raise unknown("design", str(design), DESIGNS, where="--design")
    classes = truth.astype(np.int64) if task.classes else None
    whole = Design(truth, classes, speakers, covariates, within=False)
    for name, rows, x in _sides(task, truth, reference):
        asked = replace(whole.take(rows), x=x)
        varied = asked.varied()
        sides = [x == 1, x == 0] if task.classes else [np.full(len(x), True)]
        fewest = min(len(np.unique(asked.speakers[side])) for side in sides)
        paired = len(np.unique(asked.speakers[varied]))
        if design == "within" or (not design and paired >= max(fewest / 2, FEWEST_SPEAKERS)):
            asked, rows = replace(asked.take(np.flatnonzero(varied)), within=True), rows[varied]
        against = None
        if task.classes:
            others = np.unique(truth[rows][asked.x == 0]).astype(int).tolist()
            against = task.classes[others[0]] if len(others) == 1 else REST
        contrast = Contrast(name, against, asked.within, len(np.unique(asked.speakers)), paired)
        yield Question(contrast, rows, asked)


def _sides(
    task: Task, truth: np.ndarray, reference: int | None
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each contrast's name, its clips, and their x."""
    if not task.classes:
        yield task.label, np.arange(len(truth)), truth
    if reference is None and len(task.classes) == 2:
        reference = 0 if normalise_name(task.classes[0]) in _CONTROLS else 1
    for number, name in enumerate(task.classes):
        if number != reference:
            kept = range(len(task.classes)) if reference is None else (number, reference)
            rows = np.flatnonzero(np.isin(truth, kept))
            yield name, rows, (truth[rows] == number).astype(float)


def ranked(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    # Undefined values come last, where they leave the others' ranks alone.
    return rankdata(np.where(np.isfinite(values), values, math.inf), axis=0)


def skewed(values: np.ndarray) -> np.ndarray:
    """Flag the positive measures with a long upper tail, which a logarithm makes more even.

    A few very rough voices would otherwise hide what most patients share. No label has a say.
    """

    def skewness(columns: np.ndarray) -> np.ndarray:
        centred = columns - np.nansum(columns, axis=0) / defined
        return np.nansum(centred**3, axis=0) * defined**0.5 / np.nansum(centred**2, axis=0) ** 1.5

    defined = np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        plain, logged = skewness(values), skewness(np.log(values))
    return ~(values <= 0).any(axis=0) & (plain > MOST_SKEW) & (abs(logged) < plain)


def findings(asked: Sequence[Question], values: np.ndarray, names: Sequence[str]) -> list[Finding]:
    """Return what can be estimated. Clear findings come first, each kind by its surest size."""
    logs, ranks = np.flatnonzero(skewed(values)), ranked(values)
    values, ranks = np.hstack([values, np.log(values[:, logs])]), np.hstack([ranks, ranks[:, logs]])
    found = []
    for question in asked:
        estimated = question.effects(values, ranks)
        of_logs = dict(zip(logs.tolist(), estimated[len(names) :], strict=True))
        for column, (name, effect) in enumerate(zip(names, estimated, strict=False)):
            if not effect:
                continue
            if logged := of_logs.get(column):
                effect = replace(effect, size=logged.size, p_values=logged.p_values)
            found.append((name, question.contrast, effect, logged is not None))
    q = corrected([effect.p for _, _, effect, _ in found], "fdr_bh").tolist()
    return sorted(
        (Finding(*one, own) for one, own in zip(found, q, strict=True)),
        key=lambda one: (not one.is_clear, -max(one.effect.size.low, -one.effect.size.high)),
    )
