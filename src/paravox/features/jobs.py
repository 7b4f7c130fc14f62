"""Sharing out work on recordings: jobs of a good size, results in order, and progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.runtime import Runtime

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Audio per job: enough to outweigh a job's cost, little enough to share out evenly.
JOB_S = 20.0


class Piece(NamedTuple, Generic[Item]):
    """The work on a recording, or on a part of one."""

    item: Item  # What a worker is given.
    clip: Clip
    seconds: float  # Of audio to work through.
    share: float = 1.0  # Of its recording, for the progress bar.


# A part of a long recording: its item, its seconds of work, and the time in the clip where it ends.
Step = tuple[Item, float, float]


def share_out(
    work: Callable[[list[Item]], Outcome],
    pieces: Iterable[Piece[Item]],
    runtime: Runtime,
    *,
    title: str,
    recordings: int,
    ahead: int = 4,
) -> Iterator[Outcome]:
    """Group the pieces into jobs, and yield `work` of each job's items, in order."""
    with runtime.track(title, recordings) as tracker:
        done = runtime.map(partial(_run, work), _jobs(pieces), ahead=ahead, reads=_files)
        for outcome, share in done:
            yield outcome
            tracker.advance(share)


def pieces_along(
    clip: Clip,
    seconds: float,
    steps: Iterable[Step[Item]],
    rest: Callable[[InputError, float], Item],
) -> Iterator[Piece[Item]]:
    """Yield a piece per step. If the file breaks off, `rest(error, time)` stands for the rest."""
    reached = 0.0
    try:
        for item, work_s, end_s in steps:
            yield Piece(item, clip, work_s, (end_s - reached) / seconds)
            reached = end_s
    except InputError as error:
        yield Piece(rest(error, reached), clip, 0.0, 1 - reached / seconds)


def rough_seconds(clip: Clip) -> float:
    """Guess a clip's length without opening it, at about the byte rate of 16 kHz FLAC."""
    if clip.end is not None:
        return clip.end - clip.start
    with suppress(OSError, ValueError):
        return clip.path.stat().st_size / 20_000
    return 0.0


def _jobs(pieces: Iterable[Piece[Item]]) -> Iterator[list[Piece[Item]]]:
    job: list[Piece[Item]] = []
    seconds = 0.0
    for piece in pieces:
        job.append(piece)
        seconds += max(piece.seconds, 1.0)
        if seconds >= JOB_S:
            yield job
            job, seconds = [], 0.0
    if job:
        yield job


def _run(work: Callable[[list[Item]], Outcome], job: list[Piece[Item]]) -> tuple[Outcome, float]:
    return work([piece.item for piece in job]), sum(piece.share for piece in job)


def _files(job: list[Piece[Item]]) -> set[Path]:
    return {piece.clip.path for piece in job}
