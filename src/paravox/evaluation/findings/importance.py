"""Which kinds of feature tell the label.

A system on thousands of features spreads its weight over all that are alike, so taking a kind away
from it mostly measures how many features the kind has. A sparse probe takes only what it needs.
"""

from collections.abc import Sequence

import numpy as np

from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import Importance
from paravox.evaluation.scoring import FoldPredictions, Scorer
from paravox.features import FeatureBatch, FeatureSpec, feature_set
from paravox.learners.base import balanced_weights
from paravox.learners.scaling import Scaler
from paravox.runtime import one_blas_thread
from paravox.systems.dataset import Dataset
from paravox.systems.system import Recipe

STEPS = 5  # Each adds at most one feature per class.
MOST_TRAINING_CLIPS = 1000


def probe_extras(recipe: Recipe) -> list[FeatureSpec]:
    """Return eGeMAPS, prepared as a fusion's features are. It measures each kind most directly.

    Beside a lone system it would cost too large a share of the run.
    """
    specs = [
        one.features for one in recipe.systems if one.name in recipe.fused and _kinds(one.features)
    ]
    return [(spec[0]._replace(name="egemaps", level="functionals"),) for spec in specs[:1]]


def importance(
    recipe: Recipe, headline: str, protocol: Protocol, dataset: Dataset, scorer: Scorer
) -> Importance | None:
    """Probe the headline's features, or else the first system's that have kinds."""
    specs = {system.name: system.features for system in recipe.systems if _kinds(system.features)}
    if not specs or protocol.primary is None:
        return None
    name = headline if headline in specs else next(iter(specs))
    read = [specs[name]]
    if headline == recipe.output and (fused := [specs[n] for n in recipe.fused if n in specs]):
        name, read = headline, list(dict.fromkeys([*fused, *probe_extras(recipe)]))
    # Functionals say all that the frames' means would.
    read = [spec for spec in read if spec[0].level == "functionals"] or read
    batches = [_per_clip(spec, dataset.inputs[spec]) for spec in read]
    kinds = np.concatenate(
        [np.resize(_kinds(spec), x.width) for spec, x in zip(read, batches, strict=True)]
    )
    folds = protocol.primary_folds
    with one_blas_thread():
        scores = np.concatenate([_probe(batches, kinds, fold, dataset) for fold in folds], axis=1)
    rows = np.concatenate([fold.test for fold in folds])
    names = np.repeat([fold.name for fold in folds], [len(fold.test) for fold in folds])
    whole, *without = (
        scorer.units(FoldPredictions.of(dataset.task, rows, names, own), protocol.primary)
        for own in scores
    )
    losses = map(whole.lead_over, without)
    return Importance(name, dict(zip(np.unique(kinds).tolist(), losses, strict=True)))


def _kinds(spec: FeatureSpec) -> list[str]:
    kinds = [feature_set(name).kinds(level) for name, level, _ in spec]
    return [kind for own in kinds for kind in own] if all(kinds) else []


def _per_clip(spec: FeatureSpec, x: FeatureBatch) -> FeatureBatch:
    if spec[0].level == "functionals":
        return x
    return FeatureBatch.of([np.r_[frames.mean(axis=0), frames.std(axis=0)] for frames in x])


def _probe(
    batches: Sequence[FeatureBatch], kinds: np.ndarray, fold: Fold, dataset: Dataset
) -> np.ndarray:
    """Return the test clips' scores: as they are, and then with each kind held at its mean."""
    rows = dataset.in_order(fold.learnt)
    rows = np.random.default_rng(0).permutation(rows)[:MOST_TRAINING_CLIPS]
    y, classes = dataset.y(rows), len(dataset.task.classes)
    weights = balanced_weights(y) if classes else np.ones(len(y))
    targets = np.eye(classes)[y] if classes else y[:, None]
    scalers = [Scaler.fit(x.take(rows), weights) for x in batches]

    def squashed(clips: np.ndarray) -> np.ndarray:
        """Outliers would otherwise decide which feature is taken."""
        pairs = zip(scalers, batches, strict=True)
        return np.tanh(np.hstack([scaler(x.take(clips).matrix()) for scaler, x in pairs]))

    x, root = squashed(rows), np.sqrt(weights, dtype=np.float32)[:, None]
    centre = (weights / weights.sum()).astype(np.float32) @ x
    mean = np.average(targets, axis=0, weights=weights)
    names, kind, sizes = np.unique(kinds, return_inverse=True, return_counts=True)
    # The best of many fits well by luck, so a feature of a large kind has to gain more.
    costs = 2 * np.log(sizes)[kind]
    chosen, slopes = _matching_pursuit((x - centre) * root, (targets - mean) * root, costs)
    blocks = np.array_split(fold.test, len(fold.test) // MOST_TRAINING_CLIPS + 1)
    test = np.vstack([squashed(block)[:, chosen] for block in blocks]) - centre[chosen]
    return np.array([test * (kinds[chosen] != name) @ slopes + mean for name in ("", *names)])


def _matching_pursuit(
    x: np.ndarray, targets: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return some columns and their slopes: step by step, those that best explain the rest.

    A column is worth the log-likelihood that it gains, less its cost.
    """
    squares = np.einsum("ij,ij->j", x, x) + 1e-9
    chosen, slopes, residuals = np.empty(0, np.int64), targets[:0], targets
    for step in range(STEPS):
        left = np.square(residuals).sum(axis=0)[:, None] + 1e-9
        explained = np.square(residuals.T.astype(np.float32) @ x) / squares / left
        worth = -len(x) / 2 * np.log(np.maximum(1 - explained, 1e-6)) - costs
        if not (taken := (worth.max(axis=1) > 0) | (step == 0)).any():
            break
        chosen = np.union1d(chosen, worth.argmax(axis=1)[taken])
        slopes = np.linalg.lstsq(x[:, chosen], targets, rcond=None)[0]
        residuals = targets - x[:, chosen] @ slopes
    return chosen, slopes
