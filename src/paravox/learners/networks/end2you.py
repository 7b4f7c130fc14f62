"""End2You (Tzirakis et al. 2018) and its forerunner, the CNN-LSTM of Trigeorgis et al. (2016).

Both turn every 40 ms of the waveform into one step of two recurrent layers.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from paravox.audio import RATE
from paravox.features.batch import STEP, FeatureBatch, Steps
from paravox.learners.networks.base import Network
from paravox.learners.networks.batches import Clips, Packing, parts, tensor_on
from paravox.learners.networks.config import CnnLstm, End2You
from paravox.learners.networks.convolution import (
    ChannelFilter,
    LongFilter,
    SampleFilter,
    in_time_order,
    max_pool,
)
from paravox.learners.networks.layers import Dropout, Noise, Standardise
from paravox.learners.networks.recurrent import Recurrent, RememberingGru
from paravox.learners.networks.threads import each

CHUNK = STEP  # Samples.
FILTERS = 40
SLAB = 25  # Chunks convolved at a time: few enough to stay in the processor's cache.
MOST_KEPT = 1500  # Chunks whose activations (0.4 MB each) are kept for the backward pass.


class Convolutions(nn.Module):
    """Convolution, ReLU and a max-pool of 2 in time; convolution and a max-pool across filters."""

    def __init__(self, taps: tuple[int, int], channel_pool: int, dropout: float) -> None:
        super().__init__()
        self.channel_pool = channel_pool
        self.width = CHUNK // 2 * FILTERS // channel_pool
        self.first = nn.Conv1d(1, FILTERS, taps[0], bias=False)
        self.second = nn.Conv1d(FILTERS, FILTERS, taps[1], bias=False)
        self.biases = nn.Parameter(torch.empty(2, FILTERS, 1, 1))
        self.dropout = Dropout(dropout)

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        self.biases.zero_()  # Random ones would be larger than most recordings' samples.

    def _first_block(self, first: SampleFilter, signals: Tensor) -> Tensor:
        """Map (signals, time) to (filters, signals, time / 2). ReLU costs less after pooling."""
        return (max_pool(first(signals), 0, 2)[0] + self.biases[0]).relu_()


class ChunkConvolutions(Convolutions):
    """Short filters that see each chunk on its own."""

    def __init__(self, dropout: float) -> None:
        super().__init__((20, 40), 10, dropout)

    def forward(self, clips: list[Tensor]) -> Tensor:
        """Map each clip's (chunks, 640) to rows of `width`, one clip after the other."""
        chunks = self.dropout(torch.cat(clips))
        filters = SampleFilter(self.first.weight, 2), ChannelFilter(self.second.weight)
        convolve = partial(self._convolve, *filters)
        if self.training and len(chunks) > MOST_KEPT:
            convolve = partial(checkpoint, convolve, use_reentrant=False, preserve_rng_state=False)
        slabs = chunks.split(SLAB if chunks.is_cpu else 1024)
        weights = self.biases, *(one.weights for one in filters)
        return torch.cat(
            [rows for (rows,) in each(lambda n: [convolve(slabs[n])], slabs, *weights)]
        )

    def _convolve(self, first: SampleFilter, second: ChannelFilter, chunks: Tensor) -> Tensor:
        values = second(self._first_block(first, chunks)) + self.biases[1]
        pooled = in_time_order(max_pool(values, 1, self.channel_pool))
        return pooled.permute(1, 2, 0).flatten(1).relu()


class LongConvolutions(Convolutions):
    """The paper's front end: filters of 5 ms and of 500 ms along the whole standardised clip."""

    def __init__(self, dropout: float) -> None:
        super().__init__((80, 4000), 20, dropout)
        self.scale = Standardise(1)
        self.noise = Noise(0.1)

    def forward(self, clips: list[Tensor]) -> Tensor:
        signals = [self.noise(self.scale(chunks.view(1, -1))) for chunks in clips]
        first, second = SampleFilter(self.first.weight, 2), LongFilter(self.second.weight)
        rows = []
        for signal in signals:
            values = second(self._first_block(first, signal)[:, 0]) + self.biases[1, :, 0]
            rows.append(max_pool(values, 0, self.channel_pool).T.reshape(-1, self.width))
        return self.dropout(torch.cat(rows))


class ChunkNetwork(Network):
    piece_rows = 20 * RATE

    def __init__(
        self, front: Convolutions, layer: Callable[[int], Recurrent], joined: int, outputs: int
    ) -> None:
        """`layer` makes a recurrent layer from its input's width to `joined` values."""
        super().__init__()
        self.front = front
        self.layers = nn.ModuleList(layer(width) for width in (front.width, joined))
        self.head = nn.Linear(joined, outputs)

    def encode(self, clips: Clips) -> tuple[Packing, Tensor]:
        chunks = [
            functional.pad(clips[clip][:, 0].nan_to_num_(), (0, -samples % CHUNK)).view(-1, CHUNK)
            for clip, samples in enumerate(clips.lengths.tolist())
        ]
        packing = Packing(np.array([len(clip) for clip in chunks]))
        rows = self.front(chunks).index_select(0, tensor_on(clips.device, packing.source))
        for layer in self.layers:
            rows = layer(rows, packing)
        return packing, rows


class End2YouNetwork(ChunkNetwork):
    def __init__(self, settings: End2You, width: int, outputs: int) -> None:
        gru = partial(RememberingGru, size=settings.cells, hop=CHUNK)
        super().__init__(ChunkConvolutions(settings.dropout), gru, settings.cells, outputs)

    def forward(self, clips: Clips) -> Tensor:
        packing, rows = self.encode(clips)
        return self.head(rows[tensor_on(clips.device, packing.last)])

    def class_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        truth = functional.one_hot(y, outputs.shape[1]).to(outputs)
        return functional.binary_cross_entropy_with_logits(outputs, truth, reduction="none").mean(1)

    def logits(self, outputs: Tensor) -> Tensor:
        """The probabilities are the sigmoids over their sum."""
        return functional.logsigmoid(outputs)


class CnnLstmNetwork(ChunkNetwork):
    def __init__(self, settings: CnnLstm, width: int, outputs: int) -> None:
        paper = settings.variant == "paper"
        front = LongConvolutions if paper else ChunkConvolutions
        lstm = partial(Recurrent, "lstm", size=settings.cells, bidirectional=paper)
        super().__init__(front(settings.dropout), lstm, settings.cells * (1 + paper), outputs)
        self.settings = settings

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return parts(x, max(CHUNK, round(self.settings.part_seconds * RATE)))

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        if self.settings.variant == "paper":
            optimiser.param_groups[0]["lr"] = self.settings.learning_rate / 2 ** (epoch // 50)

    def forward(self, clips: Clips) -> Tensor:
        packing, rows = self.encode(clips)
        sums = packing.pooled(self.head(rows), packing.padded(rows.new_ones(len(rows))))
        return sums / tensor_on(clips.device, packing.lengths)[:, None]

    def steps(self, clips: Clips) -> tuple[Tensor, np.ndarray, np.ndarray]:
        packing, rows = self.encode(clips)
        return self.head(rows), packing.clip, packing.step

    def trace_examples(self, x: Steps) -> tuple[FeatureBatch, np.ndarray, np.ndarray]:
        """Each part is heard with half of the one before, since ratings follow what was said."""
        size = max(1, round(self.settings.part_seconds * RATE / CHUNK))
        first = x.numbers // size * size
        heard = np.column_stack([np.maximum(first - size // 2, 0), first + size])
        spans = np.minimum(x.spans[:, :1] + CHUNK * heard, x.spans[:, 1:])
        spans, firsts, stretch = np.unique(spans, True, True, axis=0)
        order = np.argsort(firsts)  # As the steps come, and not as their audio happens to lie.
        return (
            FeatureBatch(x.values, spans[order]),
            order.argsort()[stretch],
            x.numbers - heard[:, 0],
        )
