"""A whole corpus through the pipeline: for its audit, and as the systems' inputs."""

import tempfile
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from paravox.audio import Recording
from paravox.audio.augmentation import Copy, NoiseBank
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features.base import FeatureSpec
from paravox.features.batch import FeatureBatch
from paravox.features.cautions import CautionLog
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.registry import cautions, columns
from paravox.features.segment import Segment
from paravox.features.stats import AudioStats
from paravox.runtime import Cache, Runtime

# Frames beyond this go to a memory-mapped file. The operating system keeps as much of that in
# memory as it can spare, so a low bound costs a large machine nothing.
HELD_BYTES = 1 << 30
_SPEECH_CLIPS = 40  # The most clips whose share of speech is measured.

# The inputs wanted of each copy and, under None, of the clips as they are.
Versions = Mapping[Copy | None, Collection[FeatureSpec]]
MakeVersion = Callable[[Segment, Copy | None, NoiseBank], Segment]


def inspect_clips(
    clips: Sequence[Clip], runtime: Runtime, *, with_speech: bool = False
) -> list[AudioStats | str]:
    """Return each clip's statistics, or the reason why it cannot be analysed.

    `with_speech`, a few clips from all over the corpus also have their `speech_share`.
    """
    sampled = range(0, len(clips), len(clips) // _SPEECH_CLIPS + 1) if with_speech else range(0)
    pipeline = Pipeline(partial(_stats, sampled), "Reading audio")
    recordings = [replace(Recording.of(clip), place=place) for place, clip in enumerate(clips)]
    found = pipeline.results(recordings, runtime)
    return [str(one.error) if isinstance(one, Failure) else one for one in found]


def _stats(sampled: range, segment: Segment) -> AudioStats:
    return segment.stats(with_fingerprint=True, with_speech=segment.recording.place in sampled)


def extract_inputs(
    clips: Sequence[Clip], specs: Collection[FeatureSpec], runtime: Runtime
) -> dict[FeatureSpec, FeatureBatch]:
    """Return each input of every clip. The values are read-only, and held once."""
    return extract_versions(clips, {None: specs}, NoiseBank(), runtime)[None] if specs else {}


def _copy_of(segment: Segment, copy: Copy | None, noises: NoiseBank) -> Segment:
    return segment.changed(partial(copy.of, noises=noises), (copy, noises.key)) if copy else segment


def extract_versions(
    clips: Sequence[Clip],
    versions: Versions,
    noises: NoiseBank,
    runtime: Runtime,
    make: MakeVersion = _copy_of,
) -> dict[Copy | None, dict[FeatureSpec, FeatureBatch]]:
    """Return the inputs of the clips and of their copies, made from one decoding of each.

    All versions of an input share their `values`. A test clip's copies have no rows.
    """
    buffers = {spec: _RowBuffer(spec, runtime) for specs in versions.values() for spec in specs}
    framed = [buffer for spec, buffer in buffers.items() if spec[0].level != "functionals"]
    pipeline = Pipeline(partial(_versions_of, versions, noises, make), "Extracting features")
    results, log = pipeline.results([*map(Recording.of, clips)], runtime), CautionLog()
    for clip, found in zip(clips, results, strict=True):
        if isinstance(found, Failure):
            raise found.error
        log.add(clip.name, cautions(found.get(None, {})))
        for copy, specs in versions.items():
            for spec in specs:
                buffers[spec].add(found[copy][spec] if copy in found else np.empty(0))
        if sum(len(buffer.held) for buffer in framed) > HELD_BYTES:
            max(framed, key=lambda buffer: len(buffer.held)).spill()
    log.warn()
    batches: dict[Copy | None, dict[FeatureSpec, FeatureBatch]] = {copy: {} for copy in versions}
    for spec, buffer in buffers.items():
        in_turn, copies = buffer.finish(), [copy for copy in versions if spec in versions[copy]]
        for place, copy in enumerate(copies):
            batches[copy][spec] = in_turn.take(slice(place, None, len(copies)))
    return batches


def _versions_of(
    versions: Versions, noises: NoiseBank, make: MakeVersion, segment: Segment
) -> dict[Copy | None, dict[FeatureSpec, np.ndarray]]:
    is_test = (clip := segment.recording.clip) and clip.partition == "test"
    return {
        copy: make(segment, copy, noises).inputs([*specs])
        for copy, specs in versions.items()
        if not (copy and is_test)
    }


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
