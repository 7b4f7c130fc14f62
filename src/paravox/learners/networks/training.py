"""The one training loop."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from paravox.errors import InputError
from paravox.learners.base import Context
from paravox.learners.networks.network import Network
from paravox.learners.networks.settings import NetworkSettings


def train(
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
    optimiser = network.optimiser(settings.learning_rate)
    # Batches of equal size: a last one of a few clips would take as large a step as the others.
    batches = math.ceil(len(examples) / settings.batch)
    for epoch in range(until):
        network.train()
        total = torch.zeros((), device=context.device)
        for number, batch in enumerate(np.array_split(order.permutation(examples), batches), 1):
            optimiser.zero_grad()
            for term in loss_terms(batch):
                term.backward()
                total += term.detach()
            network.before_step(optimiser, epoch)
            optimiser.step()
            context.progress.reach((epoch + number / batches) / until)
        if not total.isfinite():
            raise InputError(
                f"Training diverged in epoch {epoch + 1}: the loss is {total.item()}. "
                f"Try a learning_rate below {settings.learning_rate}."
            )
        context.losses.append(total.item() / batches)
        network.eval()
        yield epoch + 1
