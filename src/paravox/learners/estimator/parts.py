"""Looking into an estimator, which may hold others."""

import re
from collections.abc import Mapping
from typing import Any


def changed(estimator: Any, params: Mapping[str, object]) -> Any:
    """Return an unfitted copy with these parameters."""
    from sklearn.base import clone

    return clone(estimator).set_params(**clone(dict(params), safe=False))


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator and all those inside it."""
    inside = (one for one in estimator.get_params().values() if not isinstance(one, type))
    return [estimator, *(one for one in inside if hasattr(one, "fit"))]


def steps_of(estimator: Any) -> list[Any]:
    """Return a pipeline's steps, or else the estimator alone."""
    if not hasattr(estimator, "steps"):
        return [estimator]
    steps = (step for _, step in estimator.steps if hasattr(step, "fit"))  # Not "passthrough".
    return [inner for step in steps for inner in steps_of(step)]


def values_of(estimator: Any, parameter: str) -> list[Any]:
    """Return a parameter's value in each part that has it."""
    given = estimator.get_params().items()
    return [value for key, value in given if key.rpartition("__")[2] == parameter]


def tags_of(estimator: Any) -> Any:
    """Return scikit-learn's tags, or None for a class that only follows its conventions."""
    return estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None


def spelled(value: object) -> str:
    """Return the `repr` on one line, without the addresses that differ from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(value).split()))
