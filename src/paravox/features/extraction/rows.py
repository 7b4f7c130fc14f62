"""The rows that `extract` gives for one recording: whole, window by window, or streamed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paravox.audio import Audio
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features.analysis import Analysis, CountedBlocks, analyse, named
from paravox.features.extraction.request import ExtractionConfig
from paravox.features.registry import family, side_by_side


class Rows(NamedTuple):
    """Successive rows of one recording. Times are seconds from the start of its file."""

    clip: Clip
    starts: np.ndarray
    ends: np.ndarray
    values: np.ndarray
    problem: str | None = None  # Why this is one empty row.


@dataclass(frozen=True)
class RowMaker:
    """Turns one recording's samples into rows."""

    request: ExtractionConfig
    clip: Clip
    device: str

    def whole(self, analysis: Analysis) -> Rows:
        values = side_by_side(analysis.arrays)
        if self.request.level != "functionals":
            return self._frames(values, 0, analysis.samples, analysis.rate)
        end = self.clip.end_time(analysis.samples / analysis.rate)
        return Rows(self.clip, np.array([self.clip.start]), np.array([end]), values)

    def windows(self, windows: Sequence[tuple[int, np.ndarray]], rate: int) -> Rows:
        """Return a row per window, given as its first sample and its samples."""
        features, name = self.request.features, self.clip.name
        values = [
            side_by_side(analyse(Audio(samples, rate, rate), features, name, self.device))
            for _, samples in windows
        ]
        bounds = np.array([(first, first + len(samples)) for first, samples in windows]) / rate
        return self._timed(bounds[:, 0], bounds[:, 1], np.concatenate(values))

    def stream(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[Rows]:
        """Yield the frames of `whole` as the samples come. `blocks` may be gone through twice."""
        features = self.request.features
        counted = CountedBlocks(blocks)
        waiting: list[np.ndarray] = []
        first = 0
        for arrays in family(features[0].name).module.stream(counted, rate, features):
            if any(len(rows) for rows in waiting):  # One set has run ahead of another.
                arrays = [np.concatenate(pair) for pair in zip(waiting, arrays, strict=True)]
            values = side_by_side(arrays)
            waiting = [rows[len(values) :] for rows in arrays]
            if len(values):
                yield self._frames(values, first, counted.samples, rate)
                first += len(values)

    def empty(self, error: InputError, from_s: float = 0.0) -> Rows:
        """Return the row that stands for all that could not be analysed, from `from_s` on."""
        problem = named(error, self.clip.name)
        values = np.full((1, len(self.request.columns)), np.nan, np.float32)
        starts = np.array([self.clip.file_time(from_s)])
        return Rows(self.clip, starts, np.array([self.clip.end or math.nan]), values, problem)

    def _frames(self, values: np.ndarray, first: int, samples: int, rate: int) -> Rows:
        feature = self.request.features[0]
        rows = range(first, first + len(values))
        starts, ends = family(feature.name).module.row_times(feature, rows, samples, rate)
        return self._timed(starts, ends, values)

    def _timed(self, starts: np.ndarray, ends: np.ndarray, values: np.ndarray) -> Rows:
        """Return rows whose times are rounded as `Clip.file_time` rounds one."""
        return Rows(
            self.clip,
            (self.clip.start + starts).round(9),
            (self.clip.start + ends).round(9),
            values,
        )
