"""Small layers that several families use."""

import numpy as np
import torch
from torch import Tensor, nn

from paravox.features.inputs import Inputs


class Dropout(nn.Module):
    """Dropout that draws from its network's own generator."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def initialise(self, x: Inputs, generator: torch.Generator) -> None:
        self.generator = generator

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        # Drawing is the costly part, so each 64-bit draw decides on four values.
        draws = values.new_empty(values.numel() // 4 + 1, dtype=torch.int64)
        draws.random_(-(2**63), None, generator=self.generator)
        chances = draws.view(torch.int16)[: values.numel()].view(values.shape)
        kept = chances.float().gt_(2**16 * self.rate - 2**15 - 0.5)
        return values * kept.mul_(1 / (1 - self.rate))


class Standardise(nn.Module):
    """Gives each column mean 0 and variance 1 over the training frames; a constant one becomes 0."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.empty(width))
        self.gain = nn.Buffer(torch.empty(width))

    def initialise(self, x: Inputs, generator: torch.Generator) -> None:
        centre, spread = self.measure(x)
        varies = spread > 1e-6 * np.abs(centre) + 1e-30
        self.centre.copy_(torch.as_tensor(centre))
        self.gain.copy_(torch.as_tensor(varies / np.where(varies, spread, 1)))

    def measure(self, x: Inputs) -> tuple[np.ndarray, np.ndarray]:
        frames = x.lengths.sum()
        mean = sum(clip.sum(axis=0, dtype=np.float64) for clip in x) / frames
        return mean, np.sqrt(sum(np.square(clip - mean).sum(axis=0) for clip in x) / frames)

    def forward(self, frames: Tensor) -> Tensor:
        """Works in place."""
        return frames.sub_(self.centre).mul_(self.gain)


class UnitRange(Standardise):
    """Maps each column's range over the training frames to [-1, 1], and clips what lies beyond."""

    def measure(self, x: Inputs) -> tuple[np.ndarray, np.ndarray]:
        low = np.min([clip.min(axis=0) for clip in x], axis=0).astype(np.float64)
        high = np.max([clip.max(axis=0) for clip in x], axis=0).astype(np.float64)
        return (high + low) / 2, (high - low) / 2

    def forward(self, frames: Tensor) -> Tensor:
        return super().forward(frames).clamp_(-1, 1)
