"""The control in every evaluation: a system that knows the recording, and not the voice."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from paravox.audio import RATE
from paravox.evaluation.corpora import training_corpora
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.results import SHORTCUT
from paravox.features import Feature, FeatureBatch
from paravox.features.batch import STEP, Steps
from paravox.learners.base import (
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    balanced_weights,
    softmax,
)
from paravox.systems.dataset import Dataset
from paravox.systems.system import Recipe, System

CUES = ("duration", "level", "silence", "sample rate")
_KNOTS_STRESSED, _KNOTS, _KNOTS_IN_PAIRS = 9, 6, 4
_UNSTRESSED = 0.25  # The scale of the other splines, which so feel the penalty more.
_PENALTY = 2.0


@dataclass(frozen=True)
class CueSplines(Learner):
    """Ridge regression on linear splines of the cues' ranks, singly and in pairs.

    Splines can pick out a middle band of a cue, as a linear model cannot. Tuning may stress one
    cue, so that the others' noise does not blur it.
    """

    corpus: bool = False  # Whether a flag for each corpus follows the cues.

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        grid: list[Params] = [(("stress", cue),) for cue in ("none", *CUES)]
        return {params: self.load(self.fit(train, params, context))(x_val) for params in grid}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        x, stressed = train.x.matrix(), [dict(params)["stress"] == cue for cue in CUES]
        state = {"stressed": np.array(stressed), "sorted": np.sort(x[:, : len(CUES)], axis=0)}
        weights = balanced_weights(train.y, train.weights) if train.classes else train.sample_weight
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
            return softmax(4 * values)  # A rough scale, which tuning's temperature corrects.

        return predict


SHORTCUT_SYSTEM = System(
    SHORTCUT,
    (Feature(SHORTCUT),),
    CueSplines(),
    "spline regression on duration, level, share of silence and original sample rate",
    source="",
    cost=0.1,
)


def with_shortcut(
    recipe: Recipe, dataset: Dataset, audited: AuditedCorpus
) -> tuple[Recipe, Dataset]:
    """Add the system and its input: the cues and, of several corpora, a flag for each."""
    system, names = SHORTCUT_SYSTEM, sorted(training_corpora(audited.corpus))
    cues = np.array(
        [(s.seconds, s.level_db, s.silence_share, s.original_rate) for s in audited.stats]
    )
    if isinstance(steps := dataset.inputs[recipe.systems[0].features], Steps):
        cues[:, CUES.index("level")] = _recent_levels_db(steps)
    if len(names) > 1:
        cues = np.hstack([cues, audited.corpora[:, None] == names])
        description = f"{system.description}, and on the corpus"
        system = replace(system, learner=CueSplines(corpus=True), description=description)
    inputs = {**dataset.inputs, system.features: FeatureBatch.of(cues)}
    return replace(recipe, systems=(*recipe.systems, system)), replace(dataset, inputs=inputs)


def _recent_levels_db(x: Steps) -> np.ndarray:
    """Return the level of the second that ends with each step, since a trace may just follow it."""
    levels = np.empty(len(x))
    for own in np.split(np.arange(len(x)), np.flatnonzero(np.diff(x.spans[:, 0])) + 1):
        energy = np.r_[0, np.cumsum(np.square(x[own[0]]), dtype=np.float64)]
        end = np.minimum(STEP * (x.numbers[own] + 1), len(energy) - 1)
        start = np.maximum(end - RATE, 0)
        levels[own] = 10 * np.log10((energy[end] - energy[start]) / (end - start) + 1e-12)
    return levels


def _basis(state: State, x: np.ndarray) -> np.ndarray:
    ranks = np.array([_ranks(known, x[:, cue]) for cue, known in enumerate(state["sorted"].T)])
    pairs = combinations((_splines(own, _KNOTS_IN_PAIRS) for own in ranks), 2)
    products = [(one[:, :, None] * other[:, None]).reshape(len(x), -1) for one, other in pairs]
    together = np.hstack([*(_splines(own, _KNOTS) for own in ranks), *products])
    stressed = (_splines(own, _KNOTS_STRESSED) for own in ranks[state["stressed"]])
    return np.hstack([_UNSTRESSED * together, *stressed, x[:, len(CUES) :]])


def _ranks(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the share of sorted `known` values that lie below each value, ties as half."""
    return (known.searchsorted(values) + known.searchsorted(values, "right")) / (2 * len(known))


def _splines(ranks: np.ndarray, knots: int) -> np.ndarray:
    return np.maximum(0, 1 - np.abs(ranks[:, None] * (knots - 1) - np.arange(knots)))
