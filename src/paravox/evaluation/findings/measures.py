"""Which measures carry a system's decision, where its features are measures in their units."""

from collections.abc import Mapping, Sequence

import numpy as np

from paravox.evaluation.protocol import Fold
from paravox.evaluation.results import DecisiveMeasures, Measure
from paravox.features import FeatureBatch
from paravox.features.registry import columns, sets_of
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Member
from paravox.systems.fitting import FitResult
from paravox.systems.system import System

MOST_MEASURES = 8
MOST_CLIPS_PER_FOLD = 500


def decisive_measures(
    systems: Sequence[System], fits: Mapping[Fold, FitResult], dataset: Dataset
) -> DecisiveMeasures | None:
    """Rank the measures of the first such system by how far they move its held-out scores."""
    if not fits or (system := next(filter(_reads_measures, systems), None)) is None:
        return None
    values = dataset.inputs[system.features].matrix()
    shifts = [
        _shifts(member, values[fold.test[:: len(fold.test) // MOST_CLIPS_PER_FOLD + 1]])
        for fold, fit in fits.items()
        for member in fit.ensemble.members
        if member.system.name == system.name
    ]
    shift, groups = np.hstack(shifts).mean(axis=1), _groups(dataset)
    names = [name for feature in system.features for name in columns(feature)]
    measures = [
        Measure(
            names[n], float(shift[n]), [_quartiles(values[rows, n]) for rows in groups.values()]
        )
        for n in np.argsort(-shift, kind="stable")[:MOST_MEASURES]
        if shift[n] > 0
    ]
    return DecisiveMeasures(system.name, list(groups), measures) if measures else None


def _reads_measures(system: System) -> bool:
    per_clip = system.features[0].level == "functionals"
    return per_clip and all(one.in_units for one in sets_of(system.features))


def _shifts(member: Member, values: np.ndarray) -> np.ndarray:
    """Return a (measures, clips) array. A learner takes a hidden measure for the training mean."""
    clips, width = values.shape
    hidden = np.eye(width + 1, width, -1, dtype=bool)[:, None]
    versions = FeatureBatch.of(np.where(hidden, np.nan, values).reshape(-1, width))
    scores = member.scores({member.system.features: versions}).reshape(width + 1, clips, -1)
    # What one class gains, others lose.
    return np.abs(scores[1:] - scores[0]).sum(axis=2) / min(scores.shape[2], 2)


def _groups(dataset: Dataset) -> dict[str, np.ndarray]:
    truth = dataset.truth
    if classes := dataset.task.classes:
        return {name: np.flatnonzero(truth == n) for n, name in enumerate(classes)}
    middle = np.nanmean(truth)
    low, high = np.flatnonzero(truth <= middle), np.flatnonzero(truth > middle)
    return {"low ratings": low, "high ratings": high}


def _quartiles(values: np.ndarray) -> list[float]:
    defined = values[np.isfinite(values)]
    return np.percentile(defined, [25, 50, 75]).tolist() if len(defined) else [np.nan] * 3
