"""Learners in which networks describe each clip by one vector, and an SVM decides."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from paravox.corpus.splits import stratified_folds
from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples, Params, Scores, State
from paravox.learners.networks.learners import FrameClassifier
from paravox.learners.networks.settings import NetworkSettings
from paravox.learners.svm import C_GRID, Svm

THRESHOLDS = np.arange(1, 51) / 50


@dataclass(frozen=True, kw_only=True)
class DescribingSvm(NetworkSettings):
    """Held-out speakers choose C. The networks train for all their epochs."""

    held_out: ClassVar[Literal["folds", "fifth"]] = "fifth"

    C: tuple[float, ...] = C_GRID

    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        """Return the trained networks, and the vectors of the training clips."""
        raise NotImplementedError

    def describe(self, state: State, x: FeatureBatch) -> np.ndarray:
        raise NotImplementedError

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        state, described = self._first_stage(train, context)
        held = FeatureBatch.of(self.describe(state, x_val))
        return Svm(C=self.C).sweep(described, held, _stage(context, 0.02))

    def fit(self, train: Examples, choice: Params, context: Context) -> State:
        state, described = self._first_stage(train, context)
        svm = Svm(C=self.C).fit(described, choice, _stage(context, 0.02))
        return _named("network", state) | _named("svm", svm)

    def predict(self, state: State, x: FeatureBatch) -> Scores:
        described = FeatureBatch.of(self.describe(_under("network", state), x))
        return Svm(C=self.C).predict(_under("svm", state), described)

    def _first_stage(self, train: Examples, context: Context) -> tuple[State, Examples]:
        state, vectors = self.learn(train, _stage(context, 0.98))
        return state, replace(train, x=FeatureBatch.of(vectors))


@dataclass(frozen=True, kw_only=True)
class AuDeep(DescribingSvm):
    """The ComParE 2018 baseline on the codes of autoencoders. It reads the waveform."""

    supports_regression: ClassVar[bool] = True
    pretrains: ClassVar[bool] = True

    epochs: int = 64
    batch: int = 256
    learning_rate: float = 1e-3
    cells: int = 256
    dropout: float = 0.2
    max_seconds: float = 5.0  # The middle of a longer clip is kept.
    window_seconds: float = 0.08  # The hop is half of it.
    # Relative to the clip's maximum. Each floor has its autoencoder, and the codes are joined.
    floors_db: tuple[float, ...] = (-30.0, -45.0, -60.0, -75.0)

    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        from paravox.learners.networks import autoencoder

        audio = [x for x in (train.x, context.unlabelled) if x]
        state: State = {}
        curves = []
        for number, floor_db in enumerate(self.floors_db):
            stage = replace(_stage(context, 1 / len(self.floors_db)), losses=[])
            state |= _named(str(number), autoencoder.fit(self, audio, floor_db, stage))
            curves.append(stage.losses)
        context.losses.extend(np.sqrt(curves).mean(axis=0).tolist())
        return state, self.describe(state, train.x)

    def describe(self, state: State, x: FeatureBatch) -> np.ndarray:
        from paravox.learners.networks import autoencoder

        return np.hstack(
            [
                autoencoder.encode(self, _under(str(number), state), x, floor_db)
                for number, floor_db in enumerate(self.floors_db)
            ]
        )


@dataclass(frozen=True, kw_only=True)
class PosteriorSvm(DescribingSvm):
    """Gosztolya et al. (2017): the share of a clip's frames whose posterior reaches each threshold.

    A network is surer of the frames that it was trained on. So the SVM learns from the posteriors
    of networks that did not see the clip's speaker.
    """

    supports_regression: ClassVar[bool] = False

    epochs: int = 10
    batch: int = 256
    learning_rate: float = 1e-3
    neighbours: int = 7  # Frames on each side.
    dense: int = 256

    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        groups = train.speakers if np.ptp(train.speakers) else np.arange(len(train))
        folds = stratified_folds(groups, train.y, train.classes, count=3, seed=context.seed)
        vectors = np.empty((len(train), train.classes * len(THRESHOLDS)))
        for fold in np.unique(folds):
            held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            stage = replace(_stage(context, 2 / 9), losses=[])
            state = self._classifier.fit(train.take(rest), (), stage)
            vectors[held] = self.describe(state, train.x.take(held))
        return self._classifier.fit(train, (), _stage(context, 1 / 3)), vectors

    def describe(self, state: State, x: FeatureBatch) -> np.ndarray:
        from paravox.learners.networks import supervised

        return supervised.summaries(self._classifier, state, x, shares_reaching)

    @property
    def _classifier(self) -> FrameClassifier:
        return FrameClassifier(
            epochs=self.epochs,
            batch=self.batch,
            learning_rate=self.learning_rate,
            neighbours=self.neighbours,
            dense=self.dense,
        )


def shares_reaching(posteriors: np.ndarray) -> np.ndarray:
    """Return, class by class, the share of (frames, classes) at or above each threshold.

    >>> shares_reaching(np.array([[0.03, 0.97], [0.5, 0.5]]))[:3]
    array([1. , 0.5, 0.5])
    """
    return (posteriors[..., None] >= THRESHOLDS).mean(axis=0).ravel()


def _stage(context: Context, share: float) -> Context:
    return replace(context, progress=context.progress.part(share))


def _named(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": values for name, values in state.items()}


def _under(prefix: str, state: State) -> State:
    start = f"{prefix}."
    return {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
