"""Fitted systems: what a fold scores with, and what a saved model holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paravox.features import FeatureBatch, FeatureSpec
from paravox.learners.base import Params, Predictor, Scores, State
from paravox.metrics.decisions import OperatingPoint
from paravox.runtime import one_blas_thread
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.system import System
from paravox.systems.tuning import temper

FeatureBatches = Mapping[FeatureSpec, FeatureBatch]


@dataclass(frozen=True, eq=False)
class Member:
    system: System
    state: State
    params: Params
    temperature: float  # 1 for ratings.
    rating_range: tuple[float, float] | None = None  # That of training, which its ratings keep to.

    def scores(self, inputs: FeatureBatches) -> Scores:
        with one_blas_thread():
            raw = self._predictor(inputs[self.system.features])
        if self.rating_range:
            return np.clip(raw, *self.rating_range)
        return temper(raw, self.temperature)

    @cached_property
    def _predictor(self) -> Predictor:
        return self.system.learner.load(self.state)

    def __getstate__(self) -> dict[str, object]:
        # Another machine loads its own.
        return {name: value for name, value in vars(self).items() if name != "_predictor"}


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: tuple[Member, ...]
    weights: Mapping[str, float] = field(default_factory=dict)  # Of the fused members, if any.
    fusion: Fusion = field(default_factory=Fusion)
    temperature: float = 1.0  # Of the fusion.
    # With --false-alarms: how each member, and the fusion, decides.
    operating_points: Mapping[str, OperatingPoint] = field(default_factory=dict)

    @property
    def output(self) -> str:
        """The name that `answer` has among the `scores`."""
        return FUSION if self.weights else self.members[-1].system.name

    @property
    def operating_point(self) -> OperatingPoint | None:
        return self.operating_points.get(self.output)

    @property
    def votes(self) -> bool:
        """Whether its answer is a count of votes, and so no probability."""
        return bool(self.weights) and self.fusion.rule == "vote"

    def scores(self, inputs: FeatureBatches) -> dict[str, Scores]:
        """Return every member's scores and, last, their fusion if there is one."""
        scores = {member.system.name: member.scores(inputs) for member in self.members}
        if self.weights:
            scores[FUSION] = self.fuse(scores)
        return scores

    def answer(self, inputs: FeatureBatches) -> Scores:
        """Return the fusion's scores or, without one, the only member's."""
        return self.scores(inputs)[self.output]

    def fuse(self, scores: Mapping[str, Scores]) -> Scores:
        fused = self.fusion.fuse(scores, self.weights)
        return fused if self.temperature == 1 else temper(fused, self.temperature)

    def without(self, *names: str) -> "Ensemble":
        return replace(self, members=tuple(m for m in self.members if m.system.name not in names))

    def subset(self, output: str) -> "Ensemble":
        """Return just what it takes to compute one system's scores, or the fusion's."""
        weights = self.weights if output == FUSION else {}
        members = tuple(m for m in self.members if m.system.name in (weights or [output]))
        return replace(self, members=members, weights=weights)
