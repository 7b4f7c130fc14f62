"""A network as a learner: from labelled clips to epochs, states and scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from paravox.features.inputs import Inputs
from paravox.models.balance import balanced_weights
from paravox.models.contract import Choice, Context, Examples, Scores, State
from paravox.models.networks import training
from paravox.models.networks.batches import Clips
from paravox.models.networks.network import Network, create, one_thread, restore, state_of
from paravox.models.networks.targets import Classes, Ratings, saved_target, target_of

if TYPE_CHECKING:
    from paravox.models.networks.learners import NetworkLearner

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
        self.recipe = learner
        if not train.classes:
            self.recipe = replace(learner, batch=max(learner.batch, FEWEST_RATINGS))
        elif learner.upsample:
            self.drawn = np.repeat(self.drawn, learner.repeats(train.y)[clip])
            self.weights[self.drawn] = balanced_weights(self.y[self.drawn])

    def epochs(self, until: int | None = None) -> Iterator[int]:
        return training.train(
            self.network, self._loss_terms, self.drawn, self.recipe, self.context, until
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
    learner: NetworkLearner, train: Examples, held_x: Inputs, context: Context
) -> dict[Choice, Scores]:
    run = Fit(learner, train, context)
    stretches, clip = run.network.examples(held_x)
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
def predict(learner: NetworkLearner, state: State, x: Inputs) -> Scores:
    network = trained(learner, state, x.width)
    stretches, clip = network.examples(x)
    return _scores(network, saved_target(state), Clips.on("cpu", stretches), clip)


def trained(learner: NetworkLearner, state: State, width: int) -> Network:
    target = saved_target(state)
    weights = {name: values for name, values in state.items() if name not in target.state()}
    return restore(lambda: learner.network(width, target.outputs), weights)


@torch.no_grad()
def _scores(
    network: Network, target: Classes | Ratings, stretches: Clips, clip: np.ndarray
) -> Scores:
    """Return each clip's weighted mean over the scores of its stretches."""
    count = clip.max(initial=-1) + 1
    sums, totals = np.zeros((count, target.outputs)), np.zeros((count, 1))
    for piece in network.pieces(stretches):
        read = stretches.take(piece)
        scores = target.scores(network, network(read).double())
        shares = network.shares(scores, read)[:, None]
        np.add.at(sums, clip[piece], (shares * scores).numpy(force=True))
        np.add.at(totals, clip[piece], shares.numpy(force=True))
    return sums / totals
