"""Kernel ridge regression that takes whatever it has not heard for class 0, the background.

A linear boundary gives half of all unknown sounds to an event. A Gaussian kernel fades with the
distance from the training clips, so only sounds near a known event can score as one.
"""

from dataclasses import dataclass

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import (
    Context,
    Examples,
    Learner,
    Params,
    Predictor,
    Scores,
    State,
    softmax,
)
from paravox.learners.ridge import solve_in_place
from paravox.learners.scaling import Scaler, blocks

_MIDPOINTS = 0.5, 0.4, 0.3, 0.2, 0.1  # Of the outputs, between the background's 0 and an event's 1.
_SLOPE = 10.0  # Of the log odds. Held-out speakers set the real one.


@dataclass(frozen=True)
class RbfRidge(Learner):
    gamma: float = 3.5  # In units of the mean squared distance between two events.
    penalty: float = 0.03
    width: int = 2048  # The columns are folded onto so many, since a model keeps every clip.

    supports_regression = False

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        outputs = _Machine(self._fit(train, context))(x_val)
        return {(("midpoint", one),): _scores(outputs, one) for one in _MIDPOINTS}

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        return self._fit(train, context) | {"midpoint": np.array(dict(params)["midpoint"], float)}

    def load(self, state: State) -> Predictor:
        machine = _Machine(state)
        return lambda x: _scores(machine(x), float(state["midpoint"]))

    def _fit(self, train: Examples, context: Context) -> State:
        scaler = Scaler.fit(train.x)
        # Under random signs, sums of columns keep the distances between clips.
        signs = np.random.default_rng(context.seed).choice(np.array([-1, 1], "f"), train.x.width)
        scaler = Scaler(scaler.mean, scaler.gain * signs / 2)
        points = _folded(scaler, train.x, self.width)
        events = points[train.y > 0] if np.count_nonzero(train.y) > 1 else points
        scale = np.float32(np.sqrt(self.gamma / max(2 * float(events.var(axis=0).sum()), 1e-6)))
        centres = (points * scale).astype(np.float16)
        points = centres.astype(np.float32)
        kernel = _kernel(points, points, np.square(points).sum(axis=1))
        kernel.flat[:: len(kernel) + 1] += self.penalty / train.sample_weight
        duals = solve_in_place(kernel, train.y[:, None] == np.arange(1, train.classes))
        return vars(scaler) | {"scale": np.array(scale), "centres": centres, "duals": duals}


class _Machine:
    def __init__(self, state: State) -> None:
        self._scaler, self._scale = Scaler(state["mean"], state["gain"]), state["scale"]
        self._centres, self._duals = state["centres"].astype(np.float32), state["duals"]
        self._squares = np.square(self._centres).sum(axis=1)

    def __call__(self, x: FeatureBatch) -> np.ndarray:
        points = _folded(self._scaler, x, self._centres.shape[1]) * self._scale
        return _kernel(points, self._centres, self._squares) @ self._duals


def _folded(scaler: Scaler, x: FeatureBatch, width: int) -> np.ndarray:
    """Standardise within bounds, and sum every `width`-th column."""
    points = np.zeros((len(x), min(width, x.width)), np.float32)
    for clips in blocks(x, 2**21):
        vectors = np.tanh(scaler(x.take(clips).matrix()))
        for start in range(0, x.width, width):
            part = vectors[:, start : start + width]
            points[clips, : part.shape[1]] += part
    return points


def _kernel(points: np.ndarray, centres: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """`squares` are the centres' squared lengths."""
    kernel = points @ centres.T
    kernel *= 2
    kernel -= squares
    kernel -= np.square(points).sum(axis=1, keepdims=True)
    return np.exp(kernel, out=kernel)


def _scores(outputs: np.ndarray, midpoint: float) -> Scores:
    """Two classes in one clip share its output, so their sum says whether it holds any."""
    outputs = _SLOPE * outputs.astype(np.float64)
    either = softmax(np.column_stack([np.full(len(outputs), _SLOPE * midpoint), outputs.sum(1)]))
    return np.hstack([either[:, :1], either[:, 1:] * softmax(outputs)])
