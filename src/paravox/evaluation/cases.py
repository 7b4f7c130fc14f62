"""One system's answers beside the truth, and every figure that follows from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paravox import metrics
from paravox.metrics import Calibration, Estimate, Jackknife


@dataclass(frozen=True, eq=False)
class ScoredUnits:
    """What is scored: clips, or speakers with the mean of their clips' scores."""

    y: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray | None
    folds: np.ndarray
    groups: np.ndarray
    classes: int

    @cached_property
    def tallies(self) -> np.ndarray:
        return metrics.tally(self.y, self.predicted, self.groups, self.classes)

    @cached_property
    def score(self) -> Jackknife:
        return metrics.jackknife(metrics.score_of(self.classes), self.tallies)

    def estimate(self) -> Estimate:
        if not self.classes:
            return self.score.estimate(-1, 1)
        confusion = self.tallies.sum(axis=0)
        right, counts = confusion.diagonal(), confusion.sum(axis=1)
        return metrics.widen_to_binomial(self.score.estimate(0, 1), right, counts)

    def lead_over(self, other: "ScoredUnits") -> Estimate:
        widest = 1 if self.classes else 2
        return (self.score - other.score).estimate(-widest, widest)

    def calibration(self) -> Calibration | None:
        return None if self.scores is None else metrics.calibration(self.y, self.scores)

    def other_metrics(self, positive: int | None) -> dict[str, Estimate]:
        if not self.classes:
            return {
                "RMSE": metrics.jackknife(metrics.rmse, self.tallies).estimate(0, np.inf),
                "r": metrics.jackknife(metrics.correlation, self.tallies).estimate(-1, 1),
            }
        others = {"accuracy": self._share(self.predicted == self.y, np.full(len(self.y), True))}
        if positive is not None:
            is_positive, found = self.y == positive, self.predicted == positive
            others["sensitivity"] = self._share(found, among=is_positive)
            others["specificity"] = self._share(~found, among=~is_positive)
            if self.scores is not None:
                others["AUC"] = self._auc(is_positive, self.scores[:, positive])
        return others

    def _share(self, right: np.ndarray, among: np.ndarray) -> Estimate:
        """Score a share as the recall of a lone class."""
        wrong = (~right[among]).astype(np.int64)
        lone = ScoredUnits(
            np.zeros_like(wrong), wrong, None, self.folds[among], self.groups[among], 2
        )
        return lone.estimate()

    def _auc(self, is_positive: np.ndarray, scores: np.ndarray) -> Estimate:
        area = metrics.auc(is_positive, scores, self.folds, self.groups).estimate(0, 1)
        fewer = np.bincount(is_positive, minlength=2).min(keepdims=True)
        return metrics.widen_to_binomial(area, area.value * fewer, fewer)
