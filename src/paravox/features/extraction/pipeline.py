"""Sharing out the work of `extract`: rows in input order, every worker busy, memory bounded.

A short recording is one worker's job. A long one is decoded here, block by block, and its windows
or its finished frames go to the workers piece by piece.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Generic, TypeVar

import numpy as np

from paravox.audio.windows import Windowing
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import acoustic
from paravox.features.cache import FeatureCache
from paravox.features.extraction.request import ExtractionConfig
from paravox.features.extraction.rows import RowMaker, Rows
from paravox.features.jobs import Piece, Step, pieces_along, rough_seconds, share_out
from paravox.features.recordings import Recording, Signal
from paravox.runtime import Runtime

Item = TypeVar("Item")

# Frames of a longer recording are streamed here, instead of being one worker's job.
WHOLE_FRAMES_S = 300.0
# A recording whose windows add up to more audio than this is shared among the workers.
WHOLE_WINDOWS_S = 60.0

# Rows that are finished, or a function with which a worker makes them.
_Pending = Rows | Callable[[], Rows]


def extract_rows(
    sources: Sequence[Clip | Signal], request: ExtractionConfig, runtime: Runtime
) -> Iterator[Rows]:
    return chain.from_iterable(extract_batches(sources, request, runtime, list))


def extract_batches(
    sources: Sequence[Clip | Signal],
    request: ExtractionConfig,
    runtime: Runtime,
    finish: Callable[[list[Rows]], Item],
) -> Iterator[Item]:
    """Yield `finish` of each batch of rows. The workers run it, so it may be costly."""
    store = FeatureCache(runtime.cache, request.rate, request.channel, runtime.device)

    def pieces() -> Iterator[Piece[_Pending]]:
        for source in sources:
            recording = Recording(source, store)
            maker = RowMaker(request, recording.clip, runtime.device)
            try:
                yield from _pieces(maker, recording, threads=runtime.cores > 1)
            except InputError as error:
                yield Piece(maker.empty(error), maker.clip, 0.0)

    # A waiting job holds its samples, and a window can be an hour of them.
    ahead = 1 if request.windowing and request.windowing.window_s > WHOLE_WINDOWS_S else 4
    work, title = partial(_work, finish), "Extracting features"
    return share_out(work, pieces(), runtime, title=title, recordings=len(sources), ahead=ahead)


def signal_rows(signal: Signal, request: ExtractionConfig, device: str) -> Rows:
    """Return the rows of one signal, without windows. It needs no pool and no cache."""
    recording = Recording(signal, FeatureCache(None, request.rate, request.channel, device, run=""))
    return _whole(RowMaker(request, recording.clip, device), recording)


def _work(finish: Callable[[list[Rows]], Item], job: list[_Pending]) -> Item:
    return finish([rows if isinstance(rows, Rows) else rows() for rows in job])


def _deferred(maker: RowMaker, make: Callable[..., Rows], *arguments: object) -> _Pending:
    """Leave a call to a worker. If the input is at fault, it gives an empty row."""
    return partial(_rows_or_empty, maker, partial(make, *arguments))


def _rows_or_empty(maker: RowMaker, make: Callable[[], Rows]) -> Rows:
    try:
        return make()
    except InputError as error:
        return maker.empty(error)


def _pieces(maker: RowMaker, recording: Recording, *, threads: bool) -> Iterable[Piece[_Pending]]:
    request, clip, windowing = maker.request, maker.clip, maker.request.windowing
    whole = _deferred(maker, _whole, maker, recording)
    if request.level == "functionals" and not windowing and isinstance(recording.source, Clip):
        return [Piece(whole, clip, rough_seconds(clip))]

    seconds, rate = recording.measure()
    if any(name in acoustic.LEVELS for name, _ in request.features):
        acoustic.check(0, rate, request.features, complete=False)  # Once, not for every window.
    blocks = _Prefetched(recording) if threads else recording
    if windowing:
        # However short a window is, its row takes as much memory as a second of frames.
        work_s = seconds * max(1.0, max(windowing.window_s, 1.0) / windowing.hop_s)
        if work_s <= WHOLE_WINDOWS_S:
            windows = _deferred(maker, _all_windows, maker, windowing, recording, rate)
            return [Piece(windows, clip, work_s)]
        steps = _window_steps(maker, windowing, blocks, rate)
        return pieces_along(clip, seconds, steps, maker.empty)
    if request.level == "functionals" or seconds <= WHOLE_FRAMES_S:
        return [Piece(whole, clip, seconds)]
    steps = _frame_steps(maker, blocks, rate)
    return pieces_along(clip, seconds, _Prefetched(steps) if threads else steps, maker.empty)


def _whole(maker: RowMaker, recording: Recording) -> Rows:
    return maker.whole(recording.analyse(maker.request.features))


def _all_windows(maker: RowMaker, windowing: Windowing, recording: Recording, rate: int) -> Rows:
    return maker.windows([*windowing.cut(recording, rate)], rate)


def _window_steps(
    maker: RowMaker, windowing: Windowing, blocks: Iterable[np.ndarray], rate: int
) -> Iterator[Step[_Pending]]:
    for first, samples in windowing.cut(blocks, rate):
        rows = _deferred(maker, maker.windows, [(first, samples)], rate)
        yield rows, windowing.window_s, (first + len(samples)) / rate


def _frame_steps(
    maker: RowMaker, blocks: Iterable[np.ndarray], rate: int
) -> Iterator[Step[_Pending]]:
    for rows in maker.stream(blocks, rate):
        yield rows, rows.ends[-1] - rows.starts[0], rows.ends[-1] - maker.clip.start


@dataclass(frozen=True)
class _Prefetched(Generic[Item]):
    """An iterable whose next few items a background thread makes while one is being used."""

    items: Iterable[Item]

    def __iter__(self) -> Iterator[Item]:
        items = iter(self.items)
        with ThreadPoolExecutor(1) as thread:
            coming = deque(thread.submit(next, items, None) for _ in range(3))
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
