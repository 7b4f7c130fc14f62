"""Learners in which networks describe each clip by one vector, and an SVM decides."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Bounds, Context, Examples, Params, Predictor, Scores, State
from paravox.learners.networks.config import (
    AutoencoderSettings,
    FrameClassifier,
    NetworkSettings,
    Units,
)
from paravox.learners.svm import C_GRID, Svm
from paravox.runtime import spread

THRESHOLDS = np.arange(1, 51) / 50

Describer = Callable[[FeatureBatch], np.ndarray]  # Gives a vector for each clip.


@dataclass(frozen=True, kw_only=True)
class DescribingSvm(NetworkSettings):
    """Held-out speakers choose C. The networks train for all their epochs."""

    C: tuple[float, ...] = C_GRID
    recentre: bool = False  # As for the SVM.

    @abstractmethod
    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        """Return the trained networks, and the vectors of the training clips."""

    @abstractmethod
    def describer(self, state: State) -> Describer: ...

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        state, described = self._first_stage(train, context)
        held = FeatureBatch.of(self.describer(state)(x_val))
        return Svm(self.C, recentre=self.recentre).sweep(described, held, context.stage(0.02))

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        state, described = self._first_stage(train, context)
        svm = Svm(recentre=self.recentre).fit(described, params, context.stage(0.02))
        return _named("network", state) | _named("svm", svm)

    def load(self, state: State) -> Predictor:
        describe, svm = self.describer(_under("network", state)), Svm().load(_under("svm", state))
        return lambda x: svm(FeatureBatch.of(describe(x)))

    def _first_stage(self, train: Examples, context: Context) -> tuple[State, Examples]:
        state, vectors = self.learn(train, context.stage(0.98))
        return state, replace(train, x=FeatureBatch.of(vectors))


@dataclass(frozen=True, kw_only=True)
class AuDeep(AutoencoderSettings, DescribingSvm):
    """The ComParE 2018 baseline on the codes of autoencoders. It reads the waveform."""

    # Relative to the clip's maximum. Each floor has its autoencoder, and the codes are joined.
    floors_db: tuple[Annotated[float, Bounds("below 0")], ...] = (-30.0, -45.0, -60.0, -75.0)

    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        from paravox.learners.networks import audeep

        audio = [x for x in (train.x, context.unlabelled) if x]
        stages = [context.stage(1 / len(self.floors_db), own_losses=True) for _ in self.floors_db]
        floors = zip(self.floors_db, stages, strict=True)
        state: State = {}
        for number, encoder in enumerate(spread(lambda one: audeep.fit(self, audio, *one), floors)):
            state |= _named(str(number), encoder)
        context.losses.extend(np.sqrt([stage.losses for stage in stages]).mean(axis=0).tolist())
        return state, self.describer(state)(train.x)

    def describer(self, state: State) -> Describer:
        from paravox.learners.networks import audeep

        encoders = [
            audeep.load(self, _under(str(number), state), floor_db)
            for number, floor_db in enumerate(self.floors_db)
        ]
        return lambda x: np.hstack([encode(x) for encode in encoders])


@dataclass(frozen=True, kw_only=True)
class PosteriorSvm(DescribingSvm):
    """Gosztolya et al. (2017): the share of a clip's frames whose posterior reaches each threshold.

    A network is surer of the frames that it was trained on. So the SVM learns from the posteriors
    of networks that did not see the clip's speaker.
    """

    supports_regression = False

    epochs: int = 10
    batch: int = 256
    learning_rate: float = 1e-3
    neighbours: Annotated[int, Bounds(most=100)] = 7  # Frames on each side.
    dense: Units = 256

    def learn(self, train: Examples, context: Context) -> tuple[State, np.ndarray]:
        vectors = np.empty((len(train), train.classes * len(THRESHOLDS)))
        folds = list(train.folds(3, context.seed))
        stages = [(train, context.stage(1 / 3))]
        stages += [(train.take(rest), context.stage(2 / 9, own_losses=True)) for rest, _ in folds]
        whole, *states = spread(lambda one: self._classifier.fit(one[0], (), one[1]), stages)
        for state, (_, held) in zip(states, folds, strict=True):
            vectors[held] = self.describer(state)(train.x.take(held))
        return whole, vectors

    def describer(self, state: State) -> Describer:
        from paravox.learners.networks.supervised import Trained

        return partial(Trained(self._classifier, state).summaries, summarise=shares_reaching)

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


def _named(prefix: str, state: State) -> State:
    return {f"{prefix}.{name}": values for name, values in state.items()}


def _under(prefix: str, state: State) -> State:
    start = f"{prefix}."
    return {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
