"""Dai et al. (2017): M34-res, a very deep residual network on the waveform.

The clips of a batch follow one another as rows of (time, channels). So no clip is padded to the
longest, and the batch norms see real steps only.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paravox.audio import RATE
from paravox.features.batch import FeatureBatch
from paravox.learners.networks.base import Network
from paravox.learners.networks.batches import Clips, parts, tensor_on
from paravox.learners.networks.config import RawResNet
from paravox.learners.networks.convolution import max_pool
from paravox.learners.networks.layers import BatchNormed, Standardise
from paravox.learners.networks.wagner2018 import POOL, Block

TAPS, STRIDE = 80, 4
GROUPS = 3, 4, 6, 3  # The blocks of each.
STEP = STRIDE * POOL ** len(GROUPS)  # Samples to a row of the last group.


class Line:
    """Convolves the rows of all clips in one call, with a row of zeros between the clips."""

    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        clip = np.repeat(np.arange(len(lengths)), lengths)
        self.places = tensor_on(device, np.arange(len(clip)) + clip)
        # PyTorch compiles a kernel for each length, so lengths are rounded up to recur.
        rows = len(clip) + len(lengths)
        self.rows = rows + -rows % (1 << max(rows.bit_length() - 6, 0))

    def convolve(self, rows: Tensor, kernels: Tensor) -> Tensor:
        line = rows.new_zeros(self.rows, rows.shape[1]).index_copy_(0, self.places, rows)
        # As an image with its channels last, which is the layout of the fastest kernels.
        image = line[None, None].permute(0, 3, 1, 2)
        outputs = functional.conv2d(image, kernels[:, :, None], padding=(0, 1))
        return outputs.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, self.places)


class Layer(BatchNormed):
    """A convolution of three taps and its batch norm, which would cancel a bias."""

    def __init__(self, channels: int, filters: int, first_gain: float) -> None:
        super().__init__()
        self.kernels = nn.Parameter(torch.empty(filters, channels, 3))
        self.gain, self.shift = (nn.Parameter(torch.empty(filters)) for _ in range(2))
        self.mean, self.variance = (nn.Buffer(torch.empty(filters)) for _ in range(2))
        self.first_gain = first_gain

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        nn.init.xavier_uniform_(self.kernels, generator=generator)
        self.gain.fill_(self.first_gain)
        for values in self.shift, self.mean, self.variance:
            values.zero_()

    def forward(self, rows: Tensor, line: Line) -> Tensor:
        self.batches += self.training
        momentum = 1 / min(max(self.batches, 1), 10)  # A plain mean over the first batches.
        norm = self.mean, self.variance, self.gain, self.shift, self.training, momentum
        return functional.batch_norm(line.convolve(rows, self.kernels), *norm)


class Residual(nn.Module):
    """Two layers beside a shortcut, in which added channels are zeros."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__()
        self.first = Layer(channels, filters, first_gain=1)
        # The block starts as its shortcut, so that so deep a network learns from few batches.
        self.second = Layer(filters, filters, first_gain=0)

    def forward(self, rows: Tensor, line: Line) -> Tensor:
        outputs: Tensor = self.second(self.first(rows, line).relu_(), line)
        added = outputs.shape[1] - rows.shape[1]
        return outputs.add_(functional.pad(rows, (0, added)) if added else rows).relu_()


class ResidualNetwork(Network):
    piece_rows = 30 * RATE

    def __init__(self, settings: RawResNet, width: int, outputs: int) -> None:
        super().__init__()
        self.settings = settings
        self.scale = Standardise(1)
        channels = settings.channels
        self.first = Block(1, channels, TAPS, STRIDE)
        self.groups = nn.ModuleList()
        for number, blocks in enumerate(GROUPS):
            filters = settings.channels * 2**number
            inputs = [channels] + [filters] * (blocks - 1)
            self.groups.append(nn.ModuleList(Residual(one, filters) for one in inputs))
            channels = filters
        self.head = nn.Linear(channels, outputs)

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return parts(x, max(STEP, round(self.settings.part_seconds * RATE)))

    def optimiser(self, learning_rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), learning_rate, weight_decay=1e-4, fused=True)

    def forward(self, clips: Clips) -> Tensor:
        # Whole steps, so that no pool spans two clips; at least two, to give a variance.
        samples = STEP * np.maximum(-(-clips.lengths // STEP), 2)
        signals = [
            functional.pad(self.scale(clips[clip]).T, (0, zeros))
            for clip, zeros in enumerate((samples - clips.lengths).tolist())
        ]
        firsts = self.first(signals, per_step=0, skipped=np.zeros(len(clips), np.int64))
        rows, lengths = torch.cat([clip.T for clip in firsts]), samples // (STRIDE * POOL)
        for number, group in enumerate(self.groups):
            if number:
                rows, lengths = max_pool(rows, 0, POOL), lengths // POOL
            line = Line(lengths, clips.device)
            for block in group.children():
                rows = block(rows, line)
        return self.head(torch.stack([clip.mean(0) for clip in rows.split(lengths.tolist())]))
