"""Choosing a system's settings and its temperature on speakers held out of its training clips."""

from bisect import bisect_left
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
from paravox.learners.base import Learner, Params, Scores, balanced_weights

FEWEST_CORPORA = 3  # With one held out, a system still learns from several.
_TEMPERATURES = np.geomspace(1 / 8, 128, 161)
_SMALLEST = 1e-30
_MOST_DOUBTED = 8


@dataclass(frozen=True, eq=False)
class TuningResult:
    params: Params
    temperature: float
    trials: dict[Params, float]  # The pooled score of all that were tried.
    rows: np.ndarray  # The held-out clips.
    # Theirs under `params`, tempered: (versions, clips, columns), as recorded and then of a copy.
    scores: np.ndarray
    losses: Sequence[float] = ()  # A network's, by epoch.
    notes: Sequence[str] = ()  # The learner's sentences for the report.

    def scores_of(self, rows: np.ndarray, versions: int = 1) -> Scores:
        """Return some held-out clips' scores and, for two versions, then their copies'."""
        order = np.argsort(self.rows)
        places = order[np.searchsorted(self.rows, rows, sorter=order)]
        return np.concatenate(self.scores[:versions, places])


def can_hold_out_corpora(corpora: np.ndarray, groups: np.ndarray, y: np.ndarray) -> bool:
    """Tell whether there are enough corpora, each with several labels and its own speakers."""
    members = [corpora == name for name in np.unique(corpora)]
    apart = sum(len(np.unique(groups[own])) for own in members) == len(np.unique(groups))
    return len(members) >= FEWEST_CORPORA and apart and all(np.ptp(y[own]) for own in members)


def held_out_masks(
    learner: Learner, groups: np.ndarray, y: np.ndarray, task: Task, seed: int
) -> list[np.ndarray]:
    """Return the clips to hold out in each of a learner's sweeps."""
    classes, count = len(task.classes), 3 if learner.held_out == "folds" else 5
    counts = class_counts(groups, y, classes)
    if mostly_one_label(counts):
        # A fold that lacks a class leaves its training part leaning the other way.
        count = min(count, max(2, speakers_in_rarest_class(counts)))
    folds = stratified_folds(groups, y, classes, count=count, seed=seed, vary=seed > 0)
    masks = [folds == fold for fold in range(folds.max() + 1)]
    if learner.held_out == "folds":
        return masks
    # Of the fifths, the one whose share of every class is nearest to an even one.
    group = np.unique(groups, return_inverse=True)[1]
    shares = [counts[np.unique(group[mask])].sum(axis=0) / counts.sum(axis=0) for mask in masks]
    return [masks[np.square(np.array(shares) - 1 / count).sum(axis=1).argmin()]]


def pooled_score(
    task: Task, y: np.ndarray, scores: Scores, weights: np.ndarray | None = None
) -> float:
    return float(np.nan_to_num(metrics.score(y, task.decide(scores), len(task.classes), weights)))


def tune(
    sweeps: Sequence[Mapping[Params, Scores]],
    rows: np.ndarray,
    y: np.ndarray,
    task: Task,
    fixed: Params | None = None,
    versions: int = 1,
    weights: np.ndarray | None = None,
) -> TuningResult:
    """Take the first `Params` with the best score, pooled over all sweeps, and its temperature.

    `rows`, `y` and `weights` are those of the held-out clips, one sweep after the other. With two
    `versions`, each sweep scores its clips and then a copy of each. Copies only calibrate.
    """
    pooled = {
        params: np.hstack([np.stack(np.split(sweep[params], versions)) for sweep in sweeps])
        for params in sweeps[0]
        if all(params in sweep for sweep in sweeps)
    }
    trials = {
        params: pooled_score(task, y, scores[0], weights) for params, scores in pooled.items()
    }
    params = fixed if fixed is not None and fixed in trials else max(trials, key=trials.__getitem__)
    weights = None if weights is None else np.tile(weights, versions)
    temperature = fit_temperature(np.concatenate(pooled[params]), np.tile(y, versions), weights)
    scores = np.stack([temper(own, temperature) for own in pooled[params]])
    return TuningResult(params, temperature, trials, rows, scores)


def temper(scores: Scores, temperature: float) -> Scores:
    """Raise probabilities to the power 1 / temperature. Ratings, in one column, stay as given."""
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape[1] == 1:
        return scores
    powers = (scores / scores.max(axis=1, keepdims=True)) ** (1 / temperature)
    return powers / powers.sum(axis=1, keepdims=True)


def fit_temperature(scores: Scores, truth: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the temperature with the least class-balanced cross entropy on held-out clips."""
    if scores.shape[1] == 1:
        return 1.0
    # A fit gives exactly 0 to a class that it has never seen, and no temperature can mend that.
    possible = scores[np.arange(len(truth)), truth] > 0
    if not possible.any():
        return 1.0
    scores, truth = scores[possible], truth[possible]
    clips, classes = scores.shape
    # As in Platt's scaling, n clips cannot vouch for odds beyond n + 1 to 1. That doubt goes to a
    # clip's likeliest classes only: spread over dozens of remote ones, it would flatten all scores.
    likely = scores >= np.sort(scores, axis=1)[:, [-min(classes, _MOST_DOUBTED)]]
    targets = (np.eye(classes)[truth] * clips + likely) * (scores > 0)
    targets /= targets.sum(axis=1, keepdims=True)
    weights = balanced_weights(truth, None if weights is None else weights[possible])
    logits = np.log(np.maximum(scores, _SMALLEST, dtype=np.float64))
    logits -= logits.max(axis=1, keepdims=True)
    expected = (targets * logits).sum(axis=1)

    def loss(step: int) -> float:
        t = _TEMPERATURES[step]
        return weights @ (np.log(np.exp(logits / t).sum(axis=1)) - expected / t)

    # The loss is convex in 1 / t, so it falls up to the best step and then rises.
    steps = range(len(_TEMPERATURES) - 1)
    return float(_TEMPERATURES[bisect_left(steps, True, key=lambda n: loss(n + 1) >= loss(n))])
