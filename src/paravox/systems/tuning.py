"""Choosing a system's settings on speakers held out of its training clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paravox import metrics
from paravox.corpus.splits import (
    class_counts,
    mostly_one_label,
    speakers_in_rarest_class,
    stratified_folds,
)
from paravox.corpus.task import Task
from paravox.learners.base import Learner, Params, Scores
from paravox.systems.temperature import fit_temperature, temper


@dataclass(frozen=True, eq=False)
class TuningResult:
    choice: Params
    temperature: float
    trials: dict[Params, float]  # Every choice's pooled score.
    rows: np.ndarray  # The held-out clips.
    scores: Scores  # Theirs under `choice`, tempered.

    def scores_of(self, rows: np.ndarray) -> Scores:
        order = np.argsort(self.rows)
        return self.scores[order[np.searchsorted(self.rows, rows, sorter=order)]]


def held_out_masks(
    learner: Learner, groups: np.ndarray, y: np.ndarray, task: Task, seed: int
) -> list[np.ndarray]:
    """Return the clips to hold out in each of a learner's sweeps."""
    classes, count = len(task.classes), 3 if learner.held_out == "folds" else 5
    counts = class_counts(groups, y, classes)
    if mostly_one_label(counts):
        # A fold that lacks a class leaves its training part leaning the other way.
        count = min(count, max(2, speakers_in_rarest_class(counts)))
    folds = stratified_folds(groups, y, classes, count=count, seed=seed)
    masks = [folds == fold for fold in range(folds.max() + 1)]
    if learner.held_out == "folds":
        return masks
    # Of the fifths, the one whose share of every class is nearest to an even one.
    group = np.unique(groups, return_inverse=True)[1]
    shares = [counts[np.unique(group[mask])].sum(axis=0) / counts.sum(axis=0) for mask in masks]
    return [masks[np.square(np.array(shares) - 1 / count).sum(axis=1).argmin()]]


def merit(task: Task, y: np.ndarray, scores: Scores) -> float:
    return float(np.nan_to_num(metrics.score(y, task.decide(scores), len(task.classes))))


def tune(
    sweeps: Sequence[Mapping[Params, Scores]],
    rows: np.ndarray,
    y: np.ndarray,
    task: Task,
    fixed: Params | None = None,
) -> TuningResult:
    """Take the first choice with the best score, pooled over all sweeps, and its temperature.

    `rows` and `y` are those of the sweeps' held-out clips, one sweep after the other.
    """
    pooled = {
        choice: np.concatenate([sweep[choice] for sweep in sweeps])
        for choice in sweeps[0]
        if all(choice in sweep for sweep in sweeps)
    }
    trials = {choice: merit(task, y, scores) for choice, scores in pooled.items()}
    choice = fixed if fixed is not None and fixed in trials else max(trials, key=trials.__getitem__)
    temperature = fit_temperature(pooled[choice], y)
    return TuningResult(choice, temperature, trials, rows, temper(pooled[choice], temperature))
