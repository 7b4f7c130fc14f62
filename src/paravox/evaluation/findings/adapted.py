"""The score that an adapted model would have on a held-out corpus."""

from collections.abc import Mapping

import numpy as np

from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import CROSS_CORPUS
from paravox.evaluation.scoring import Scorer, pool_folds
from paravox.inference.adaptation import shifted
from paravox.inference.model import training_centres
from paravox.inference.shift import estimate_shift
from paravox.learners.base import Scores
from paravox.metrics import Estimate
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble
from paravox.systems.fitting import FitResult


def adapted_scores(
    protocol: Protocol,
    fits: Mapping[Fold, FitResult],
    headline: str,
    scorer: Scorer,
    dataset: Dataset,
) -> dict[str, Estimate]:
    """Return the headline's score on each held-out corpus, if there are any, after adapting."""
    across = (group for group in protocol.groups if group.name == CROSS_CORPUS)
    corpora = {part.name: part for group in across for part in group.parts}
    estimates = {}
    for fold in (fold for fold in fits if fold.name in corpora):
        rows = dataset.in_order(fold.test)
        ensemble = fits[fold].ensemble.subset(headline)
        part = fold.name, rows, {headline: _adapted_by_halves(ensemble, fold, rows, dataset)}
        output = pool_folds([part], dataset.task, {fold.name: ensemble})[headline]
        estimates[fold.name] = scorer.units(output, corpora[fold.name]).estimate()
    return estimates


def _adapted_by_halves(
    ensemble: Ensemble, fold: Fold, rows: np.ndarray, dataset: Dataset
) -> Scores:
    """Score each half of the test speakers after adapting on the other's unlabelled clips."""
    half = np.unique(dataset.groups[rows], return_inverse=True)[1] % 2 == 1
    scores = ensemble.answer(dataset.inputs_of(rows))
    if half.any() and not ensemble.votes:
        centres = training_centres(ensemble, dataset, fold.train.rows)
        shifts = [estimate_shift(scores[other], centres) for other in (half, ~half)]
        scores = shifted(scores, np.array(shifts)[half.astype(int)])
    limits = ensemble.members[0].rating_range
    return scores.clip(*limits) if limits else scores
