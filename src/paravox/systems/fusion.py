"""Joining several systems' scores into one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from paravox.learners.base import Scores, balanced_weights, softmax

FUSION = "fusion"
RULES = {"sum": "mean", "vote": "majority vote", "product": "product"}

# Enough to break a tied vote, and too little to show in a share.
_TIE_BREAK = 1e-6
SMALLEST = 1e-9  # No member of a product has a veto.
_WEIGHT_DEVIATION = 0.5  # Of the prior that holds fitted weights near equal where clips are few.
_NEGLIGIBLE = 0.01  # Of the largest weight.


@dataclass(frozen=True)
class Fusion:
    rule: Literal["sum", "vote", "product"] = "sum"
    # "best": the n best members, with n of two or more, as held-out speakers rank them.
    # "weighted": each with the weight that predicts held-out speakers best.
    members: Literal["all", "best", "weighted"] = "all"
    # Whether it gets a temperature of its own. A mean of calibrated members is underconfident.
    calibrate: bool = False

    def describe(self, members: Sequence[str]) -> str:
        rule = RULES[self.rule] + ("" if self.rule == "vote" else " of the scores")
        choice = {
            "all": "",
            "best": ", or of those best on held-out speakers",
            "weighted": ", with weights fitted on held-out speakers",
        }[self.members]
        calibrated = ", calibrated on held-out speakers" if self.calibrate else ""
        return f"the {rule} of {', '.join(members[:-1])} and {members[-1]}{choice}{calibrated}"

    def weigh(
        self, held: Mapping[str, Scores], truth: np.ndarray, score: Callable[[Scores], float]
    ) -> dict[str, float]:
        """Return each member's weight, best first, from its scores for held-out clips."""
        ranked = sorted(held, key=lambda name: -score(held[name]))
        if self.members == "weighted":
            return self._fit_weights({name: held[name] for name in ranked}, truth)
        fewest = min(2, len(ranked)) if self.members == "best" else len(ranked)
        teams = [dict.fromkeys(ranked[:size], 1 / size) for size in range(fewest, len(ranked) + 1)]
        return max(teams, key=lambda weights: score(self.fuse(held, weights)))

    def fuse(self, scores: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
        """Return the weighted mean or product of probabilities, or the shares of the votes.

        A tied vote goes to the member that comes first in `weights`. In a product the weights are
        exponents. Ratings are averaged.
        """
        return self._combiner([scores[name] for name in weights])(np.array([*weights.values()]))

    def _combiner(self, scores: Sequence[Scores]) -> Callable[[np.ndarray], Scores]:
        """Return the fusion as a function of the weights, with all else worked out beforehand."""
        members = np.stack(scores)
        if self.rule == "product" and members.shape[2] > 1:
            logs = np.log(np.maximum(members, SMALLEST))
            return lambda weights: softmax(np.tensordot(weights, logs, axes=1))
        tie_break = np.zeros(len(members))
        if self.rule == "vote":
            members = np.eye(members.shape[2])[members.argmax(axis=2)]
            tie_break = _TIE_BREAK / 2.0 ** np.arange(len(members))
        return lambda weights: np.average(members, axis=0, weights=weights + tie_break)

    def _fit_weights(self, held: Mapping[str, Scores], truth: np.ndarray) -> dict[str, float]:
        """No weight is negative: a member that is wrong on held-out speakers was only unlucky."""
        from scipy.optimize import minimize  # Predicting needs no SciPy.

        equal, fuse = np.full(len(held), 1 / len(held)), self._combiner([*held.values()])

        def cost(weights: np.ndarray) -> float:
            prior = np.square((weights - equal) / _WEIGHT_DEVIATION).sum() / 2
            return _log_loss(fuse(weights), truth) + prior / len(truth)

        weights = minimize(cost, equal, bounds=[(SMALLEST, None)] * len(held)).x
        least = _NEGLIGIBLE * weights.max()
        return {name: float(w) for name, w in zip(held, weights, strict=True) if w >= least}


def _log_loss(scores: Scores, truth: np.ndarray) -> float:
    """Return a smooth measure of error, which few clips pin down better than they do UAR."""
    if scores.shape[1] == 1:
        # Normal errors of unknown variance, up to a constant.
        return float(np.log(np.mean(np.square(scores[:, 0] - truth)) + np.finfo(float).tiny) / 2)
    # The added share keeps one mislabelled clip from outweighing all the others.
    likelihoods = scores[np.arange(len(truth)), truth] + 1 / len(truth)
    return -float(np.average(np.log(likelihoods), weights=balanced_weights(truth)))
