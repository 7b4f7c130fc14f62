"""The one contract between a learner and everything that tunes, scores or saves it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol, runtime_checkable

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.runtime import Part

# (clips, classes) probabilities, or (clips, 1) ratings in the label's own unit.
Scores = np.ndarray
# Plain numeric arrays: exactly what a saved model holds.
State = dict[str, np.ndarray]
# What held-out speakers decide, as (setting, value) pairs: (("C", 0.01),) or (("epoch", 15),).
Params = tuple[tuple[str, int | float | str], ...]


@dataclass(frozen=True, eq=False)
class Examples:
    """Training clips. A class may have no clip here; it still has its column of scores."""

    x: FeatureBatch
    y: np.ndarray  # Class numbers (int64), or ratings (float64).
    speakers: np.ndarray  # Speaker numbers.
    classes: int  # 0 for ratings.

    def __len__(self) -> int:
        return len(self.y)

    def take(self, clips: np.ndarray) -> "Examples":
        return Examples(self.x.take(clips), self.y[clips], self.speakers[clips], self.classes)


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit. Fits share a process, so all chance comes from `seed`."""

    seed: int = 0
    device: str = "cpu"
    unlabelled: FeatureBatch | None = None  # The learner's input for `--unlabelled` audio.
    progress: Part = field(default_factory=Part)
    losses: list[float] = field(default_factory=list)  # A network adds each epoch's training loss.
    notes: list[str] = field(default_factory=list)  # Sentences for the report.


class Learner(Protocol):
    """A frozen dataclass of settings, each a number, a text, a truth value or a tuple of these."""

    # Which speakers choose its settings: three folds in turn, or one fifth (for costly fits).
    held_out: ClassVar[Literal["folds", "fifth"]]
    # Whether it can learn ratings as well as classes.
    supports_regression: ClassVar[bool]

    def sweep(
        self, train: Examples, x_val: FeatureBatch, context: Context
    ) -> Mapping[Params, Scores]:
        """Score held-out clips under every choice. Of equally good ones, the first is taken."""
        ...

    def fit(self, train: Examples, choice: Params, context: Context) -> State: ...

    def predict(self, state: State, x: FeatureBatch) -> Scores:
        """Score each clip on its own, on the CPU. Safe to call from several threads."""
        ...


@runtime_checkable
class Attends(Protocol):
    def attention(self, state: State, x: FeatureBatch) -> list[np.ndarray]:
        """Return each clip's pooling weights: one per frame, summing to 1."""
        ...


@runtime_checkable
class LearnsFilters(Protocol):
    def filters(self, state: State) -> np.ndarray:
        """Return the first layer's kernels over the waveform, of shape (filters, taps)."""
        ...
