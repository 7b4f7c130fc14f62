"""Wagner et al. (2018): two GRU layers over a fixed length, read at the last step.

A short clip gets zeros in front. Those give every clip the same states, so they are computed once
for a batch, and each clip starts from the state that its share of them leads to.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from paravox.features.batch import FeatureBatch
from paravox.learners.networks.batches import Clips, Packing
from paravox.learners.networks.layers import UnitRange
from paravox.learners.networks.network import Network
from paravox.learners.networks.recurrent import Recurrent
from paravox.learners.networks.stretches import beginnings

if TYPE_CHECKING:
    from paravox.learners.networks.learners import FrameGru


class LastStep(nn.Module):
    def __init__(self, width: int, cells: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Recurrent("gru", inputs, cells) for inputs in (width, cells))
        self.head = nn.Linear(cells, outputs)

    def forward(self, rows: Tensor, packing: Packing, silence: Tensor, leads: np.ndarray) -> Tensor:
        """Clip i is the first `leads[i]` rows of `silence`, followed by its own packed rows."""
        alone = Packing(np.array([len(silence)]))
        for layer in self.layers:
            silence = layer(silence, alone)
            states = torch.cat([torch.zeros_like(silence[:1]), silence])
            rows = layer(rows, packing, states[leads])
        return self.head(rows[packing.last])


class FrameNetwork(Network):
    piece_rows = 16384

    def __init__(self, settings: FrameGru, width: int, outputs: int) -> None:
        super().__init__()
        self.frames = max(1, round(settings.max_seconds * settings.frames_per_second))
        self.scale = UnitRange(width)
        self.recurrent = LastStep(width, settings.cells, outputs)

    def examples(self, x: FeatureBatch) -> tuple[FeatureBatch, np.ndarray]:
        return super().examples(beginnings(x, self.frames))

    def forward(self, clips: Clips) -> Tensor:
        packing, frames = clips.packed()
        leads = self.frames - clips.lengths
        silence = frames.new_zeros(max(1, leads.max()), frames.shape[1])
        return self.recurrent(self.scale(frames), packing, silence, leads)
