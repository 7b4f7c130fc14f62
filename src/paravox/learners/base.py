"""The one contract between a learner and everything that tunes, scores or saves it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np

from paravox.corpus.splits import stratified_folds
from paravox.features.batch import FeatureBatch
from paravox.runtime import Part

# (clips, classes) probabilities, or (clips, 1) ratings in the label's own unit.
Scores = np.ndarray
# Plain numeric arrays: exactly what a saved model holds.
State = dict[str, np.ndarray]
# What held-out speakers decide, as (setting, value) pairs: (("C", 0.01),) or (("epoch", 15),).
Params = tuple[tuple[str, int | float | str], ...]
# Scores each clip on its own, on the CPU. Several threads may call it at once.
Predictor = Callable[[FeatureBatch], Scores]


class Bounds(NamedTuple):
    """Annotates a setting's number. Without one, any number above 0 will do."""

    sign: Literal["above 0", "of 0 or more", "below 0"] = "above 0"
    most: float = math.inf


@dataclass(frozen=True, eq=False)
class Examples:
    """Training clips. A class may have no clip here; it still has its column of scores."""

    x: FeatureBatch
    y: np.ndarray  # Class numbers (int64), or ratings (float64).
    speakers: np.ndarray  # Speaker numbers.
    classes: int  # 0 for ratings.
    weights: np.ndarray | None = None  # How much each clip counts, with mean 1. None: all the same.

    def __len__(self) -> int:
        return len(self.y)

    def take(self, clips: np.ndarray) -> "Examples":
        x, weights = self.x.take(clips), None if self.weights is None else self.weights[clips]
        return Examples(x, self.y[clips], self.speakers[clips], self.classes, weights)

    @property
    def sample_weight(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def present(self) -> np.ndarray:
        """For each class, 1 if it has a clip here and else 0."""
        return np.isin(np.arange(self.classes), self.y).astype(np.int64)

    def folds(self, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield training and held-out clips, stratified, and by speaker if there are several."""
        groups = self.speakers if np.ptp(self.speakers) else np.arange(len(self))
        folds = stratified_folds(groups, self.y, self.classes, count=count, seed=seed)
        for fold in np.unique(folds):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


@dataclass
class Context:
    """The circumstances of one fit, and its log. Fits share a process, so they draw from `seed`."""

    seed: int = 0
    device: str = "cpu"
    unlabelled: FeatureBatch | None = None  # The learner's input for `--unlabelled` audio.
    other_corpus: Examples | None = None  # The clips of `--pretrain-on`, in their own classes.
    refit_size: int = 0  # For a sweep: the clips of the fit that it chooses settings for.
    progress: Part = field(default_factory=Part)
    losses: list[float] = field(default_factory=list)  # A network adds each epoch's training loss.
    notes: list[str] = field(default_factory=list)  # Sentences for the report.

    def stage(self, share: float, *, own_losses: bool = False) -> "Context":
        """Return the context of a stage that takes this share of the time."""
        losses = [] if own_losses else self.losses
        return replace(self, progress=self.progress.part(share), losses=losses)


class Learner(ABC):
    """A frozen dataclass of settings, each a number, a text, a truth value or a tuple of these.

    It fills in undefined (NaN) features from its training clips.
    """

    # Which speakers choose its settings: three folds in turn, or one fifth (for costly fits).
    held_out: ClassVar[Literal["folds", "fifth"]] = "folds"
    supports_regression: ClassVar[bool] = True
    supports_traces: ClassVar[bool] = False  # Whether it can be given `Steps` to rate.
    transfers: ClassVar[bool] = False  # Whether it learns from `Context.other_corpus`.
    needs: ClassVar[tuple[str, ...]] = ()  # Modules beyond the base install.

    @abstractmethod
    def sweep(
        self, train: Examples, x_val: FeatureBatch, context: Context
    ) -> Mapping[Params, Scores]:
        """Score held-out clips under all its `Params`. The first of equally good ones is taken."""

    @abstractmethod
    def fit(self, train: Examples, params: Params, context: Context) -> State: ...

    @abstractmethod
    def load(self, state: State) -> Predictor: ...

    @property
    def equal_priors(self) -> bool:
        """Whether every class weighs the same in training, whatever its size."""
        return True

    @property
    def cached(self) -> bool:
        """Whether its fits may be kept. No key could tell that a user's code has changed."""
        return type(self).__module__.startswith("paravox.")

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """What the results should record of it beyond the settings that `--set` can change."""
        return {}

    @property
    def pretrains(self) -> bool:
        """Whether it learns from `Context.unlabelled`."""
        return False

    @property
    def longest_s(self) -> float | None:
        """How much it hears of a clip, if not all."""
        return None

    def passes(self, params: Params) -> int:
        """Return how often a fit goes through its clips. A sweep has no `params`."""
        return 1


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


def softmax(log_odds: np.ndarray) -> Scores:
    """Return probabilities along the last axis. SciPy has this too, but takes long to import."""
    odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def with_absent_classes(probabilities: np.ndarray, present: np.ndarray) -> Scores:
    """Add a column of zeros for each class that had no training clip.

    >>> with_absent_classes(np.array([[0.2, 0.8]]), present=np.array([1, 0, 1]))
    array([[0.2, 0. , 0.8]])
    """
    scores = np.zeros((*probabilities.shape[:-1], len(present)))
    scores[..., present > 0] = probabilities
    return scores


def linear_predictor(
    grid_scores: Callable[[State, FeatureBatch], np.ndarray], state: State
) -> Predictor:
    """Load a linear fit whose grid has one point. Its `normals` go to float64 only once."""
    widened = state | {"normals": state["normals"].astype(np.float64)}
    return lambda x: grid_scores(widened, x)[0]


def upsampling_factors(y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return how often each clip counts: the largest class's size over its own class's, rounded.

    >>> upsampling_factors(np.array([0, 0, 0, 0, 0, 1, 1]))
    array([1, 1, 1, 1, 1, 3, 3])
    """
    sizes = np.bincount(y, weights)
    return np.floor(sizes.max() / sizes[y] + 0.5).astype(np.int64)


def balanced_weights(y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return clip weights of mean 1 under which all classes present weigh the same.

    Within a class they keep the proportions of `weights`.
    """
    sizes = np.bincount(y, weights)
    return len(y) / (np.count_nonzero(sizes) * sizes[y]) * (1 if weights is None else weights)
