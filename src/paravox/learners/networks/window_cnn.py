"""Networks that classify short windows of frames, each under its clip's label."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context
from paravox.learners.networks.base import Network
from paravox.learners.networks.batches import Clips, windows
from paravox.learners.networks.config import FrameClassifier, WindowCnn
from paravox.learners.networks.layers import Dropout, Standardise
from paravox.learners.networks.supervised import Training


class WindowNetwork(Network):
    """Milde & Biemann (2015): a CNN on windows, each weighed by how likely it is to be right."""

    frames, hop = 11, 2
    blocks = ((32, 3, 0.1), (64, 2, 0.2), (128, 2, 0.3))  # Filters, their side, and dropout.
    piece_rows = 256 * frames
    scores_alone = True
    most_regressed = 20_000  # Windows. Each ridge regression has only a few weights.

    def __init__(self, settings: WindowCnn, width: int, outputs: int) -> None:
        super().__init__()
        self.settings = settings
        self.mean = nn.Buffer(torch.empty(self.frames, width))
        # For each predicted class: the weights of the probabilities, of the energy and of 1.
        self.ridges = nn.Buffer(torch.empty(outputs, outputs + 2))
        self.layers = nn.Sequential()
        channels, shape = 1, np.array([self.frames, width])
        for filters, side, dropout in self.blocks:
            pool = nn.MaxPool2d(2, ceil_mode=True)
            self.layers.extend(
                [nn.Conv2d(channels, filters, side), pool, nn.ReLU(), Dropout(dropout)]
            )
            channels, shape = filters, (shape - side + 2) // 2
        dense = settings.dense
        self.layers.extend(
            [nn.Flatten(), nn.Linear(channels * int(shape.prod()), dense), nn.ReLU()]
        )
        self.layers.extend([Dropout(settings.dropout), nn.Linear(dense, dense), nn.ReLU()])
        self.layers.append(nn.Linear(dense, outputs))

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        clips = Clips.on("cpu", x)
        read = (clips.take(piece).stacked(self.frames) for piece in self.pieces(clips))
        sums, counts = zip(*((one.nansum(0), one.isfinite().sum(0)) for one in read), strict=True)
        self.mean.copy_(torch.stack(sums).sum(0) / torch.stack(counts).sum(0).clamp(min=1))
        # Glorot's initialisation. From PyTorch's smaller weights, SGD starts slowly.
        for name, weights in self.named_parameters():
            if name.endswith("bias"):
                weights.zero_()
            else:
                nn.init.xavier_uniform_(weights, generator=generator)

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return windows(x, self.frames, self.hop)

    def pretrain(self, x: FeatureBatch, context: Context) -> Context:
        """Take over the convolutions of a network that has learnt the other corpus's classes."""
        if not (other := context.other_corpus):
            return context
        epochs = self.settings.pretrain_epochs
        stage = replace(context.stage(0.5, own_losses=True), other_corpus=None)
        run = Training(replace(self.settings, epochs=epochs), other, stage)
        for _ in run.epochs():
            pass
        for own, learnt in zip(self.modules(), run.network.modules(), strict=True):
            if isinstance(own, nn.Conv2d):
                own.load_state_dict(learnt.state_dict())
        context.notes.append(f"It first learnt {other.classes} classes of another corpus.")
        return context.stage(0.5)

    def optimiser(self, learning_rate: float) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), learning_rate, 0.9, nesterov=True, fused=True)

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        """The paper's schedule over 1,000 epochs. A shorter run takes the start of it."""
        done = min(epoch / 999, 1)
        optimiser.param_groups[0].update(
            lr=self.settings.learning_rate * (1 - 0.99 * done), momentum=0.9 + 0.099 * done
        )

    def forward(self, clips: Clips) -> Tensor:
        # With these strides the whole stack runs channels-last, where pooling is vectorised.
        return self.layers(self._centred(clips)[..., None].permute(0, 3, 1, 2))

    def finish(self, clips: Clips, y: np.ndarray) -> None:
        """For each predicted class, regress whether a training window was classified correctly."""
        taken = np.unique(np.linspace(0, len(clips) - 1, self.most_regressed).round()).astype(int)
        groups = [taken[piece] for piece in self.pieces(clips.take(taken))]
        read = [clips.take(group) for group in groups]
        found = [self._evidence(self(one).double().softmax(1), one) for one in read]
        evidence = torch.cat(found).cpu()  # The regressions are too small for a GPU.
        predicted = evidence[:, :-2].argmax(1)
        right = predicted == torch.as_tensor(y[np.concatenate(groups)])
        # The intercept is all but free. Its trace of a penalty solves a class with no window.
        penalty = evidence.new_tensor([0.5] * (evidence.shape[1] - 1) + [1e-9]).diag()
        ridges = []
        for label in range(len(self.ridges)):
            own, truth = evidence[predicted == label], right[predicted == label].double()
            ridges.append(torch.linalg.solve(own.T @ own + penalty, own.T @ truth))
        self.ridges.copy_(torch.stack(ridges))

    def shares(self, scores: Tensor, clips: Clips) -> Tensor:
        chances = (self._evidence(scores, clips) * self.ridges[scores.argmax(1)]).sum(1)
        return chances.clamp(min=0.001)

    def _centred(self, clips: Clips) -> Tensor:
        return clips.stacked(self.frames).sub_(self.mean).nan_to_num_()

    def _evidence(self, scores: Tensor, clips: Clips) -> Tensor:
        energy = self._centred(clips).square_().sum((1, 2))
        return torch.column_stack([scores, energy, torch.ones_like(energy)])


class ContextNetwork(Network):
    """Gosztolya et al. (2017): dense layers on a frame and its neighbours."""

    piece_rows = 32768
    scores_alone = True

    def __init__(self, settings: FrameClassifier, width: int, outputs: int) -> None:
        super().__init__()
        self.frames = 2 * settings.neighbours + 1
        self.scale = Standardise(width)
        self.layers = nn.Sequential(nn.Flatten())
        for sizes in pairwise([self.frames * width] + [settings.dense] * 3):
            self.layers.extend([nn.Linear(*sizes), nn.ReLU(inplace=True)])
        self.layers.append(nn.Linear(settings.dense, outputs))

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return windows(x, self.frames, 1)

    def forward(self, clips: Clips) -> Tensor:
        return self.layers(self.scale(clips.stacked(self.frames)))
