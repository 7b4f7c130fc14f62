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
from paravox.features.families import assemble, columns, features_of
from paravox.features.feature import Input
from paravox.features.inputs import Inputs
from paravox.features.jobs import batches, rough_seconds
from paravox.features.profiles import Profile
from paravox.features.store import Store
from paravox.runtime import Cache, Runtime

Item = TypeVar("Item")

# Frames beyond this go to a mapped file. The system keeps as much of that in memory as it can
# spare, so the bound costs a large machine nothing and holds inside any container or batch job.
HELD_BYTES = 1 << 30


def inspect_clips(clips: Sequence[Clip], runtime: Runtime) -> list[Profile | str]:
    """Return each clip's profile, or the reason why it cannot be analysed."""
    work = partial(_inspect, Store(runtime.cache))
    return list(_each("Reading audio", work, clips, runtime))


def extract_inputs(
    clips: Sequence[Clip], wanted: Collection[Input], runtime: Runtime
) -> dict[Input, Inputs]:
    """Return each input of every clip. The values are read-only, and held once."""
    if not wanted:
        return {}
    piles = {features: _Pile(features, runtime) for features in wanted}
    framed = [pile for features, pile in piles.items() if features[0].level != "functionals"]
    work = partial(_extract, Store(runtime.cache, device=runtime.device), tuple(piles))
    for arrays in _each("Extracting features", work, clips, runtime):
        for features, pile in piles.items():
            pile.add(arrays[features])
        if sum(len(pile.held) for pile in framed) > HELD_BYTES:
            max(framed, key=lambda pile: len(pile.held)).spill()
    return {features: pile.finish() for features, pile in piles.items()}


def _each(
    title: str, work: Callable[[list[Clip]], list[Item]], clips: Sequence[Clip], runtime: Runtime
) -> Iterator[Item]:
    with runtime.track(title, len(clips)) as tracker:
        jobs = batches(clips, rough_seconds)
        for outcomes in runtime.map(work, jobs, reads=lambda job: (clip.path for clip in job)):
            yield from outcomes
            tracker.advance(len(outcomes))


def _inspect(store: Store, clips: list[Clip]) -> list[Profile | str]:
    found: list[Profile | str] = []
    for clip in clips:
        try:
            found.append(store.profile(clip))
        except InputError as error:
            found.append(str(error))
    return found


def _extract(
    store: Store, wanted: Collection[Input], clips: list[Clip]
) -> list[dict[Input, np.ndarray]]:
    features = features_of(wanted)
    return [assemble(wanted, store.features(clip, features).arrays) for clip in clips]


class _Pile:
    """Rows of clip after clip: in a buffer that grows in place, or in a file once spilled."""

    def __init__(self, features: Input, runtime: Runtime) -> None:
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
                # Workers elsewhere need a name; without one, not even a kill leaves a file behind.
                self._file = cache.scratch(named=self._runtime.scheduler is not None)
            self._file.write(self.held)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"{cache.root}: the frames outgrow memory and do not fit here ({error.strerror}). "
                "Make room, or name a folder on a larger disk with --cache."
            ) from None
        self.held = bytearray()

    def finish(self) -> Inputs:
        values: np.ndarray
        if self._file:
            values = np.memmap(self._file, np.float32, "r")
            weakref.finalize(values.base, self._file.close)
        else:
            values = np.frombuffer(self.held, np.float32)
            values.flags.writeable = False
        spans = np.column_stack([self._borders[:-1], self._borders[1:]]).astype(np.int64)
        return Inputs(values.reshape(-1, self._width), spans)
