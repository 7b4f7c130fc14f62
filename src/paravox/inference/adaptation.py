"""What carries a trained model over to another language, room or microphone.

The trained systems stay as they are. Their outputs are shifted and, given enough labelled clips,
joined with discriminants that are fitted on those clips alone.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paravox.inference.shift import estimate_shift, outputs_of
from paravox.learners.base import (
    Context,
    Examples,
    Predictor,
    Scores,
    State,
    balanced_weights,
    softmax,
)
from paravox.learners.lda import ShrinkageLda
from paravox.systems.ensemble import Ensemble, FeatureBatches
from paravox.systems.fusion import Fusion
from paravox.systems.tuning import fit_temperature, temper

FEWEST_OF_A_CLASS = 3  # For a class to be learnt anew, and not only shifted.
FEWEST_RATINGS = 10
_FOLDS = 5
# Few clips cannot choose a shrinkage, and do best with little.
_LEARNER, _PARAMS = ShrinkageLda((0.3,)), (("shrinkage", 0.3),)
_PRODUCT = Fusion("product", "weighted")  # Ratings get the weighted mean.


@dataclass(frozen=True)
class AdaptationRecord:
    """The part of an adaptation that is told in words and numbers."""

    source: str  # Without its folders, which may name people.
    clips: int
    labelled: int
    shift: tuple[float, ...]
    weights: dict[str, float]  # Of "trained" and of "new", where each has a say.
    temperature: float = 1.0  # Of the new discriminants.
    rating_range: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Adaptation:
    record: AdaptationRecord
    # For each member that reads one vector per clip, a discriminant on the same features.
    states: dict[str, State] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        ensemble: Ensemble,
        centres: np.ndarray,
        inputs: FeatureBatches,
        truth: np.ndarray,
        groups: np.ndarray,
        source: str,
    ) -> "Adaptation":
        """`truth` is NaN where a clip has no label. Clips of a group are held out together."""
        scores = ensemble.answer(inputs)
        classes = 0 if scores.shape[1] == 1 else scores.shape[1]
        rows = np.flatnonzero(~np.isnan(truth))
        y = truth[rows].astype(np.int64) if classes else truth[rows]
        enough = len(rows) >= min(2 * len(centres), len(truth))
        shift = (
            _known_shift(scores[rows], y, centres) if enough else estimate_shift(scores, centres)
        )
        record = AdaptationRecord(source, len(truth), len(rows), (*shift.tolist(),), {"trained": 1})
        if limits := ensemble.members[0].rating_range:
            ends = np.r_[limits, y]
            record = replace(record, rating_range=(float(ends.min()), float(ends.max())))

        learnt = np.bincount(y)[y] >= FEWEST_OF_A_CLASS if classes else np.full(len(y), True)
        rows, y = rows[learnt], y[learnt]
        members = [m for m in ensemble.members if m.system.features[0].level == "functionals"]
        if not members or len(np.unique(y)) < 2 or (not classes and len(y) < FEWEST_RATINGS):
            return cls(record)
        groups = _held_out_groups(groups[rows], y, classes)
        examples = {
            m.system.name: Examples(inputs[m.system.features].take(rows), y, groups, classes)
            for m in members
        }
        new = _together(ensemble, {name: _held_out(one) for name, one in examples.items()})
        trained, temperature = shifted(scores[rows], shift), fit_temperature(new, y)
        held = {"trained": trained, "new": _completed(temper(new, temperature), trained)}
        weights = _PRODUCT.weigh(held, y, lambda _: 0)
        record = replace(record, weights=weights, temperature=temperature)
        if "new" not in weights:
            return cls(record)
        return cls(
            record, {n: _LEARNER.fit(one, _PARAMS, Context()) for n, one in examples.items()}
        )

    def scores(self, ensemble: Ensemble, inputs: FeatureBatches) -> Scores:
        record = self.record
        parts = {"trained": shifted(ensemble.answer(inputs), np.array(record.shift))}
        systems = [m.system for m in ensemble.members if m.system.name in self.states]
        if systems:
            each = {one.name: self._predictors[one.name](inputs[one.features]) for one in systems}
            new = temper(_together(ensemble, each), record.temperature)
            parts["new"] = _completed(new, parts["trained"])
        scores = _PRODUCT.fuse(parts, record.weights)
        return np.clip(scores, *record.rating_range) if record.rating_range else scores

    @cached_property
    def _predictors(self) -> dict[str, Predictor]:
        return {name: _LEARNER.load(state) for name, state in self.states.items()}

    def __getstate__(self) -> dict[str, object]:
        return {"record": self.record, "states": self.states}  # Another machine loads its own.


def shifted(scores: Scores, shift: np.ndarray) -> Scores:
    outputs = outputs_of(scores) - shift
    return outputs if scores.shape[1] == 1 else softmax(outputs)


def _known_shift(scores: Scores, y: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the shift of labelled clips, from the classes that they have."""
    if scores.shape[1] == 1:
        shift = np.mean(scores - y[:, None], axis=0)
    else:
        outputs, weights = outputs_of(scores), balanced_weights(y)
        expected = centres[y] - centres.mean(axis=0)
        mean, mean_expected = (np.average(x, axis=0, weights=weights) for x in (outputs, expected))
        # New classes lie closer together than those of training. One class alone cannot tell how.
        apart = (expected - mean_expected) * weights[:, None]
        spread = np.sum(apart * expected)
        contraction = np.clip(np.sum(apart * outputs) / spread, 0, 1) if spread > 1e-9 else 0.5
        shift = mean - centres.mean(axis=0) - contraction * mean_expected
    return shift * len(y) / (len(y) + 1)


def _held_out_groups(groups: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """Hold out speakers if every class has enough of them, and otherwise clips."""
    by_class = [groups[y == number] for number in np.unique(y)] if classes else [groups]
    enough = min(len(np.unique(own)) for own in by_class) >= FEWEST_OF_A_CLASS
    return np.unique(groups, return_inverse=True)[1] if enough else np.arange(len(y))


def _held_out(examples: Examples) -> Scores:
    scores = np.empty((len(examples), examples.classes or 1))
    for train, held in examples.folds(_FOLDS, seed=0):
        swept = _LEARNER.sweep(examples.take(train), examples.x.take(held), Context())
        scores[held] = swept[_PARAMS]
    return scores


def _together(ensemble: Ensemble, scores: dict[str, Scores]) -> Scores:
    """Join the new discriminants with the weights that their features earned in training."""
    weights = np.array([ensemble.weights.get(name, 1.0) for name in scores])
    fused = _PRODUCT.fuse(scores, dict(zip(scores, weights / weights.sum(), strict=True)))
    # A discriminant gives exactly 0 to the classes that it has not met.
    return fused if fused.shape[1] == 1 else fused * (next(iter(scores.values())) > 0)


def _completed(new: Scores, trained: Scores) -> Scores:
    """Leave to the trained model the classes that the new clips lack."""
    if new.shape[1] == 1:
        return new
    return np.where(new > 0, new * np.sum(trained, axis=1, keepdims=True, where=new > 0), trained)
