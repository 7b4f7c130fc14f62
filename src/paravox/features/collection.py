"""Profiles and inputs of a whole corpus, made by every worker at once."""

import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features.base import FeatureSpec
from paravox.features.batch import FeatureBatch
from paravox.features.cache import FeatureCache
from paravox.features.jobs import Piece, rough_seconds, share_out
from paravox.features.registry import assemble, columns, features_of
from paravox.features.stats import AudioStats
from paravox.runtime import Cache, Runtime

Item = TypeVar("Item")

# Frames beyond this go to a memory-mapped file. The operating system keeps as much of that in
# memory as it can spare, so a low bound costs a large machine nothing.
HELD_BYTES = 1 << 30


def inspect_clips(clips: Sequence[Clip], runtime: Runtime) -> list[AudioStats | str]:
    """Return each clip's profile, or the reason why it cannot be analysed."""
    work = partial(_inspect, FeatureCache(runtime.cache))
    return list(_each("Reading audio", work, clips, runtime))


def extract_inputs(
    clips: Sequence[Clip], wanted: Collection[FeatureSpec], runtime: Runtime
) -> dict[FeatureSpec, FeatureBatch]:
    """Return each input of every clip. The values are read-only, and held once."""
    if not wanted:
        return {}
    buffers = {features: _RowBuffer(features, runtime) for features in wanted}
    framed = [buffer for features, buffer in buffers.items() if features[0].level != "functionals"]
    work = partial(_extract, FeatureCache(runtime.cache, device=runtime.device), tuple(buffers))
    for arrays in _each("Extracting features", work, clips, runtime):
        for features, buffer in buffers.items():
            buffer.add(arrays[features])
        if sum(len(buffer.held) for buffer in framed) > HELD_BYTES:
            max(framed, key=lambda buffer: len(buffer.held)).spill()
    return {features: buffer.finish() for features, buffer in buffers.items()}


def _each(
    title: str, work: Callable[[list[Clip]], list[Item]], clips: Sequence[Clip], runtime: Runtime
) -> Iterator[Item]:
    pieces = (Piece(clip, clip, rough_seconds(clip)) for clip in clips)
    for outcomes in share_out(work, pieces, runtime, title=title, recordings=len(clips)):
        yield from outcomes


def _inspect(store: FeatureCache, clips: list[Clip]) -> list[AudioStats | str]:
    found: list[AudioStats | str] = []
    for clip in clips:
        try:
            found.append(store.profile(clip))
        except InputError as error:
            found.append(str(error))
    return found


def _extract(
    store: FeatureCache, wanted: Collection[FeatureSpec], clips: list[Clip]
) -> list[dict[FeatureSpec, np.ndarray]]:
    features = features_of(wanted)
    return [assemble(wanted, store.features(clip, features).arrays) for clip in clips]


class _RowBuffer:
    """One input's rows for clip after clip: in memory, or in a file once they have been spilled."""

    def __init__(self, features: FeatureSpec, runtime: Runtime) -> None:
        self.held = bytearray()
        self._file: IO[bytes] | None = None
        self._runtime = runtime
        self._width = sum(len(columns(feature)) for feature in features)
        self._borders = [0]

    def add(self, rows: np.ndarray) -> None:
        self._borders.append(self._borders[-1] + len(rows))
        self.held += np.ascontiguousarray(rows, np.float32).data
        if self._file:
            self.spill()

    def spill(self) -> None:
        cache = self._runtime.cache or Cache(Path(tempfile.gettempdir()))
        try:
            if self._file is None:
                # A cluster opens the file by name. An unnamed one is gone even after a kill.
                self._file = cache.scratch(named=self._runtime.scheduler is not None)
            self._file.write(self.held)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"{cache.root}: the frames outgrow memory and do not fit here ({error.strerror}). "
                "Make room, or name a folder on a larger disk with --cache."
            ) from None
        self.held = bytearray()

    def finish(self) -> FeatureBatch:
        values: np.ndarray
        if self._file:
            values = np.memmap(self._file, np.float32, "r")
            weakref.finalize(values.base, self._file.close)
        else:
            values = np.frombuffer(self.held, np.float32)
            values.flags.writeable = False
        spans = np.column_stack([self._borders[:-1], self._borders[1:]]).astype(np.int64)
        return FeatureBatch(values.reshape(-1, self._width), spans)
