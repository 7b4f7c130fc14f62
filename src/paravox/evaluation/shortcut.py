"""The control in every evaluation: a system that knows the recording, and not the voice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from paravox.evaluation.results import SHORTCUT
from paravox.features import AudioStats, Feature, FeatureBatch
from paravox.learners.base import (
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    balanced_weights,
)
from paravox.systems.system import System

CUES = ("duration", "level", "silence", "sample rate")
TOGETHER = "all"
_KNOTS_ALONE, _KNOTS_TOGETHER, _KNOTS_IN_PAIRS = 9, 6, 4
_PENALTY = 2.0


@dataclass(frozen=True)
class CueSplines(Learner):
    """Ridge regression on linear splines of the cues' ranks: of all cues, or of the best one.

    Splines can pick out a middle band of a cue, as a linear model cannot.
    """

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        grid: list[Params] = [(("cue", cue),) for cue in (TOGETHER, *CUES)]
        return {params: self.load(self.fit(train, params, context))(x_val) for params in grid}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        x, cue = train.x.matrix(), dict(params)["cue"]
        used = np.flatnonzero([cue in (TOGETHER, name) for name in CUES])
        state = {"used": used, "sorted": np.sort(x, axis=0)}
        weights = balanced_weights(train.y) if train.classes else np.ones(len(train))
        targets = np.eye(train.classes)[train.y] if train.classes else train.y[:, None]
        basis, mean = _basis(state, x), np.average(targets, axis=0, weights=weights)
        gram = basis.T * weights @ basis + _PENALTY * np.eye(basis.shape[1])
        slopes = np.linalg.solve(gram, basis.T * weights @ (targets - mean))
        return state | {"slopes": slopes, "mean": mean, "range": np.percentile(train.y, [0, 100])}

    def load(self, state: State) -> Predictor:
        def predict(x: FeatureBatch) -> Scores:
            values = _basis(state, x.matrix()) @ state["slopes"] + state["mean"]
            if values.shape[1] == 1:
                return np.clip(values, *state["range"])
            odds = np.exp(4 * values)  # A rough scale, which tuning's temperature corrects.
            return odds / odds.sum(axis=1, keepdims=True)

        return predict


SHORTCUT_SYSTEM = System(
    SHORTCUT,
    (Feature(SHORTCUT),),
    CueSplines(),
    "spline regression on duration, level, share of silence and original sample rate alone",
    source="",
    cost=0.1,
)


def shortcut_inputs(stats: Sequence[AudioStats]) -> FeatureBatch:
    cues = [(one.seconds, one.level_db, one.silence_share, one.original_rate) for one in stats]
    return FeatureBatch.of(np.array(cues))


def _basis(state: State, x: np.ndarray) -> np.ndarray:
    ranks = [_ranks(state["sorted"][:, cue], x[:, cue]) for cue in state["used"]]
    if len(ranks) == 1:
        return _splines(ranks[0], _KNOTS_ALONE)
    pairs = combinations((_splines(own, _KNOTS_IN_PAIRS) for own in ranks), 2)
    products = [(one[:, :, None] * other[:, None]).reshape(len(x), -1) for one, other in pairs]
    return np.hstack([*(_splines(own, _KNOTS_TOGETHER) for own in ranks), *products])


def _ranks(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the share of sorted `known` values that lie below each value, ties as half."""
    return (known.searchsorted(values) + known.searchsorted(values, "right")) / (2 * len(known))


def _splines(ranks: np.ndarray, knots: int) -> np.ndarray:
    return np.maximum(0, 1 - np.abs(ranks[:, None] * (knots - 1) - np.arange(knots)))
