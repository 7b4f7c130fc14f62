"""Small layers that several families use."""

import numpy as np
import torch
from torch import Tensor, nn

from paravox.features.batch import FeatureBatch
from paravox.learners.scaling import Scaler


class Random(nn.Module):
    """A layer that, in training, draws from its network's own generator."""

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        self.generator = generator


class Noise(Random):
    def __init__(self, deviation: float) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return torch.normal(values, self.deviation, generator=self.generator)


class Dropout(Random):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        # Drawing is the costly part, so each 64-bit draw decides on four values.
        draws = values.new_empty(values.numel() // 4 + 1, dtype=torch.int64)
        draws.random_(-(2**63), None, generator=self.generator)
        kept = torch.empty_like(values)
        chances = draws.view(torch.int16).as_strided(kept.shape, kept.stride())
        kept.copy_(chances).gt_(2**16 * self.rate - 2**15 - 0.5)
        return values * kept.mul_(1 / (1 - self.rate))


class BatchNormed(nn.Module):
    """A layer that keeps its training batches' moments: a plain mean over the first ten."""

    batches = 0  # Those that it has seen. At 0 it starts afresh.


class Standardise(nn.Module):
    """Gives each column mean 0 and variance 1 over the training frames; a constant one is 0."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.empty(width))
        self.gain = nn.Buffer(torch.empty(width))

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        scaler = self.measure(x)
        self.centre.copy_(torch.as_tensor(scaler.mean))
        self.gain.copy_(torch.as_tensor(scaler.gain))

    def measure(self, x: FeatureBatch) -> Scaler:
        return Scaler.fit(x)

    def forward(self, frames: Tensor) -> Tensor:
        """Works in place. An undefined value counts as the centre."""
        return frames.sub_(self.centre).mul_(self.gain).nan_to_num_()


class UnitRange(Standardise):
    """Maps each column's range over the training frames to [-1, 1], and clips what lies beyond."""

    def measure(self, x: FeatureBatch) -> Scaler:
        low, high = self.limits(x)
        gain = np.divide(2, high - low, out=np.zeros_like(low), where=high - low > 1e-30)
        return Scaler((high + low) / 2, gain)

    def limits(self, x: FeatureBatch) -> tuple[np.ndarray, np.ndarray]:
        low = np.fmin.reduce([np.fmin.reduce(clip) for clip in x])
        high = np.fmax.reduce([np.fmax.reduce(clip) for clip in x])
        return np.nan_to_num(low).astype(np.float64), np.nan_to_num(high).astype(np.float64)

    def forward(self, frames: Tensor) -> Tensor:
        return super().forward(frames).clamp_(-1, 1)


class UnitPeak(UnitRange):
    """Divides by the largest training amplitude, so that silence stays 0."""

    def limits(self, x: FeatureBatch) -> tuple[np.ndarray, np.ndarray]:
        peak = np.abs(super().limits(x)).max(axis=0)
        return -peak, peak
