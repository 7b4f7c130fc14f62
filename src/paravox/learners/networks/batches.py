"""Clips on their way to a network: cut into stretches, read for each batch, and packed.

A stretch is another span over the same values, so cutting copies nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from paravox.features.batch import FeatureBatch


def tensor_on(device: torch.device, values: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
    """Send values to a device. From pinned memory, that does not wait for a GPU's queued work."""
    tensor = torch.as_tensor(values, dtype=dtype)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class Packing:
    """The rows of several clips in the order of time: all first frames, all second frames, ...

    Within a step the longest clips come first, as in PyTorch's `PackedSequence`.

    >>> packing = Packing(np.array([1, 3, 2]))
    >>> packing.clip, packing.step, packing.last
    (array([1, 2, 0, 1, 2, 1]), array([0, 0, 0, 1, 1, 2]), array([2, 5, 4]))
    """

    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths
        self.longest_first = np.argsort(-lengths, kind="stable")
        self.rank = np.argsort(self.longest_first)
        self.counts = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]  # Clips at each step.
        self.firsts = np.cumsum(self.counts) - self.counts  # Each step's first row.

    @cached_property
    def step(self) -> np.ndarray:
        """Each row's position in its clip."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def clip(self) -> np.ndarray:
        """Each row's clip."""
        return self.longest_first[np.arange(len(self.step)) - self.firsts[self.step]]

    @property
    def last(self) -> np.ndarray:
        """Each clip's last row."""
        return self.firsts[self.lengths - 1] + self.rank

    @property
    def source(self) -> np.ndarray:
        """Where each row lies when the clips follow one another."""
        return (np.cumsum(self.lengths) - self.lengths)[self.clip] + self.step

    def padded(self, values: Tensor) -> Tensor:
        """Spread one value per row over (clips, longest), with zeros after each clip's end."""
        grid = values.new_zeros(len(self.lengths), len(self.counts))
        grid[self._cells(values.device)] = values
        return grid

    def pooled(self, rows: Tensor, weights: Tensor) -> Tensor:
        """Return each clip's sum of rows, under (clips, longest) weights."""
        clip, step = self._cells(rows.device)
        sums = rows.new_zeros(len(self.lengths), rows.shape[1])
        return sums.index_add(0, clip, rows * weights[clip, step, None])

    def _cells(self, device: torch.device) -> tuple[Tensor, Tensor]:
        return tensor_on(device, self.clip), tensor_on(device, self.step)


@dataclass(frozen=True, eq=False)
class Clips:
    """A `FeatureBatch` that is read as tensors on a device."""

    values: np.ndarray | Tensor
    spans: np.ndarray
    device: torch.device

    @classmethod
    def on(cls, name: str, x: FeatureBatch) -> "Clips":
        """Keep the clips on a GPU if they take at most a quarter of its free memory."""
        device = torch.device(name)
        size = 4 * x.width * int(x.lengths.sum())
        if device.type == "cuda" and size <= torch.cuda.mem_get_info(device)[0] // 4:
            x = FeatureBatch.of(list(x))
            return cls(torch.as_tensor(x.values, device=device), x.spans, device)
        return cls(x.values, x.spans, device)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, clip: int) -> Tensor:
        start, end = self.spans[clip]
        rows = self.values[start:end]
        return rows.clone() if isinstance(rows, Tensor) else torch.tensor(rows, device=self.device)

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def take(self, clips: np.ndarray) -> "Clips":
        return replace(self, spans=self.spans[clips])

    def packed(self) -> tuple[Packing, Tensor]:
        """Return a fresh (rows, width) tensor of all frames, and its order."""
        packing = Packing(self.lengths)
        return packing, self._rows(self.spans[packing.clip, 0] + packing.step)

    def stacked(self, frames: int) -> Tensor:
        """Return a fresh (clips, frames, width) tensor. A short clip repeats its last frame."""
        return self._rows(np.minimum(self.spans[:, :1] + np.arange(frames), self.spans[:, 1:] - 1))

    def _rows(self, rows: np.ndarray) -> Tensor:
        if isinstance(self.values, Tensor):
            return self.values[tensor_on(self.device, rows)]
        return tensor_on(self.device, np.take(self.values, rows, axis=0))


def pieces(lengths: np.ndarray, most_rows: float) -> list[np.ndarray]:
    """Group clips of like length, about `most_rows` rows to a group.

    >>> pieces(np.array([2, 9, 3, 4]), 9)
    [array([1]), array([3, 2, 0])]
    """
    order = np.argsort(-lengths, kind="stable")
    group = (np.cumsum(lengths[order]) - lengths[order]) // most_rows
    return np.split(order, np.flatnonzero(np.diff(group)) + 1) if len(order) else []


def beginnings(x: FeatureBatch, most: int) -> FeatureBatch:
    """Return at most the first `most` rows of each clip."""
    starts = x.spans[:, 0]
    return FeatureBatch(x.values, np.column_stack([starts, starts + np.minimum(x.lengths, most)]))


def parts(x: FeatureBatch, most: int) -> tuple[FeatureBatch, np.ndarray]:
    """Split each clip into the fewest equal parts of at most `most` rows. Also return their clips.

    >>> cut, clips = parts(FeatureBatch.of([np.zeros((2, 1)), np.zeros((7, 1))]), 3)
    >>> cut.lengths, clips
    (array([2, 2, 2, 3]), array([0, 1, 1, 1]))
    """
    counts = -(-x.lengths // most)
    clip, number = _numbered(counts)
    edges = np.column_stack([number, number + 1]) * x.lengths[clip, None] // counts[clip, None]
    return FeatureBatch(x.values, x.spans[clip, :1] + edges), clip


def windows(x: FeatureBatch, size: int, hop: int) -> tuple[FeatureBatch, np.ndarray]:
    """Return all whole windows, and their clips. A clip that is too short is its only window.

    >>> cut, clips = windows(FeatureBatch.of([np.zeros((2, 1)), np.zeros((6, 1))]), 3, 2)
    >>> cut.spans.tolist(), clips
    ([[0, 2], [2, 5], [4, 7]], array([0, 1, 1]))
    """
    clip, number = _numbered(np.maximum(x.lengths - size, 0) // hop + 1)
    starts = x.spans[clip, 0] + hop * number
    ends = np.minimum(starts + size, x.spans[clip, 1])
    return FeatureBatch(x.values, np.column_stack([starts, ends])), clip


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For clips of `counts` stretches, return each stretch's clip and its number within that."""
    clip = np.repeat(np.arange(len(counts)), counts)
    return clip, np.arange(len(clip)) - (np.cumsum(counts) - counts)[clip]
