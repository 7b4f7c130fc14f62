"""What all networks share: how one is made from a seed, trained, saved and restored."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paravox.errors import InputError
from paravox.features.batch import FeatureBatch, Steps
from paravox.learners.base import Context, State
from paravox.learners.networks.batches import Clips, pieces
from paravox.learners.networks.config import NetworkSettings
from paravox.learners.networks.layers import BatchNormed
from paravox.learners.networks.threads import backward


class Network(nn.Module):
    """Maps `Clips` to a row of outputs each. The defaults here suit most families."""

    # A batch is worked through in pieces of so many rows. They stay in the processor's cache, and
    # memory does not grow with the batch.
    piece_rows: float = 8192
    # Whether scores pass a threshold. Then a CPU computes each clip alone, so that its rounding,
    # which could tip one, never depends on the batch.
    scores_alone = False

    @cached_property
    def batch_norms(self) -> list[BatchNormed]:
        return [module for module in self.modules() if isinstance(module, BatchNormed)]

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        """Return the stretches that the network reads, in order, and the clip of each."""
        return x, np.arange(len(x))

    def shares(self, scores: Tensor, clips: Clips) -> Tensor:
        """Return how much each stretch counts towards its clip's score."""
        return scores.new_ones(len(scores))

    def steps(self, clips: Clips) -> tuple[Tensor, np.ndarray, np.ndarray]:
        """Return the outputs that the CCC loss compares with a rating, their clips and steps."""
        return self(clips), np.arange(len(clips)), np.zeros(len(clips), np.int64)

    def trace_examples(self, x: Steps) -> tuple[FeatureBatch, np.ndarray, np.ndarray]:
        """Return the stretches that rate these steps, and each step's stretch and place in it."""
        raise NotImplementedError

    def class_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        return functional.cross_entropy(outputs, y, reduction="none")

    def logits(self, outputs: Tensor) -> Tensor:
        """Return the values whose softmax is the classes' probabilities."""
        return outputs

    def pretrain(self, x: FeatureBatch, context: Context) -> Context:
        """Learn what needs no labels. Return the context for the rest of the fit."""
        return context

    def finish(self, clips: Clips, y: np.ndarray) -> None:
        """Fit what is not learned by gradient, once the weights are."""

    def optimiser(self, learning_rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), learning_rate, fused=True)

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        """Clip the gradients, or follow a schedule. Epochs count from 0."""

    def pieces(self, clips: Clips) -> list[np.ndarray]:
        if self.training and self.batch_norms:  # They need the whole batch at once.
            return [np.arange(len(clips))]
        if clips.device.type == "cpu":
            return pieces(clips.lengths, self.piece_rows)
        # A GPU takes far more at once, but pads each clip to the longest.
        return pieces(np.full(len(clips), clips.lengths.max(initial=0)), 32 * self.piece_rows)


AnyNetwork = TypeVar("AnyNetwork", bound=Network)


def create(make: Callable[[], AnyNetwork], x: FeatureBatch, context: Context) -> AnyNetwork:
    """Return a network that is ready to be trained on `x`.

    PyTorch's layers draw their weights from a generator that all threads share. So they are made
    without values, and get those here, from the same distributions. A module of our own has
    `initialise(x, generator)`, which runs after its children's.
    """
    with torch.device("meta"):
        network = make()
    network.to_empty(device=context.device)
    x = network.trace_examples(x)[0] if isinstance(x, Steps) else network.examples(x)[0]
    generator = torch.Generator(context.device).manual_seed(context.seed)

    def initialise(module: nn.Module) -> None:
        if isinstance(module, nn.RNNBase | nn.Linear | nn.Conv1d | nn.Conv2d):
            inputs = (
                module.hidden_size if isinstance(module, nn.RNNBase) else module.weight[0].numel()
            )
            for weights in module.parameters():
                weights.uniform_(-1 / math.sqrt(inputs), 1 / math.sqrt(inputs), generator=generator)
        elif own := getattr(module, "initialise", None):
            own(x, generator)

    with torch.no_grad():
        return network.apply(initialise)


def state_of(network: Network) -> State:
    return {name: values.numpy(force=True).copy() for name, values in network.state_dict().items()}


def restore(make: Callable[[], AnyNetwork], state: State) -> AnyNetwork:
    """Return the trained network, on the CPU. Every shape is checked, since the kernels do not."""
    with torch.device("meta"):
        network = make()
    wanted = {name: tuple(values.shape) for name, values in network.state_dict().items()}
    found = {name: values.shape for name, values in state.items()}
    for name in sorted(wanted.keys() | found.keys()):
        if wanted.get(name) != found.get(name):
            raise InputError(
                f"The saved network does not match its settings and input: {name!r} has shape "
                f"{found.get(name)}, not {wanted.get(name)}. Train the model again."
            )
    tensors = {name: torch.tensor(values, dtype=torch.float32) for name, values in state.items()}
    network.load_state_dict(tensors, assign=True)
    return network.eval()


def batches(
    examples: np.ndarray, settings: NetworkSettings, order: np.random.Generator
) -> list[np.ndarray]:
    """Draw batches of equal size: a last one of a few clips would take as large a step."""
    return np.array_split(order.permutation(examples), math.ceil(len(examples) / settings.batch))


def train_epochs(
    network: Network,
    loss_terms: Callable[[np.ndarray], Iterable[Tensor]],
    examples: np.ndarray,
    settings: NetworkSettings,
    context: Context,
    until: int | None = None,
) -> Iterator[int]:
    """Train, yielding each finished epoch's number with the network ready to predict.

    `examples` are numbers, which may repeat. `loss_terms` yields the loss of a batch of them, as
    terms that add up to it. The epochs up to `until` are the same as those of a full run.
    """
    until = until or settings.epochs
    order = np.random.default_rng(context.seed)
    weights, optimiser = list(network.parameters()), network.optimiser(settings.learning_rate)
    for epoch in range(until):
        network.train()
        total = torch.zeros((), device=context.device)
        drawn = batches(examples, settings, order)
        for number, batch in enumerate(drawn, 1):
            optimiser.zero_grad()
            for term in backward(loss_terms(batch), weights):
                total += term
            network.before_step(optimiser, epoch)
            optimiser.step()
            context.progress.reach((epoch + number / len(drawn)) / until)
        if not math.isfinite(loss := total.item() / len(drawn)):
            raise InputError(
                f"Training diverged in epoch {epoch + 1}: the loss is {loss}. "
                f"Try a learning_rate below {settings.learning_rate}."
            )
        context.losses.append(loss)
        network.eval()
        yield epoch + 1


def until_stale(
    epochs: Iterable[int], held_out_loss: Callable[[], float], patience: int
) -> Iterator[tuple[int, bool]]:
    """Yield each epoch and whether its loss is the lowest yet, until `patience` in a row are not.

    >>> list(until_stale(range(1, 9), iter([3, 4, 2, 2, 5, 1]).__next__, patience=2))
    [(1, True), (2, False), (3, True), (4, False), (5, False)]
    """
    lowest, best_epoch = math.inf, 0
    for epoch in epochs:
        with torch.no_grad():
            if (loss := held_out_loss()) < lowest:
                lowest, best_epoch = loss, epoch
        yield epoch, epoch == best_epoch
        if epoch - best_epoch == patience:
            return
