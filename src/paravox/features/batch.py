"""One feature of many clips, in one array."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from paravox.audio import RATE
from paravox.errors import InputError
from paravox.features.base import FeatureSpec

STEP = 640  # Samples to a rating of a trace.

# A worker's jobs share one map of a file. Dask would count the pages of each as memory in use.
_maps: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()
_mapping = threading.Lock()


@dataclass(frozen=True, eq=False)
class FeatureBatch:
    """Clip i is `values[spans[i, 0]:spans[i, 1]]`: a row per frame, or one row of functionals.

    Subsets share `values`, which may be a read-only map of a file larger than memory. It can hold
    held-out clips too, so learners go through the clips and never over `values` as a whole.
    """

    values: np.ndarray  # (rows, width), float32.
    spans: np.ndarray  # (clips, 2), int64.

    @classmethod
    def of(cls, clips: Sequence[np.ndarray] | np.ndarray) -> "FeatureBatch":
        """Pack one array per clip, each of shape (frames, width) or (width,)."""
        rows = [np.atleast_2d(clip) for clip in clips]
        ends = np.cumsum([len(clip) for clip in rows])
        spans = np.column_stack([np.r_[0, ends[:-1]], ends])
        return cls(np.concatenate(rows, dtype=np.float32), spans)

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> "FeatureBatch":
        """Take each row of a matrix for a clip."""
        return cls(np.asarray(rows, np.float32), np.arange(len(rows))[:, None] + [0, 1])

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, clip: int) -> np.ndarray:
        start, end = self.spans[clip]
        return self.values[start:end]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.values[start:end] for start, end in self.spans)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def take(self, clips: np.ndarray | slice) -> "FeatureBatch":
        return FeatureBatch(self.values, self.spans[clips])

    def followed_by(self, *others: "FeatureBatch") -> "FeatureBatch":
        """Return these clips and then those of batches that share their values."""
        assert all(other.values is self.values for other in others)
        return replace(self, spans=np.concatenate([one.spans for one in (self, *others)]))

    def matrix(self) -> np.ndarray:
        """Return a fresh (clips, width) array of clips that have one row each."""
        return np.asarray(self.values[self.spans[:, 0]])

    def __reduce__(self) -> tuple[Any, ...]:
        """Send to another machine the path of the map or else only these clips, never the rest."""
        if path := getattr(self.values, "filename", None):
            return _mapped, (str(path), self.width, self.spans)
        ends = np.cumsum(self.lengths)
        starts = ends - self.lengths
        rows = np.repeat(self.spans[:, 0] - starts, self.lengths) + np.arange(self.lengths.sum())
        return FeatureBatch, (np.asarray(self.values[rows]), np.column_stack([starts, ends]))


@dataclass(frozen=True, eq=False)
class Steps(FeatureBatch):
    """Moments of waveforms, to be rated one by one. Each has the span of its whole clip."""

    numbers: np.ndarray  # Which `STEP` of that clip each is.

    @classmethod
    def along(cls, x: FeatureBatch) -> "Steps":
        """Return all steps of all clips. A clip's last may be shorter."""
        counts = -(-x.lengths // STEP)
        numbers = np.concatenate([np.arange(count) for count in counts])
        return cls(x.values, np.repeat(x.spans, counts, axis=0), numbers)

    def take(self, clips: np.ndarray | slice) -> "Steps":
        return Steps(self.values, self.spans[clips], self.numbers[clips])

    def __reduce__(self) -> tuple[Any, ...]:
        spans, clips = np.unique(self.spans, axis=0, return_inverse=True)
        return _steps, (FeatureBatch(self.values, spans), clips, self.numbers)


def step_edges(start_s: float, samples: int) -> np.ndarray:
    """Return when each of a clip's steps begins, and when the last ends.

    >>> step_edges(1, 1600)
    array([1.  , 1.04, 1.08, 1.1 ])
    """
    return (start_s + np.r_[0:samples:STEP, samples] / RATE).round(9)


def batches_of(
    clips: Sequence[Mapping[FeatureSpec, np.ndarray]],
) -> dict[FeatureSpec, FeatureBatch]:
    """Turn each clip's inputs into each input's clips."""
    return {spec: FeatureBatch.of([inputs[spec] for inputs in clips]) for spec in clips[0]}


def _steps(x: FeatureBatch, clips: np.ndarray, numbers: np.ndarray) -> Steps:
    return Steps(x.values, x.spans[clips], numbers)


def _mapped(path: str, width: int, spans: np.ndarray) -> FeatureBatch:
    try:
        with _mapping:
            if (values := _maps.get(path)) is None:
                values = _maps[path] = np.memmap(path, np.float32, "r")
        return FeatureBatch(values.reshape(-1, width), spans)
    except FileNotFoundError:
        raise InputError(
            f"{path} holds the frames, but the cluster cannot see it. With --cache, name a folder "
            "that the scheduler and every worker share, under the same path."
        ) from None
