"""The one road from recordings to results: in order, on every worker, and in bounded memory.

Short recordings are decoded by the workers, several to a job. A long one is decoded here, block by
block, and its cuts or its finished frames go to the workers piece by piece.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from paravox.audio import RATE, Audio, Recording, Signal
from paravox.audio.cutting import Cutting
from paravox.errors import InputError, NoSpeechError
from paravox.features import registry
from paravox.features.base import Feature
from paravox.features.cache import FeatureCache
from paravox.features.segment import Segment
from paravox.runtime import Runtime
from paravox.runtime.workers import result_of

Result = TypeVar("Result")
Batch = TypeVar("Batch")

# Audio per job: enough to outweigh a job's cost, little enough to share out evenly.
JOB_S = 20.0
# Beyond these lengths, a recording's frames are streamed and its cuts shared among the workers.
WHOLE_FRAMES_S = 300.0
WHOLE_CUTS_S = 60.0


class Failure(NamedTuple):
    """Stands in for the result of audio that could not be analysed. Times are the file's."""

    recording: Recording
    start: float
    end: float  # NaN if the file could not be read that far.
    error: InputError


# From a whole recording, its blocks and their rate to results, each with the time it reaches.
Stream = Callable[[Segment, Iterable[np.ndarray], int], Iterable[tuple[Result, float]]]


class _Piece(NamedTuple, Generic[Result]):
    """The work on a recording, or on a part of one."""

    results: Callable[[], Iterable[Result | Failure]]  # A worker calls it.
    recording: Recording
    seconds: float  # Of audio to work through.
    share: float = 1.0  # Of its recording, for the progress bar.


@dataclass(frozen=True)
class Pipeline(Generic[Result]):
    """Applies `work` to each whole recording, or to each of its cuts: windows or utterances.

    An `InputError` costs one result: a `Failure` takes its place.
    """

    work: Callable[[Segment], Result]
    title: str
    features: Sequence[Feature] = ()  # What `work` computes, to refuse a rate once per recording.
    rate: int | None = RATE
    cutting: Cutting | None = None
    stream: Stream[Result] | None = None  # Takes the place of `work` on long recordings.
    cached: bool = True

    def results(
        self, recordings: Sequence[Recording], runtime: Runtime
    ) -> Iterator[Result | Failure]:
        return chain.from_iterable(self.batches(recordings, runtime, list))

    def batches(
        self,
        recordings: Sequence[Recording],
        runtime: Runtime,
        finish: Callable[[list[Result | Failure]], Batch],
    ) -> Iterator[Batch]:
        """Yield `finish` of each job's results. The workers run it, so it may be costly."""
        cache = FeatureCache(runtime.cache) if runtime.cache and self.cached else None
        plans = (self._plan(recording, cache, runtime) for recording in recordings)
        pieces = next(plans) if len(recordings) == 1 else chain.from_iterable(plans)
        is_short = isinstance(pieces, list) and pieces[0].seconds <= WHOLE_FRAMES_S
        if is_short and not runtime.scheduler:
            yield _run(finish, [*pieces])[0]  # Workers would add much to the time of one clip.
            return
        # A waiting job holds its samples, and a window can be an hour of them.
        ahead = 1 if self.cutting and self.cutting.longest_s > WHOLE_CUTS_S else 4
        with runtime.track(self.title, len(recordings)) as tracker:
            done = runtime.map(partial(_run, finish), _jobs(pieces), ahead=ahead, reads=_files)
            for batch, share in done:
                yield batch
                tracker.advance(share)

    def _plan(
        self, recording: Recording, cache: FeatureCache | None, runtime: Runtime
    ) -> Iterable[_Piece[Result]]:
        """Return a list of one piece, or for a long recording an iterator that decodes it."""
        cutting, device = self.cutting, runtime.device
        whole = partial(self._whole, recording, cache, device)
        rough_s = recording.rough_seconds()
        is_short_array = isinstance(recording.source, Signal) and rough_s <= WHOLE_FRAMES_S
        if not cutting and (not self.stream or is_short_array):
            return [_Piece(whole, recording, rough_s)]
        try:
            header = recording.probe()
            registry.check(self.features, self.rate or header.rate)
        except InputError as error:
            return [_Piece(partial(list, [_rest(recording, 0.0, error)]), recording, 0.0)]
        seconds = header.seconds or math.inf
        # Cuts are made before resampling, so that each equals the same segment.
        rate = header.rate if cutting else self.rate or header.rate
        if cutting:
            work_s = seconds * cutting.work_per_s
            if work_s <= WHOLE_CUTS_S:
                return [_Piece(partial(self._in_turn, recording, rate, device), recording, work_s)]
        elif seconds <= WHOLE_FRAMES_S:
            return [_Piece(whole, recording, seconds)]
        return self._along(recording, rate, seconds, device, prefetch=runtime.cores > 1)

    def _along(
        self, recording: Recording, rate: int, seconds: float, device: str, *, prefetch: bool
    ) -> Iterator[_Piece[Result]]:
        """Yield a piece per cut or streamed result, and one for the rest if the file breaks."""
        whole = Segment(recording, rate)
        blocks = _prefetched(whole.blocks(rate)) if prefetch else whole.blocks(rate)
        reached = 0.0
        try:
            if self.cutting:
                for first, samples in self.cutting.cut(blocks, rate):
                    # A view would keep its block alive.
                    audio = Audio(samples.copy(), rate, rate, whole.clipped)
                    work = partial(self._window, recording, first, audio, device)
                    end = (first + len(samples)) / rate
                    yield _Piece(work, recording, len(samples) / rate, (end - reached) / seconds)
                    reached = end
            elif self.stream:
                for result, end in self.stream(whole, blocks, rate):
                    step = end - reached
                    yield _Piece(partial(list, [result]), recording, step, step / seconds)
                    reached = end
        except InputError as error:
            rest = [_rest(recording, reached, error)]
            yield _Piece(partial(list, rest), recording, 0.0, 1 - reached / seconds)

    def _in_turn(self, recording: Recording, rate: int, device: str) -> Iterator[Result | Failure]:
        for piece in self._along(recording, rate, math.inf, device, prefetch=False):
            yield from piece.results()

    def _whole(
        self, recording: Recording, cache: FeatureCache | None, device: str
    ) -> list[Result | Failure]:
        return [attempt(self.work, Segment(recording, self.rate, cache, device))]

    def _window(
        self, recording: Recording, first: int, audio: Audio, device: str
    ) -> list[Result | Failure]:
        rate = self.rate or audio.rate
        return [attempt(self.work, Segment.window(recording, first, audio, rate, device))]


def attempt(work: Callable[[Segment], Result], segment: Segment) -> Result | Failure:
    try:
        return work(segment)
    except InputError as error:
        return Failure(segment.recording, *segment.span, error.about(segment.recording.name))


def _rest(recording: Recording, from_s: float, error: InputError) -> Failure:
    start, end = recording.file_time(from_s), recording.end or math.nan
    if isinstance(error, NoSpeechError):
        end = recording.end or recording.file_time(error.seconds)
    return Failure(recording, start, end, error.about(recording.name))


def _jobs(pieces: Iterable[_Piece[Result]]) -> Iterator[list[_Piece[Result]]]:
    job: list[_Piece[Result]] = []
    seconds = 0.0
    for piece in pieces:
        job.append(piece)
        seconds += max(piece.seconds, 1.0)
        if seconds >= JOB_S:
            yield job
            job, seconds = [], 0.0
    if job:
        yield job


def _run(
    finish: Callable[[list[Result | Failure]], Batch], job: list[_Piece[Result]]
) -> tuple[Batch, float]:
    results = [result for piece in job for result in piece.results()]
    return finish(results), sum(piece.share for piece in job)


def _files(job: list[_Piece[Result]]) -> set[Path]:
    return {path for piece in job if (path := piece.recording.path)}


def _prefetched(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the blocks while a background thread decodes the next few."""
    make = partial(next, iter(blocks), None)
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(make) for _ in range(3))
        while (block := result_of(coming.popleft())) is not None:
            coming.append(thread.submit(make))
            yield block
