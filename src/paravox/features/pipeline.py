"""Sharing out the work of `extract`: rows in input order, every worker busy, memory bounded.

A short recording is one worker's job. A long one is decoded here, block by block, and its windows
or its finished frames go to the workers piece by piece.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import acoustic
from paravox.features.jobs import batches, rough_seconds
from paravox.features.recordings import Recording, Signal
from paravox.features.request import Request
from paravox.features.rows import RowMaker, Rows
from paravox.features.store import Store
from paravox.features.windows import Windowing
from paravox.runtime import Runtime

Item = TypeVar("Item")

# Frames of a longer recording are streamed, which takes it out of the workers' hands.
WHOLE_FRAMES_S = 300.0
# A recording whose windows add up to more audio than this is shared among the workers.
WHOLE_WINDOWS_S = 60.0


# Part of a long recording: its rows, its seconds of work, and the time that it reaches.
_Step = tuple[Rows | Callable[[], Rows], float, float]


class _Piece(NamedTuple):
    maker: RowMaker
    rows: Rows | Callable[[], Rows]  # Finished, or for a worker to make.
    seconds: float  # Of audio to work through.
    share: float = 1.0  # Of its recording.


def extract_rows(
    sources: Sequence[Clip | Signal],
    request: Request,
    runtime: Runtime,
    finish: Callable[[list[Rows]], Item],
) -> Iterator[tuple[Item, list[str]]]:
    """Yield what the workers make of each batch of rows with `finish`, and the batch's problems."""
    store = Store(runtime.cache, request.rate, request.channel, runtime.device)

    def pieces() -> Iterator[_Piece]:
        for source in sources:
            recording = Recording(source, store)
            maker = RowMaker(request, recording.clip, runtime.device)
            try:
                yield from _pieces(maker, recording, threads=runtime.cores > 1)
            except InputError as error:
                yield _Piece(maker, maker.empty(error), 0.0)

    jobs = batches(pieces(), lambda piece: piece.seconds)
    # A waiting job holds its samples, and a window can be an hour of them.
    ahead = 1 if request.windowing and request.windowing.window_s > WHOLE_WINDOWS_S else 4
    done = runtime.map(partial(_work, finish), jobs, ahead=ahead, reads=_files)
    with runtime.track("Extracting features", len(sources)) as tracker:
        for finished, problems, share in done:
            yield finished, problems
            tracker.advance(share)


def signal_rows(signal: Signal, request: Request, device: str) -> Rows:
    """Return the rows of one signal, without windows. It needs no pool and no cache."""
    recording = Recording(signal, Store(None, request.rate, request.channel, device, run=""))
    return _whole(RowMaker(request, recording.clip, device), recording)


def _files(pieces: list[_Piece]) -> set[Path]:
    return {piece.maker.clip.path for piece in pieces}


def _work(
    finish: Callable[[list[Rows]], Item], pieces: list[_Piece]
) -> tuple[Item, list[str], float]:
    made = []
    for piece in pieces:
        try:
            made.append(piece.rows if isinstance(piece.rows, Rows) else piece.rows())
        except InputError as error:
            made.append(piece.maker.empty(error))
    problems = [rows.problem for rows in made if rows.problem]
    return finish(made), problems, sum(piece.share for piece in pieces)


def _pieces(maker: RowMaker, recording: Recording, *, threads: bool) -> Iterator[_Piece]:
    request, source = maker.request, recording.source
    whole = partial(_whole, maker, recording)
    if request.level == "functionals" and not request.windowing and isinstance(source, Clip):
        yield _Piece(maker, whole, rough_seconds(source))
        return

    seconds, rate = recording.measure()
    if any(name in acoustic.LEVELS for name, _ in request.features):
        acoustic.check(0, rate, request.features, complete=False)  # Once, not for every window.
    blocks = _Ahead(recording) if threads else recording
    if windowing := request.windowing:
        # However short a window is, its row takes as much memory as a second of frames.
        window_s = max(windowing.window_s, 1.0)
        if (work_s := seconds * max(1.0, window_s / windowing.hop_s)) <= WHOLE_WINDOWS_S:
            yield _Piece(maker, partial(_all_windows, maker, windowing, recording, rate), work_s)
            return
        steps = _window_steps(maker, windowing, blocks, rate)
    elif request.level == "functionals" or seconds <= WHOLE_FRAMES_S:
        yield _Piece(maker, whole, seconds)
        return
    else:
        steps = _frame_steps(maker, blocks, rate)
        steps = iter(_Ahead(steps)) if threads else steps

    reached = 0.0
    try:
        for rows, work_s, end_s in steps:
            yield _Piece(maker, rows, work_s, (end_s - reached) / seconds)
            reached = end_s
    except InputError as error:
        rest = maker.empty(error, round(maker.clip.start + reached, 9))
        yield _Piece(maker, rest, 0.0, 1 - reached / seconds)


def _whole(maker: RowMaker, recording: Recording) -> Rows:
    return maker.whole(recording.analyse(maker.request.features))


def _all_windows(maker: RowMaker, windowing: Windowing, recording: Recording, rate: int) -> Rows:
    return maker.windows([*windowing.cut(recording, rate)], rate)


def _window_steps(
    maker: RowMaker, windowing: Windowing, blocks: Iterable[np.ndarray], rate: int
) -> Iterator[_Step]:
    for first, samples in windowing.cut(blocks, rate):
        rows = partial(maker.windows, [(first, samples)], rate)
        yield rows, windowing.window_s, (first + len(samples)) / rate


def _frame_steps(maker: RowMaker, blocks: Iterable[np.ndarray], rate: int) -> Iterator[_Step]:
    for rows in maker.stream(blocks, rate):
        yield rows, rows.ends[-1] - rows.starts[0], rows.ends[-1] - maker.clip.start


@dataclass(frozen=True)
class _Ahead(Generic[Item]):
    """Items that a thread of their own makes while the ones before are being used."""

    items: Iterable[Item]

    def __iter__(self) -> Iterator[Item]:
        items = iter(self.items)
        with ThreadPoolExecutor(1) as thread:
            coming = deque(thread.submit(next, items, None) for _ in range(3))
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
