"""Convolutions along a waveform, arranged as matrix products, with PyTorch's "same" padding.

Kernels are (filters, channels, taps), as in `nn.Conv1d`. Outputs come in blocks: position
`block · size + i` is at `[i, filter, ..., block]`. Pooling and batch norm then run along long
contiguous rows.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paravox.learners.networks.batches import tensor_on


class SampleFilter:
    """A convolution of one channel, which computes `size` successive outputs in each product."""

    def __init__(self, kernels: Tensor, size: int, stride: int = 1) -> None:
        self.taps, self.stride, self.size = kernels.shape[2], stride, size
        shifts = range(0, size * stride, stride)
        self.weights = torch.cat(
            [functional.pad(kernels[:, 0], (shift, shifts[-1] - shift)) for shift in shifts]
        )

    def __call__(self, samples: Tensor) -> Tensor:
        """Map (..., time) to (size, filters, ..., blocks). The time must be whole blocks."""
        margin = self.taps - self.stride
        padded = functional.pad(samples, (margin // 2, margin - margin // 2))
        windows = padded.unfold(-1, self.weights.shape[1], self.size * self.stride)
        outputs = self.weights @ windows.reshape(-1, windows.shape[-1]).T
        return outputs.view(self.size, -1, *windows.shape[:-1])


class ChannelFilter:
    """A convolution of many channels by overlap-save, in a third to a quarter of the operations.

    At these lengths the DFT is fastest as a matrix, which also leaves the gradient to autograd.
    A stride of s is a stride of 1 over s times the channels.
    """

    def __init__(self, kernels: Tensor, stride: int = 1) -> None:
        taps = kernels.shape[2]
        self.stride, self.size, self.before = stride, taps // stride, (taps - stride) // 2
        self.analyse, transform, self.synthesise = (
            tensor_on(kernels.device, matrix, kernels.dtype) for matrix in _transforms(self.size)
        )
        kernels = kernels.unflatten(2, (self.size, self.stride)).permute(2, 0, 1, 3)
        self.weights = torch.tensordot(transform, kernels.flatten(2), dims=1)

    def __call__(self, values: Tensor) -> Tensor:
        """Map (channels, ..., time) to (size, filters, ..., blocks). The last may be partial."""
        time, hop = values.shape[-1], self.size * self.stride
        blocks = -(-time // hop)
        padded = functional.pad(values, (self.before, (blocks + 1) * hop - time - self.before))
        halves = padded.unflatten(-1, (blocks + 1, self.size, self.stride)).movedim(-1, 1)
        windows = torch.cat([halves[..., :-1, :], halves[..., 1:, :]], dim=-1)
        spectra = self.analyse @ windows.reshape(-1, 2 * self.size).T
        products = self.weights @ spectra.view(len(spectra), self.weights.shape[2], -1)
        outputs = self.synthesise @ products.flatten(1)
        return outputs.view(self.size, -1, *values.shape[1:-1], blocks)


@cache
def _transforms(taps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return A, K and S such that S (Ax ⊙ Kw) correlates 2·taps values x with the kernel w.

    They are DFTs in which each complex product (a + ib)(c + id) is Gauss's three real ones:
    c(a + b), a(d - c) and b(c + d). The lowest and highest bins are real and need only the first.
    """
    angles = np.pi / taps * np.outer(np.arange(taps + 1), np.arange(2 * taps))
    a, b = np.cos(angles), -np.sin(angles)
    c, d = a[:, :taps], -b[:, :taps]
    inner = slice(1, -1)
    weight = np.r_[0.5, np.ones(taps - 1), 0.5][:, None] / taps
    return (
        np.vstack([a + b, a[inner], b[inner]]),
        np.vstack([c, (d - c)[inner], (c + d)[inner]]),
        np.vstack([weight * (c - d), -(weight * d)[inner], -(weight * c)[inner]]).T.copy(),
    )


class LongFilter:
    """Overlap-save by FFTs, for kernels too long for a DFT matrix."""

    def __init__(self, kernels: Tensor) -> None:
        self.taps = kernels.shape[2]
        self.spectra = torch.fft.rfft(kernels, 2 * self.taps).conj().permute(2, 0, 1).contiguous()

    def __call__(self, values: Tensor) -> Tensor:
        """Map (channels, time) to (filters, time)."""
        taps, time, before = self.taps, values.shape[1], (self.taps - 1) // 2
        padded = functional.pad(values, (before, -time % taps + taps - before))
        spectra = torch.fft.rfft(padded.unfold(1, 2 * taps, taps)).permute(2, 0, 1).contiguous()
        blocks = torch.fft.irfft((self.spectra @ spectra).permute(1, 2, 0))[..., :taps]
        return blocks.flatten(1)[:, :time]


def in_time_order(blocks: Tensor) -> Tensor:
    """Map (size, filters, ..., blocks) to (filters, ..., time)."""
    return blocks.movedim(0, -1).flatten(-2)


def max_pool(values: Tensor, dim: int, size: int) -> Tensor:
    """Return the largest of every `size` entries along `dim`."""
    return _Largest.apply(values.unflatten(dim, (-1, size)), dim + 1)


class _Largest(torch.autograd.Function):
    """`amax`, with a backward pass in floats alone, since PyTorch's masks are not vectorised."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, dim: int) -> Tensor:
        largest = values.amax(dim, keepdim=True)
        ctx.dim = dim
        ctx.save_for_backward(values, largest)
        return largest.squeeze(dim)

    @staticmethod
    def backward(ctx: Any, d_largest: Tensor) -> tuple[Tensor, None]:
        values, largest = ctx.saved_tensors
        won = torch.eq(values, largest, out=torch.empty_like(values))
        return won.mul_(d_largest.unsqueeze(ctx.dim) / won.sum(ctx.dim, keepdim=True)), None
