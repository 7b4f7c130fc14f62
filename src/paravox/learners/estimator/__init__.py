"""A scikit-learn estimator as a learner, held to the rules that ours follow.

Nothing here imports scikit-learn until an estimator is used, so a saved model does not wait for it.
"""

import logging
import math
import re
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.features.batch import FeatureBatch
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
from paravox.learners.estimator import linear
from paravox.learners.estimator.outputs import log_odds, raw_outputs, scale_for, scores_of
from paravox.learners.estimator.parts import (
    changed,
    parts_of,
    spelled,
    steps_of,
    tags_of,
    values_of,
)
from paravox.learners.recentring import held_out_class_means, midway
from paravox.learners.scaling import Scaler
from paravox.tables.cells import as_text

logger = logging.getLogger(__name__)

# liblinear and libsvm draw from global generators, and a user's class need not be safe on threads.
_ONE_AT_A_TIME = threading.RLock()
_UNEQUAL = 1.5  # Times as many clips in one class as in another.


@dataclass(frozen=True, eq=False)
class Estimator(Learner):
    """Its state holds the fitted object, until `to_arrays`. A saved one has only those arrays."""

    estimator: Any = field(default=None, repr=False)
    grid: Any = field(default_factory=dict, repr=False)  # As `ParameterGrid` takes it.
    # An estimator's own parameters may name classes and columns.
    task: Task = field(default=Task("", ()), repr=False)
    columns: tuple[str, ...] = field(default=(), repr=False)
    _warned: set[str] = field(default_factory=set, repr=False)

    @cached_property
    def candidates(self) -> dict[Params, Any]:
        """An unfitted estimator for each point of the grid."""
        from sklearn.model_selection import ParameterGrid

        found: dict[Params, Any] = {}
        for number, values in enumerate(ParameterGrid(self.grid), 1):
            params: Params = tuple((name, _setting(value)) for name, value in values.items())
            if params in found:  # Two values are spelled alike.
                params += (("candidate", number),)
            found[params] = changed(self.estimator, values)
        return found

    @property
    def cached(self) -> bool:
        return False

    @property
    def fixed_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"estimator": spelled(self.estimator)}
        for params in self.candidates:
            for name, value in params:
                if value not in (tried := settings.setdefault(f"grid.{name}", [])):
                    tried.append(value)
        return settings

    @property
    def equal_priors(self) -> bool:
        weights = (w for one in self.candidates.values() for w in values_of(one, "class_weight"))
        return not any(isinstance(one, Mapping) for one in weights)

    @cached_property
    def standardises(self) -> bool:
        """A pipeline has chosen its own scaling, and a model of counts can take none."""
        parts = [part for one in self.candidates.values() for part in parts_of(one)]
        counts = any(tags.input_tags.positive_only for tags in filter(None, map(tags_of, parts)))
        return not counts and not any(hasattr(part, "steps") for part in parts)

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        return {one: self.load(self.fit(train, one, context))(x_val) for one in self.candidates}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        state = self._fit(train, params, context)
        estimator, sizes = state["fitted"][0], np.unique(train.y, return_counts=True)[1]
        if not train.classes or estimator is None:
            return state
        is_unequal = sizes.max() >= _UNEQUAL * sizes.min()
        if is_unequal and not (_weights_keyword(estimator) or _weighs_classes(estimator)):
            state["offsets"] = -self._class_bias(train, params, context)
        if not linear.why_not_linear(estimator):
            odds = log_odds(state, self._outputs(state, train.x.matrix()))
            state["scale"] = np.array(scale_for(odds))
        return state

    def load(self, state: State) -> Predictor:
        outputs = partial(self._outputs if "fitted" in state else linear.outputs, state)
        return lambda x: scores_of(state, outputs(x.matrix()))

    def to_arrays(self, state: State, x: FeatureBatch) -> State:
        """Return a linear estimator's state as plain arrays, checked on the clips `x`."""
        (estimator,) = state["fitted"]
        arrays = {name: array for name, array in state.items() if name != "fitted"}
        arrays |= linear.probe(partial(self._outputs, state), state, _imputes(estimator))
        if not np.allclose(self.load(arrays)(x), self.load(state)(x), rtol=1e-6, atol=1e-6):
            raise InputError(
                f"{spelled(estimator)} is not linear, so it cannot be saved as arrays."
            )
        return arrays

    def _fit(self, train: Examples, params: Params, context: Context) -> State:
        scaler, present = Scaler.fit(train.x, train.weights), train.present
        estimator = self._configured(params, present, context.seed)
        state = {
            "mean": scaler.mean,
            "gain": scaler.gain,
            "present": present,
            "link": np.array(linear.link_of(estimator, present.sum())),
            "fitted": np.full(1, None),
        }
        if present.sum() == 1:
            return state
        state["fitted"][0] = estimator
        # Classes are numbered without gaps, as some libraries demand.
        y = np.cumsum(present)[train.y] - 1 if train.classes else train.y
        weights, keyword = train.sample_weight, _weights_keyword(estimator)
        if train.classes and not _weighs_classes(estimator):
            weights = balanced_weights(y, weights)
        weighted = {keyword: weights} if keyword and not np.allclose(weights, 1) else {}
        with _ONE_AT_A_TIME, _blamed(estimator, "be fitted"), self._noting_warnings(context):
            estimator.fit(self._prepared(state, train.x.matrix()), y, **weighted)
        return state

    def _class_bias(self, train: Examples, params: Params, context: Context) -> np.ndarray:
        """Return how far an estimator that takes no weights leans to each class.

        It is measured on held-out speakers, not reckoned from the classes' sizes, since some
        estimators balance the classes in a way of their own.
        """

        def odds(rest: Examples, held: FeatureBatch) -> np.ndarray:
            state = self._fit(rest, params, context)
            return log_odds(state, self._outputs(state, held.matrix()))

        means = held_out_class_means(train, odds, np.ones(len(train)), context.seed)
        return np.zeros(train.present.sum()) if means is None else midway(means)

    def _configured(self, params: Params, present: np.ndarray, seed: int) -> Any:
        estimator = self.candidates[params]
        changes: dict[str, object] = {}
        for key, value in estimator.get_params().items():
            name = key.rpartition("__")[2]
            if name == "random_state" and value is None:
                changes[key] = seed
            elif name == "decision_function_shape":
                by_pairs = linear.link_of(estimator, present.sum()) == linear.Link.PAIRS
                changes[key] = "ovo" if by_pairs else "ovr"
            elif name == "class_weight" and isinstance(value, Mapping):
                named = {self.task.number(as_text(c), where=key): w for c, w in value.items()}
                numbers = np.flatnonzero(present).tolist()
                changes[key] = {own: named.get(n, 1.0) for own, n in enumerate(numbers)}
        return changed(estimator, changes)

    def _prepared(self, state: State, rows: np.ndarray) -> Any:
        (estimator,), x = state["fitted"], rows.astype(np.float64)
        if self.standardises:
            x = Scaler(state["mean"], state["gain"])(x)
        elif not _imputes(estimator):
            x = np.where(np.isnan(x), state["mean"], x)
        if any(hasattr(part, "transformers") for part in parts_of(estimator)):
            import pandas as pd

            return pd.DataFrame(x, columns=self.columns)  # A ColumnTransformer may go by names.
        return x

    def _outputs(self, state: State, rows: np.ndarray) -> np.ndarray:
        if (estimator := state["fitted"][0]) is None:
            return np.zeros((len(rows), 1))
        with _ONE_AT_A_TIME, _blamed(estimator, "predict"):
            return raw_outputs(estimator, self._prepared(state, rows), state)

    @contextmanager
    def _noting_warnings(self, context: Context) -> Iterator[None]:
        """Say each warning once, and in the report, where each of many fits would print it."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
        for warning in caught:
            gist = re.split(r"\.\s|\n", str(warning.message).strip())[0].rstrip(".:")
            context.notes.append(note := f"A fit gave a {warning.category.__name__}: {gist}.")
            if note not in self._warned:
                self._warned.add(note)
                logger.warning("%s: %s", spelled(self.estimator), note)


@contextmanager
def _blamed(estimator: Any, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(
            f"{spelled(estimator)} could not {action}: {type(error).__name__}: {error}"
        ) from error


def _weights_keyword(estimator: Any) -> str | None:
    """Return the keyword of `fit` that takes a weight for each clip, if there is one."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if type(estimator) is Pipeline:  # Other pipelines may resample their clips.
        name, last = estimator.steps[-1]
        return (keyword := _weights_keyword(last)) and f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _weighs_classes(estimator: Any) -> bool:
    return any(values_of(estimator, "class_weight"))


def _imputes(estimator: Any) -> bool:
    return any(hasattr(step, "missing_values") for step in steps_of(estimator))


def _setting(value: object) -> int | float | str:
    """Return a value of the grid as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    is_number = isinstance(value, int | float) and math.isfinite(value)
    return value if is_number or isinstance(value, str) else spelled(value)  # type: ignore[return-value]
