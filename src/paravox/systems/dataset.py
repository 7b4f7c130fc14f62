"""A corpus as arrays: all that fitting needs to know about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from paravox.audio.augmentation import Copy
from paravox.corpus.task import Task
from paravox.features import FeatureBatch, FeatureSpec
from paravox.learners.base import Examples, balanced_weights
from paravox.systems.ensemble import FeatureBatches

NOBODY = -1
WITHHELD = -2  # The group of test clips that `train` leaves out.


@dataclass(frozen=True, eq=False)
class OtherCorpus:
    """Clips to pre-train on, with classes of their own."""

    inputs: FeatureBatches
    y: np.ndarray
    repeats: np.ndarray  # The group whose audio or speaker each clip repeats, or NOBODY.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each array has an entry per clip, held-out and unlabelled ones included."""

    task: Task
    inputs: FeatureBatches
    truth: np.ndarray  # NaN where there is no label.
    speakers: np.ndarray
    groups: np.ndarray  # Clips of one group are never on both sides of a split.
    digests: np.ndarray  # Of the audio.
    seconds: np.ndarray
    corpora: np.ndarray  # Their names.
    # Extra audio for pre-training, and for each clip of it the group that it repeats, or NOBODY.
    unlabelled: FeatureBatches = field(default_factory=dict)
    repeats: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    other: OtherCorpus | None = None
    # The inputs of the clips' copies. They are reached only through their clips' rows.
    copies: Mapping[Copy, FeatureBatches] = field(default_factory=dict)

    def y(self, rows: np.ndarray) -> np.ndarray:
        return self.task.targets(self.truth[rows])

    def weights(self, rows: np.ndarray) -> np.ndarray | None:
        """Return weights of mean 1 under which all corpora count the same, or None for one."""
        _, corpus = np.unique(self.corpora[rows], return_inverse=True)
        return balanced_weights(corpus) if corpus.any() else None

    def in_order(self, rows: np.ndarray) -> np.ndarray:
        """Sort clips by what they are, so that the order of a table's rows changes nothing."""
        return rows[np.lexsort((self.truth[rows], self.digests[rows], self.speakers[rows]))]

    def x(self, features: FeatureSpec, rows: np.ndarray, copies: Sequence[Copy]) -> FeatureBatch:
        """Return an input of some clips, and then of each of their copies in the same order."""
        changed = (self.copies[copy][features].take(rows) for copy in copies)
        return self.inputs[features].take(rows).followed_by(*changed)

    def examples(
        self, features: FeatureSpec, rows: np.ndarray, copies: Sequence[Copy] = ()
    ) -> Examples:
        """However many a clip's copies are, together they weigh at most twice as much as it."""
        weights = self.weights(rows)
        if copies:
            shares = np.r_[1, np.full(len(copies), min(1, 2 / len(copies)))]
            own = np.ones(len(rows)) if weights is None else weights
            weights = np.outer(shares / shares.mean(), own).ravel()
        x, rows = self.x(features, rows, copies), np.tile(rows, 1 + len(copies))
        speakers = np.unique(self.speakers[rows], return_inverse=True)[1]
        return Examples(x, self.y(rows), speakers, len(self.task.classes), weights)

    def inputs_of(self, rows: np.ndarray) -> dict[FeatureSpec, FeatureBatch]:
        return {features: inputs.take(rows) for features, inputs in self.inputs.items()}

    def unlabelled_beside(self, features: FeatureSpec, rows: np.ndarray) -> FeatureBatch | None:
        """Return the extra audio, less whatever repeats a clip outside these training clips."""
        allowed = self._allowed(self.repeats, rows)
        if features not in self.unlabelled or not len(allowed):
            return None
        return self.unlabelled[features].take(allowed)

    def other_beside(self, features: FeatureSpec, rows: np.ndarray) -> Examples | None:
        """Return the other corpus likewise, if it then still has classes to tell apart."""
        if not self.other or features not in self.other.inputs:
            return None
        allowed = self._allowed(self.other.repeats, rows)
        classes, y = np.unique(self.other.y[allowed], return_inverse=True)
        x = self.other.inputs[features].take(allowed)
        return Examples(x, y, np.zeros_like(y), len(classes)) if len(classes) > 1 else None

    def _allowed(self, repeats: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(repeats, np.r_[NOBODY, self.groups[rows]]))


@dataclass(frozen=True, eq=False)
class TrainSplit:
    """The clips of one fit. Settings are chosen on `devel`, or else on held-out speakers."""

    rows: np.ndarray
    devel: np.ndarray | None = None  # Some of `rows`.
