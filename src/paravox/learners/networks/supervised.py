"""A network as a learner: from labelled clips to epochs, states and scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples, Params, Scores, State
from paravox.learners.class_weights import balanced_weights
from paravox.learners.networks import training
from paravox.learners.networks.batches import Clips
from paravox.learners.networks.network import Network, create, one_thread, restore, state_of
from paravox.learners.networks.targets import Target, saved_target, target_of

if TYPE_CHECKING:
    from paravox.learners.networks.learners import NetworkLearner

# A batch's CCC says little about fewer clips, and nothing about one.
FEWEST_RATINGS = 8


class Fit:
    """One network in training."""

    def __init__(self, learner: NetworkLearner, train: Examples, context: Context) -> None:
        self.target = target_of(train)
        self.network = create(
            lambda: learner.network(train.x.width, self.target.outputs), train.x, context
        )
        self.context = self.network.pretrain(train.x, context)

        stretches, clip = self.network.examples(train.x)
        self.clips = Clips.on(context.device, stretches)
        self.y = train.y[clip]
        self.drawn = np.arange(len(clip))
        self.weights = np.ones(len(clip))
        self.settings = learner
        if not train.classes:
            self.settings = replace(learner, batch=max(learner.batch, FEWEST_RATINGS))
        elif learner.upsample:
            self.drawn = np.repeat(self.drawn, learner.repeats(train.y)[clip])
            self.weights[self.drawn] = balanced_weights(self.y[self.drawn])

    def epochs(self, until: int | None = None) -> Iterator[int]:
        return training.train(
            self.network, self._loss_terms, self.drawn, self.settings, self.context, until
        )

    def finished(self) -> Network:
        """Return the network as it would be saved after this epoch."""
        with torch.no_grad():
            self.network.finish(self.clips, self.y)
        return self.network

    def _loss_terms(self, batch: np.ndarray) -> Iterator[Tensor]:
        clips = self.clips.take(batch)
        return self.target.loss_terms(self.network, clips, self.y[batch], self.weights[batch])


@one_thread()
def sweep(
    learner: NetworkLearner, train: Examples, x_val: FeatureBatch, context: Context
) -> dict[Params, Scores]:
    run = Fit(learner, train, context)
    stretches, clip = run.network.examples(x_val)
    held = Clips.on(context.device, stretches)
    return {
        (("epoch", epoch),): _scores(run.finished(), run.target, held, clip)
        for epoch in run.epochs()
    }


@one_thread()
def fit(learner: NetworkLearner, train: Examples, epochs: int, context: Context) -> State:
    run = Fit(learner, train, context)
    for _ in run.epochs(epochs):
        pass
    return state_of(run.finished()) | run.target.state()


@one_thread()
def predict(learner: NetworkLearner, state: State, x: FeatureBatch) -> Scores:
    network = trained(learner, state, x.width)
    stretches, clip = network.examples(x)
    return _scores(network, saved_target(state), Clips.on("cpu", stretches), clip)


@one_thread()
def summaries(
    learner: NetworkLearner,
    state: State,
    x: FeatureBatch,
    summarise: Callable[[Scores], np.ndarray],
) -> np.ndarray:
    """Return a row for each clip: the summary of the scores of all its stretches."""
    network, target = trained(learner, state, x.width), saved_target(state)
    each = (network.examples(x.take(slice(clip, clip + 1)))[0] for clip in range(len(x)))
    return np.array([summarise(_scored(network, target, Clips.on("cpu", one))[0]) for one in each])


def trained(learner: NetworkLearner, state: State, width: int) -> Network:
    target = saved_target(state)
    weights = {name: values for name, values in state.items() if name not in target.state()}
    return restore(lambda: learner.network(width, target.outputs), weights)


def _scores(network: Network, target: Target, stretches: Clips, clip: np.ndarray) -> Scores:
    """Return each clip's weighted mean over the scores of its stretches."""
    firsts = np.flatnonzero(np.diff(clip, prepend=-1))
    groups = np.split(np.arange(len(clip)), firsts[1:] if network.scores_alone else [])
    scored = [_scored(network, target, stretches.take(group)) for group in groups]
    scores, shares = map(np.concatenate, zip(*scored, strict=True))
    return np.add.reduceat(shares * scores, firsts) / np.add.reduceat(shares, firsts)


@torch.no_grad()
def _scored(network: Network, target: Target, stretches: Clips) -> tuple[Scores, np.ndarray]:
    """Return each stretch's scores, and its share in its clip's."""
    scores, shares = np.empty((len(stretches), target.outputs)), np.empty((len(stretches), 1))
    for piece in network.pieces(stretches):
        read = stretches.take(piece)
        found = target.scores(network, network(read).double())
        scores[piece] = found.numpy(force=True)
        shares[piece, 0] = network.shares(found, read).numpy(force=True)
    return scores, shares
