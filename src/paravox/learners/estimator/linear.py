"""scikit-learn's linear models as plain arrays, which is how they are saved without a pickle."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from paravox.learners.base import State
from paravox.learners.estimator.parts import steps_of

# Beside all of sklearn.linear_model, and support vector machines with the linear kernel.
_MODELS = {"LinearDiscriminantAnalysis", "LinearSVC", "LinearSVR", "PLSRegression"}
_KERNEL_MACHINES = {"SVC", "NuSVC", "SVR", "NuSVR"}
# Beside all of sklearn.feature_selection.
_TRANSFORMERS = {"StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler", "SimpleImputer"}
_TRANSFORMERS |= {"PCA", "TruncatedSVD", "FactorAnalysis", "LinearDiscriminantAnalysis"}
_PROBED_VALUES = 2**22  # At a time.


class Link(IntEnum):
    """What an estimator's outputs are. The numbers are saved."""

    IDENTITY = 0  # A rating, or the log odds of each class.
    LOG = 1  # The logarithm of a rating.
    PAIRS = 2  # A margin for each pair of classes.


def why_not_linear(estimator: Any) -> str | None:
    """Name the part that keeps an estimator's outputs from being linear in its inputs, if any."""
    *transformers, model = steps_of(estimator)
    wrong = [one for one in transformers if not _is_linear_transformer(one)]
    if not _is_linear_model(model):
        wrong.append(model)
    if not _module(estimator):  # A user's own kind of pipeline.
        wrong.append(estimator)
    return type(wrong[0]).__name__ if wrong else None


def link_of(estimator: Any, classes: int) -> Link:
    if why_not_linear(estimator):
        return Link.IDENTITY
    name = type(model := steps_of(estimator)[-1]).__name__
    if name == "TweedieRegressor":
        is_log = model.power > 0 if model.link == "auto" else model.link == "log"
        return Link.LOG if is_log else Link.IDENTITY
    if name in ("PoissonRegressor", "GammaRegressor"):
        return Link.LOG
    return Link.PAIRS if name in _KERNEL_MACHINES and classes > 2 else Link.IDENTITY


def probe(function: Callable[[np.ndarray], np.ndarray], state: State, imputes: bool) -> State:
    """Read a linear function off its outputs: at the mean, and with each feature changed in turn.

    So a whole pipeline becomes one matrix, whatever attributes its steps keep their numbers in.
    """
    mean, gain = state["mean"].astype(np.float64), state["gain"].astype(np.float64)
    steps = np.divide(1, gain, out=np.abs(mean) + 1, where=gain > 0)
    (biases,) = function(mean[None])

    def effects(changes: np.ndarray) -> np.ndarray:
        found = []
        for columns in np.array_split(np.arange(len(mean)), len(mean) ** 2 // _PROBED_VALUES + 1):
            rows = np.tile(mean, (len(columns), 1))
            rows[np.arange(len(columns)), columns] += changes[columns]
            found.append(function(rows) - biases)
        return np.vstack(found)

    slopes = effects(steps) / steps[:, None]
    undefined = effects(np.nan * steps) if imputes else np.zeros_like(slopes)
    return {"slopes": slopes, "biases": biases, "undefined": undefined}


def outputs(state: State, rows: np.ndarray) -> np.ndarray:
    missing = np.isnan(rows)
    centred = np.where(missing, 0, rows.astype(np.float64) - state["mean"])
    return centred @ state["slopes"] + missing @ state["undefined"] + state["biases"]


def _module(estimator: Any) -> str:
    """Return the part of scikit-learn that defines its class. A user's subclass has none."""
    package, _, rest = type(estimator).__module__.partition(".")
    return rest.partition(".")[0] if package == "sklearn" else ""


def _is_linear_model(model: Any) -> bool:
    module, name = _module(model), type(model).__name__
    if module == "linear_model":  # RANSAC may wrap any other.
        return getattr(model, "estimator", None) is None or not why_not_linear(model.estimator)
    return bool(module) and (
        name in _MODELS or (name in _KERNEL_MACHINES and model.kernel == "linear")
    )


def _is_linear_transformer(step: Any) -> bool:
    module = _module(step)
    listed = module == "feature_selection" or (module and type(step).__name__ in _TRANSFORMERS)
    marker = getattr(step, "missing_values", None)
    replaces_a_number = isinstance(marker, int | float) and not np.isnan(marker)
    return bool(listed) and not getattr(step, "clip", False) and not replaces_a_number
