"""What a network's outputs mean: their loss in training, and the scores that they give."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from paravox.errors import InputError
from paravox.learners.base import Examples, State
from paravox.learners.networks.batches import Clips
from paravox.learners.networks.network import Network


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
            losses = network.class_losses(outputs, torch.as_tensor(y[piece], device=clips.device))
            yield losses @ torch.as_tensor(weights[piece]).to(losses) / len(clips)

    def scores(self, network: Network, outputs: Tensor) -> Tensor:
        absent = torch.as_tensor(self.present == 0, device=outputs.device)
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
        estimates, truths = [], []
        for piece in network.pieces(clips):
            outputs, clip = network.steps(clips.take(piece))
            estimates.append(outputs[:, 0])
            truths.append((y[piece][clip] - self.mean) / (self.deviation or 1))
        estimate = torch.cat(estimates)
        yield 1 - concordance(estimate, torch.as_tensor(np.concatenate(truths)).to(estimate))

    def scores(self, network: Network, outputs: Tensor) -> Tensor:
        return self.mean + self.deviation * outputs

    def state(self) -> State:
        return {"target.moments": np.array([self.mean, self.deviation])}


Target = Classes | Ratings


def concordance(x: Tensor, y: Tensor) -> Tensor:
    """Return Lin's CCC, from population moments."""
    covariance = torch.mean((x - x.mean()) * (y - y.mean()))
    spread = x.var(correction=0) + y.var(correction=0) + (x.mean() - y.mean()) ** 2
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
