"""Running the sets over a signal, excerpt by excerpt. A whole signal is a stream of one block."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import starmap

import numpy as np

from paravox.features.acoustic import compare, egemaps, formants, limits, voc
from paravox.features.acoustic.excerpt import Excerpt, Stages
from paravox.features.acoustic.names import columns
from paravox.features.acoustic.timing import LONG_FRAME_S, SHORT_FRAME_S, frame_of
from paravox.features.acoustic.waveform import quantise
from paravox.features.base import Feature, Level
from paravox.runtime.threads import spread

_EXCERPT_FRAMES = 1024
# The pitch search leaves up to 40 frames open. Before those, the period matcher's backlog stays
# below 50 ms, and RASTA reads 4 frames.
_OVERLAP_FRAMES = 40 + 6
_SUBSETS = {"gemaps": "egemaps"}

# glibc keeps freed memory only up to twice the largest block that it has had back. Once this one is
# freed, an excerpt reuses the last one's pages instead of faulting in new ones.
np.empty(2**24, np.uint8)

Rows = dict[Feature, np.ndarray]


def stream(
    blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
) -> Iterator[list[np.ndarray]]:
    with closing(_Run(rate, features)) as run:
        for rows in run.over(blocks):
            yield [_pick(rows, feature) for feature in features]


class _Run:
    """The analysers that one signal needs. Excerpts overlap in the frames they may leave open."""

    def __init__(self, rate: int, features: Sequence[Feature]) -> None:
        self._rate, self._features = rate, features
        levels: dict[str, set[Level]] = {}
        for name, level, _ in features:
            levels.setdefault(_SUBSETS.get(name, name), set()).add(level)
        self._analysers = {
            name: module.Analyser(rate, levels[name])
            for name, module in (("compare", compare), ("egemaps", egemaps))
            if name in levels
        }
        self._voc = voc.Analyser(rate) if "voc" in levels else None
        short = frame_of(SHORT_FRAME_S, rate)
        self._low_bins = formants.count_bins(short) if "egemaps" in levels else 0

    def over(self, blocks: Iterable[np.ndarray]) -> Iterator[Rows]:
        yield from starmap(self._feed, spread(self._with_stages, self._excerpts(blocks)))
        if self._voc:
            yield from ({Feature("voc", "frames"): rows} for rows in self._voc.rows())

    def close(self) -> None:
        if self._voc:
            self._voc.close()

    def _excerpts(self, blocks: Iterable[np.ndarray]) -> Iterator[Excerpt]:
        rate, long = self._rate, frame_of(LONG_FRAME_S, self._rate)
        size = long.length + (_EXCERPT_FRAMES - 1) * long.hop
        step = _EXCERPT_FRAMES - _OVERLAP_FRAMES
        pending, first = np.empty(0, np.int16), 0
        for samples in self._parts(blocks, size):
            pending = np.concatenate([pending, samples]) if len(pending) else samples
            while len(pending) > size:
                yield Excerpt(pending[:size], rate, first, ends=False)
                pending, first = pending[step * long.hop :], first + step
        yield Excerpt(pending, rate, first, ends=True)

    def _parts(self, blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
        """Yield the signal as 16-bit samples, no more than `size` at a time."""
        length = 0
        for block in blocks:
            length += len(block)
            limits.check(length, self._rate, self._features, complete=False)
            for start in range(0, len(block), size):
                yield quantise(block[start : start + size])
        limits.check(length, self._rate, self._features)

    def _with_stages(self, excerpt: Excerpt) -> tuple[Excerpt, Stages | None]:
        """This part does not depend on the excerpts before, so an idle core can do it."""
        return excerpt, Stages(excerpt, self._low_bins) if self._analysers else None

    def _feed(self, excerpt: Excerpt, stages: Stages | None) -> Rows:
        if self._voc:
            self._voc.feed(excerpt)
        if not stages:
            return {}
        return {
            Feature(name, level): rows
            for name, analyser in self._analysers.items()
            for level, rows in analyser.feed(excerpt, stages).items()
        }


def _pick(rows: Rows, feature: Feature) -> np.ndarray:
    source = Feature(_SUBSETS.get(feature.name, feature.name), feature.level)
    if source not in rows:
        return np.empty((0, len(columns(feature))), np.float32)
    table = rows[source] if source == feature else rows[source][:, _places(feature, source)]
    return np.ascontiguousarray(table)


@cache
def _places(subset: Feature, source: Feature) -> np.ndarray:
    return np.flatnonzero(np.isin(columns(source), columns(subset)))
