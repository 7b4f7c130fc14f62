"""Su et al. (2018), Models 2 to 6: a bidirectional recurrent layer, pooled by attention."""

import numpy as np
import torch
from torch import Tensor, nn

from paravox.features.batch import FeatureBatch
from paravox.learners.networks.base import Network
from paravox.learners.networks.batches import Clips, Packing, parts
from paravox.learners.networks.config import AttentionRnn
from paravox.learners.networks.layers import Dropout, Standardise
from paravox.learners.networks.recurrent import Recurrent
from paravox.learners.networks.threads import one_thread


class Attention(nn.Module):
    """α = softmax(uᵀy) over a clip's frames; with `frames`, the modified α′ = softmax(Wᵀα + b)."""

    def __init__(self, width: int, frames: int | None) -> None:
        super().__init__()
        self.frames = frames
        self.u = nn.Parameter(torch.empty(width))
        if frames:
            self.w = nn.Parameter(torch.empty(frames, frames))
            self.b = nn.Parameter(torch.empty(frames))

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        self.u.normal_(0, 0.1, generator=generator)
        if self.frames:
            self.w.normal_(0, 0.1, generator=generator)
            self.b.zero_()

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        """Return (clips, longest) weights, which are exactly 0 after a clip's end."""
        longest = len(packing.counts)
        padding = packing.padded(rows.new_ones(len(rows))).log()  # 0, and -inf after the end.
        alpha = packing.padded(rows @ self.u).add(padding).softmax(dim=1)
        if self.frames:
            alpha = (alpha @ self.w[:longest, :longest] + self.b[:longest] + padding).softmax(dim=1)
        return alpha


class AttentionNetwork(Network):
    def __init__(self, settings: AttentionRnn, width: int, outputs: int) -> None:
        super().__init__()
        self.scale = Standardise(width)
        self.front = nn.Sequential()
        if settings.input_layer:
            self.front.extend([nn.Linear(width, settings.dense), nn.ReLU(inplace=True)])
            width = settings.dense
        self.recurrent = Recurrent(settings.cell, width, settings.cells, bidirectional=True)
        self.attention = Attention(
            2 * settings.cells, settings.frames if settings.modified else None
        )
        self.head = nn.Sequential(
            nn.Linear(2 * settings.cells, settings.dense),
            nn.ReLU(),
            Dropout(settings.dropout),
            nn.Linear(settings.dense, outputs),
        )

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return parts(x, self.attention.frames) if self.attention.frames else super().examples(x)

    def before_step(self, optimiser: torch.optim.Optimizer, epoch: int) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)

    def forward(self, clips: Clips) -> Tensor:
        packing, rows = self._encode(clips)
        return self.head(packing.pooled(rows, self.attention(rows, packing)))

    @one_thread()
    @torch.no_grad()
    def weights(self, clip: FeatureBatch) -> np.ndarray:
        """Return the pooling weight of each frame of one clip. Its parts count equally."""
        stretches = Clips.on("cpu", self.examples(clip)[0])
        packing, rows = self._encode(stretches)
        alpha = self.attention(rows, packing).numpy()
        return alpha[np.arange(alpha.shape[1]) < stretches.lengths[:, None]] / len(stretches)

    def _encode(self, clips: Clips) -> tuple[Packing, Tensor]:
        packing, frames = clips.packed()
        return packing, self.recurrent(self.front(self.scale(frames)), packing)
