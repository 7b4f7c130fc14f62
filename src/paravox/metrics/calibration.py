"""Whether confidence can be taken at face value."""

from dataclasses import dataclass

import numpy as np

BINS = 10


@dataclass(frozen=True)
class Calibration:
    """Confidence against the share correct, in bins, with all classes weighing the same."""

    confidence: list[float]
    correct: list[float]
    weight: list[float]
    error: float  # The weighted mean gap.


def calibration(truth: np.ndarray, scores: np.ndarray) -> Calibration:
    """`scores` are (clips, classes) probabilities. Empty bins are left out."""
    weights = 1 / np.bincount(truth)[truth]
    confidence, correct = scores.max(axis=1), scores.argmax(axis=1) == truth
    bins = np.unique(np.minimum(confidence * BINS, BINS - 1).astype(int), return_inverse=True)[1]
    mass = np.bincount(bins, weights)
    claimed, met = (np.bincount(bins, weights * values) / mass for values in (confidence, correct))
    shares = mass / mass.sum()
    gap = float(shares @ np.abs(claimed - met))
    return Calibration(claimed.tolist(), met.tolist(), shares.tolist(), gap)
