"""From whatever an estimator gives (probabilities, margins or bare classes) to scores."""

from typing import Any

import numpy as np

from paravox.learners.base import Scores, State, softmax, with_absent_classes
from paravox.learners.estimator.linear import Link, why_not_linear

# Trees and neighbours give exactly 0, which no temperature could soften.
_LEAST_PROBABILITY = 0.01
_LEAST_LOG_ODDS = -500  # Below -745 a probability is 0.
_SPREADS = 1, 10  # Log odds that vary less or more than this are beyond a temperature's reach.


def raw_outputs(estimator: Any, x: Any, state: State) -> np.ndarray:
    """Return (clips, outputs): what `state["link"]` turns into log odds or ratings."""
    if not (classes := state["present"].sum()):
        ratings = np.reshape(estimator.predict(x), (len(x), 1)).astype(np.float64)
        outputs = np.log(ratings) if state["link"] == Link.LOG else ratings
    elif hasattr(estimator, "predict_proba") and why_not_linear(estimator):
        outputs = np.log(np.asarray(estimator.predict_proba(x), np.float64) + _LEAST_PROBABILITY)
    elif hasattr(estimator, "decision_function"):
        outputs = np.reshape(estimator.decision_function(x), (len(x), -1)).astype(np.float64)
        if outputs.shape[1] == 1:
            outputs = np.hstack([-outputs, outputs]) / 2
    else:
        outputs = np.eye(classes)[np.ravel(estimator.predict(x)).astype(np.int64)]
    if not np.isfinite(outputs).all():
        raise ValueError("some of its outputs are NaN or infinite")
    if state["link"] == Link.IDENTITY and outputs.shape != (len(x), classes or 1):
        raise ValueError(f"it gave the shape {outputs.shape} for {len(x)} clips, {classes} classes")
    return outputs


def scale_for(odds: np.ndarray) -> float:
    """Return a factor for a linear model's margins, which can be of any size."""
    spread = np.sqrt(odds.var(axis=0).mean())
    return np.clip(spread, *_SPREADS) / spread if spread > 1e-9 else 1.0


def scores_of(state: State, outputs: np.ndarray) -> Scores:
    if not len(state["present"]):
        return np.exp(outputs) if state["link"] == Link.LOG else outputs
    odds = (log_odds(state, outputs) + state.get("offsets", 0)) * state.get("scale", 1)
    odds = np.maximum(odds - odds.max(axis=1, keepdims=True), _LEAST_LOG_ODDS)
    return with_absent_classes(softmax(odds), state["present"])


def log_odds(state: State, outputs: np.ndarray) -> np.ndarray:
    if state["link"] == Link.PAIRS:
        # As scikit-learn's SVC: each pair of classes votes, and the margins break ties.
        classes = np.eye(state["present"].sum())
        first, second = (classes[own] for own in np.triu_indices(len(classes), 1))
        margins = outputs @ (first - second)
        votes = (outputs >= 0) @ first + (outputs < 0) @ second
        outputs = votes + margins / (3 * (np.abs(margins) + 1))
    return outputs - outputs.mean(axis=1, keepdims=True)
