"""Cutting a recording of any length as its samples arrive, from a file or a microphone."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from typing import ClassVar, NamedTuple, Protocol

import numpy as np


class Cut(NamedTuple):
    first: int  # The number of its first sample in the recording.
    samples: np.ndarray


class Cutter(Protocol):
    """Cuts one recording. Its cuts do not depend on where the blocks end."""

    def feed(self, block: np.ndarray) -> Iterable[Cut]:
        """Take the next mono samples, and give the cuts that they complete."""

    def flush(self) -> Iterable[Cut]:
        """Give the cuts that the end of the recording completes."""


class Cutting(ABC):
    """A way to cut recordings: settings only, so threads and workers can share it."""

    noun: ClassVar[str] = "window"  # What messages call a cut.

    @property
    @abstractmethod
    def longest_s(self) -> float:
        """The length that no cut exceeds."""

    @property
    def work_per_s(self) -> float:
        """The most seconds of analysis that a second of recording brings."""
        return 1.0

    @abstractmethod
    def cutter(self, rate: int) -> Cutter: ...

    def cut(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[Cut]:
        cutter = self.cutter(rate)
        for block in blocks:
            yield from cutter.feed(block)
        yield from cutter.flush()


class SampleBuffer:
    """The latest samples of a recording, under their numbers in the whole of it."""

    def __init__(self) -> None:
        self.end = 0  # How many have arrived.
        self._start = 0
        self._blocks: deque[np.ndarray] = deque()

    def append(self, block: np.ndarray) -> None:
        self._blocks.append(block)
        self.end += len(block)

    def cut(self, first: int, last: int) -> Cut:
        if len(self._blocks) != 1:
            self._blocks = deque([np.concatenate(self._blocks or [np.empty(0, np.float32)])])
        return Cut(first, self._blocks[0][first - self._start : last - self._start])

    def forget(self, before: int) -> None:
        while self._blocks and self._start < before:
            block = self._blocks.popleft()
            gone = min(len(block), before - self._start)
            self._start += gone
            if gone < len(block):
                self._blocks.appendleft(block[gone:])
