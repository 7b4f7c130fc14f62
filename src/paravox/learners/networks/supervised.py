"""A network as a learner: from labelled clips to losses, epochs, states and scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from paravox.errors import InputError
from paravox.features.batch import STEP, FeatureBatch, Steps
from paravox.learners.base import Context, Examples, Params, Scores, State, balanced_weights
from paravox.learners.networks.base import (
    Network,
    batches,
    create,
    restore,
    state_of,
    train_epochs,
    until_stale,
)
from paravox.learners.networks.batches import Clips, tensor_on
from paravox.learners.networks.config import NetworkLearner
from paravox.learners.networks.threads import one_thread, side_by_side

# A batch's CCC says little about fewer clips, and nothing about one.
FEWEST_RATINGS = 8
MEASURED = 4  # The batches that give the batch norms their moments for prediction.


@dataclass(frozen=True)
class Classes:
    present: np.ndarray  # For each class, whether training saw it. If not, its score is 0.

    @property
    def outputs(self) -> int:
        return len(self.present)

    def loss_terms(
        self, network: Network, clips: Clips, y: np.ndarray, weights: np.ndarray
    ) -> Iterator[Tensor]:
        for piece in network.pieces(clips):
            outputs = network(clips.take(piece))
            losses = network.class_losses(outputs, tensor_on(clips.device, y[piece]))
            yield losses @ tensor_on(clips.device, weights[piece], losses.dtype) / len(clips)

    def scores(self, network: Network, outputs: Tensor) -> Tensor:
        absent = tensor_on(outputs.device, self.present == 0)
        return network.logits(outputs).masked_fill(absent, -torch.inf).softmax(dim=1)

    def state(self) -> State:
        return {"target.present": self.present.astype(np.uint8)}


@dataclass(frozen=True)
class Ratings:
    """The network learns standardised ratings. That leaves the CCC as it is, in any unit."""

    mean: float
    deviation: float
    outputs = 1

    def loss_terms(
        self, network: Network, clips: Clips, y: np.ndarray, weights: np.ndarray
    ) -> Iterator[Tensor]:
        """For a trace, `y` and `weights` have a column for each step."""
        estimates, cells = [], []
        for piece in network.pieces(clips):
            outputs, clip, step = network.steps(clips.take(piece))
            estimates.append(outputs[:, 0])
            cells.append((piece[clip], step))
        estimate, read = torch.cat(estimates), tuple(np.hstack(cells))[: y.ndim]
        truth = (y[read] - self.mean) / (self.deviation or 1)
        yield 1 - concordance(estimate, *map(estimate.new_tensor, (truth, weights[read])))

    def scores(self, network: Network, outputs: Tensor) -> Tensor:
        return self.mean + self.deviation * outputs

    def state(self) -> State:
        return {"target.moments": np.array([self.mean, self.deviation])}


Target = Classes | Ratings


def concordance(x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
    """Return Lin's CCC, from weighted population moments."""
    shares = weights / weights.sum()
    x_mean, y_mean = shares @ x, shares @ y
    covariance = shares @ ((x - x_mean) * (y - y_mean))
    spread = shares @ ((x - x_mean) ** 2 + (y - y_mean) ** 2) + (x_mean - y_mean) ** 2
    return 2 * covariance / (spread + 1e-8)


def target_of(train: Examples) -> Target:
    if train.classes:
        return Classes(np.bincount(train.y, minlength=train.classes) > 0)
    return Ratings(float(train.y.mean()), float(train.y.std()))


def saved_target(state: State) -> Target:
    if (present := state.get("target.present")) is not None and present.ndim == 1:
        return Classes(present)
    if (moments := state.get("target.moments")) is not None and moments.shape == (2,):
        return Ratings(*moments.tolist())
    raise InputError("The saved network does not say what it predicts. Train the model again.")


class Training:
    """One network in training."""

    def __init__(self, learner: NetworkLearner, train: Examples, context: Context) -> None:
        self.target = target_of(train)
        self.network = create(
            lambda: learner.network(train.x.width, self.target.outputs), train.x, context
        )
        self.context = self.network.pretrain(train.x, context)

        if isinstance(train.x, Steps):
            stretches, clip, step = self.network.trace_examples(train.x)
            # A step without a rating keeps the weight 0.
            self.y, self.weights = _by_step(stretches.lengths), _by_step(stretches.lengths)
            self.y[clip, step], self.weights[clip, step] = train.y, train.sample_weight
        else:
            stretches, clip = self.network.examples(train.x)
            self.y, self.weights = train.y[clip], train.sample_weight[clip]
        self.clips = Clips.on(context.device, stretches)
        # The stretches that tell when to stop, and are not learnt from.
        count = len(stretches)
        watched = count // 100 if learner.stops_after else 0
        self.watched = np.random.default_rng(context.seed).choice(count, watched, replace=False)
        self.drawn = np.delete(np.arange(count), self.watched)
        self.settings = learner
        if not train.classes:
            self.settings = replace(learner, batch=max(learner.batch, FEWEST_RATINGS))
        elif learner.upsample:
            self.drawn = np.repeat(self.drawn, learner.repeats(train.y)[clip[self.drawn]])
            self.weights[self.drawn] = balanced_weights(
                self.y[self.drawn], self.weights[self.drawn]
            )

    def epochs(self, until: int | None = None) -> Iterator[int]:
        epochs = train_epochs(
            self.network, self._loss_terms, self.drawn, self.settings, self.context, until
        )
        if not (patience := self.settings.stops_after) or not len(self.watched):
            return epochs
        watching = until_stale(epochs, lambda: float(sum(self._loss_terms(self.watched))), patience)
        return (epoch for epoch, _ in watching)

    def finished(self) -> Network:
        """Return the network as it would be saved after this epoch."""
        with torch.no_grad():
            if self.network.batch_norms:
                self._measure_moments()
            self.network.finish(self.clips, self.y)
        return self.network

    def _measure_moments(self) -> None:
        """Measure the batch norms' moments anew. On a small corpus they lag epochs behind."""
        for norm in self.network.batch_norms:
            norm.batches = 0
        self.network.train()
        for batch in batches(self.drawn, self.settings, np.random.default_rng(0))[:MEASURED]:
            self.network(self.clips.take(batch))
        self.network.eval()

    def _loss_terms(self, batch: np.ndarray) -> Iterator[Tensor]:
        clips = self.clips.take(batch)
        return self.target.loss_terms(self.network, clips, self.y[batch], self.weights[batch])


@one_thread()
def sweep(
    learner: NetworkLearner, train: Examples, x_val: FeatureBatch, context: Context
) -> dict[Params, Scores]:
    run = Training(learner, train, context)
    score = _scoring(run.network, x_val, context.device)
    return {(("epoch", epoch),): score(run.finished(), run.target) for epoch in run.epochs()}


@one_thread()
def fit(learner: NetworkLearner, train: Examples, epochs: int, context: Context) -> State:
    run = Training(learner, train, context)
    for _ in run.epochs(epochs):
        pass
    return state_of(run.finished()) | run.target.state()


class Trained:
    """A saved network as a `Predictor`. It is built at the first call, which tells its width."""

    def __init__(self, learner: NetworkLearner, state: State) -> None:
        self.target = target = saved_target(state)
        weights = {name: values for name, values in state.items() if name not in target.state()}
        self.network = cache(
            lambda width: restore(lambda: learner.network(width, target.outputs), weights)
        )

    @one_thread()
    def __call__(self, x: FeatureBatch) -> Scores:
        network = self.network(x.width)
        return _scoring(network, x, "cpu")(network, self.target)

    @one_thread()
    def summaries(self, x: FeatureBatch, summarise: Callable[[Scores], np.ndarray]) -> np.ndarray:
        """Return a row for each clip: the summary of the scores of all its stretches."""
        network = self.network(x.width)
        each = (network.examples(x.take(slice(clip, clip + 1)))[0] for clip in range(len(x)))
        scored = (_scored(network, self.target, Clips.on("cpu", one)) for one in each)
        return np.array([summarise(scores) for scores, _ in scored])


def _scoring(network: Network, x: FeatureBatch, device: str) -> Callable[[Network, Target], Scores]:
    """Cut the clips once, and return what scores them after any epoch."""
    if isinstance(x, Steps):
        stretches, stretch, step = network.trace_examples(x)
        return partial(_trace, stretches=Clips.on(device, stretches), cells=(stretch, step))
    stretches, clip = network.examples(x)
    return partial(_scores, stretches=Clips.on(device, stretches), clip=clip)


@torch.no_grad()
def _trace(
    network: Network, target: Target, stretches: Clips, cells: tuple[np.ndarray, np.ndarray]
) -> Scores:
    ratings = _by_step(stretches.lengths)
    for piece in network.pieces(stretches):
        outputs, clip, step = network.steps(stretches.take(piece))
        scores = target.scores(network, outputs.double())
        ratings[piece[clip], step] = scores[:, 0].numpy(force=True)
    return ratings[cells][:, None]


def _by_step(samples: np.ndarray) -> np.ndarray:
    return np.zeros((len(samples), -(-samples.max() // STEP)))


def _scores(network: Network, target: Target, stretches: Clips, clip: np.ndarray) -> Scores:
    """Return each clip's weighted mean over the scores of its stretches."""
    firsts = np.flatnonzero(np.diff(clip, prepend=-1))
    alone = network.scores_alone and stretches.device.type == "cpu"
    groups = np.split(np.arange(len(clip)), firsts[1:] if alone else [])
    scored = side_by_side(partial(_scored, network, target), map(stretches.take, groups))
    scores, shares = map(np.concatenate, zip(*scored, strict=True))
    return np.add.reduceat(shares * scores, firsts) / np.add.reduceat(shares, firsts)


@torch.no_grad()
def _scored(network: Network, target: Target, stretches: Clips) -> tuple[Scores, np.ndarray]:
    """Return each stretch's scores, and its share in its clip's."""
    scores, shares = np.empty((len(stretches), target.outputs)), np.empty((len(stretches), 1))

    def score(piece: np.ndarray) -> None:
        read = stretches.take(piece)
        found = target.scores(network, network(read).double())
        scores[piece] = found.numpy(force=True)
        shares[piece, 0] = network.shares(found, read).numpy(force=True)

    list(side_by_side(score, network.pieces(stretches)))
    return scores, shares
