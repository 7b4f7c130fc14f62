"""Making a system's confidence honest without touching its decisions."""

import numpy as np

from paravox.learners.base import Scores
from paravox.learners.class_weights import balanced_weights

_TEMPERATURES = np.geomspace(1 / 8, 128, 161)
_SMALLEST = 1e-30


def temper(scores: Scores, temperature: float) -> Scores:
    """Raise probabilities to the power 1 / temperature. Ratings, in one column, stay as given."""
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape[1] == 1:
        return scores
    powers = (scores / scores.max(axis=1, keepdims=True)) ** (1 / temperature)
    return powers / powers.sum(axis=1, keepdims=True)


def fit_temperature(scores: Scores, truth: np.ndarray) -> float:
    """Return the temperature with the least class-balanced cross entropy on held-out clips."""
    if scores.shape[1] == 1:
        return 1.0
    # A fit gives exactly 0 to a class that it has never seen, and no temperature can mend that.
    possible = scores[np.arange(len(truth)), truth] > 0
    if not possible.any():
        return 1.0
    scores, truth = scores[possible], truth[possible]
    clips, classes = scores.shape
    # As in Platt's scaling, n clips cannot vouch for odds beyond n + 1 to 1.
    targets = (np.eye(classes)[truth] * clips + 1) * (scores > 0)
    targets /= targets.sum(axis=1, keepdims=True)
    weights = balanced_weights(truth)
    logits = np.log(np.maximum(scores, _SMALLEST, dtype=np.float64))
    logits -= logits.max(axis=1, keepdims=True)
    expected = (targets * logits).sum(axis=1)
    losses = [
        weights @ (np.log(np.exp(logits / t).sum(axis=1)) - expected / t) for t in _TEMPERATURES
    ]
    return float(_TEMPERATURES[np.argmin(losses)])
