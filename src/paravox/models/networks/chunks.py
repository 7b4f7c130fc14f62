"""End2You (Tzirakis et al. 2018) and its forerunner, the CNN-LSTM of Trigeorgis et al. (2016).

Both turn every 40 ms of the waveform into one step of two recurrent layers.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from paravox.audio import RATE
from paravox.features.inputs import Inputs
from paravox.models.networks.batches import Clips, Packing
from paravox.models.networks.convolution import (
    ChannelFilter,
    SampleFilter,
    in_time_order,
    long_filter,
    max_pool,
)
from paravox.models.networks.layers import Dropout, Noise, Standardise
from paravox.models.networks.network import Network
from paravox.models.networks.recurrent import Recurrent
from paravox.models.networks.stretches import parts

if TYPE_CHECKING:
    from paravox.models.networks.learners import CnnLstm, End2You

CHUNK = 640  # Samples.
FILTERS = 40
SLAB = 25  # Chunks convolved at a time: few enough to stay in the processor's cache.
MOST_KEPT = 1500  # Chunks whose activations (0.4 MB each) are kept for the backward pass.


class ChunkConvolutions(nn.Module):
    """Two short convolutions that see each chunk on its own."""

    channel_pool = 10
    width = CHUNK // 2 * FILTERS // channel_pool

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.first = nn.Conv1d(1, FILTERS, 20)
        self.second = nn.Conv1d(FILTERS, FILTERS, 40)

    def initialise(self, x: Inputs, generator: torch.Generator) -> None:
        # Random biases would be larger than most recordings' samples.
        self.first.bias.zero_()
        self.second.bias.zero_()

    def forward(self, clips: list[Tensor]) -> Tensor:
        """Map each clip's (chunks, 640) to rows of `width`, one clip after the other."""
        chunks = self.dropout(torch.cat(clips))
        filters = SampleFilter(self.first.weight, 2), ChannelFilter(self.second.weight)
        convolve = partial(self._convolve, *filters)
        if self.training and len(chunks) > MOST_KEPT:
            convolve = partial(checkpoint, convolve, use_reentrant=False, preserve_rng_state=False)
        return torch.cat([convolve(slab) for slab in chunks.split(SLAB)])

    def _convolve(self, first: SampleFilter, second: ChannelFilter, chunks: Tensor) -> Tensor:
        # ReLU commutes with max-pooling, and costs less after it.
        values = (max_pool(first(chunks), 0, 2)[0] + self.first.bias[:, None, None]).relu_()
        values = second(values) + self.second.bias[:, None, None]
        return (
            in_time_order(max_pool(values, 1, self.channel_pool)).permute(1, 2, 0).flatten(1).relu()
        )


class LongConvolutions(nn.Module):
    """The paper's front end: filters of 5 ms and of 500 ms along the whole standardised clip."""

    channel_pool = 20
    width = CHUNK // 2 * FILTERS // channel_pool

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.scale = Standardise(1)
        self.noise = Noise(0.1)
        self.first = nn.Conv1d(1, FILTERS, 80)
        self.second = nn.Conv1d(FILTERS, FILTERS, 4000)
        self.dropout = Dropout(dropout)

    def forward(self, clips: list[Tensor]) -> Tensor:
        first, rows = SampleFilter(self.first.weight, 2), []
        for chunks in clips:
            samples = self.noise(self.scale(chunks.flatten()))
            values = (max_pool(first(samples), 0, 2)[0] + self.first.bias[:, None]).relu_()
            values = long_filter(self.second.weight, values) + self.second.bias[:, None]
            rows.append(max_pool(values, 0, self.channel_pool).T.reshape(-1, self.width))
        return self.dropout(torch.cat(rows))


class ChunkNetwork(Network):
    piece_rows = 20 * RATE

    def __init__(
        self, front: ChunkConvolutions | LongConvolutions, cell: str, cells: int, outputs: int
    ) -> None:
        super().__init__()
        both = isinstance(front, LongConvolutions)
        joined = 2 * cells if both else cells
        self.front = front
        self.layers = nn.ModuleList(
            Recurrent(cell, width, cells, bidirectional=both) for width in (front.width, joined)
        )
        self.head = nn.Linear(joined, outputs)

    def encode(self, clips: Clips) -> tuple[Packing, Tensor]:
        chunks = [
            functional.pad(clips[clip][:, 0], (0, -int(samples) % CHUNK)).view(-1, CHUNK)
            for clip, samples in enumerate(clips.lengths)
        ]
        packing = Packing(np.array([len(clip) for clip in chunks]))
        rows = self.front(chunks).index_select(0, torch.as_tensor(packing.source).to(clips.device))
        for layer in self.layers:
            rows = layer(rows, packing)
        return packing, rows


class End2YouNetwork(ChunkNetwork):
    def __init__(self, settings: End2You, outputs: int) -> None:
        super().__init__(ChunkConvolutions(settings.dropout), "gru", settings.cells, outputs)

    def forward(self, clips: Clips) -> Tensor:
        packing, rows = self.encode(clips)
        return self.head(rows[packing.last])

    def class_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        truth = functional.one_hot(y, outputs.shape[1]).to(outputs)
        return functional.binary_cross_entropy_with_logits(outputs, truth, reduction="none").mean(1)

    def logits(self, outputs: Tensor) -> Tensor:
        """The probabilities are the sigmoids over their sum."""
        return functional.logsigmoid(outputs)


class CnnLstmNetwork(ChunkNetwork):
    def __init__(self, settings: CnnLstm, outputs: int) -> None:
        front = LongConvolutions if settings.variant == "paper" else ChunkConvolutions
        super().__init__(front(settings.dropout), "lstm", settings.cells, outputs)
        self.settings = settings

    def examples(self, x: Inputs) -> tuple[Inputs, np.ndarray]:
        return parts(x, max(CHUNK, round(self.settings.part_seconds * RATE)))

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        if self.settings.variant == "paper":
            optimiser.param_groups[0]["lr"] = self.settings.learning_rate / 2 ** (epoch // 50)

    def forward(self, clips: Clips) -> Tensor:
        packing, rows = self.encode(clips)
        sums = packing.pooled(self.head(rows), packing.padded(rows.new_ones(len(rows))))
        return sums / torch.as_tensor(packing.lengths).to(sums)[:, None]

    def steps(self, clips: Clips) -> tuple[Tensor, np.ndarray]:
        packing, rows = self.encode(clips)
        return self.head(rows), packing.clip
