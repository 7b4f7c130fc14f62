"""Grouping clips into jobs of a good size."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from paravox.corpus import Clip

Item = TypeVar("Item")

# Audio per job: enough to outweigh a job's cost, little enough to share out evenly.
JOB_S = 20.0


def batches(items: Iterable[Item], seconds: Callable[[Item], float]) -> Iterator[list[Item]]:
    """Group items, in order, into jobs of about `JOB_S` seconds of audio."""
    batch: list[Item] = []
    total = 0.0
    for item in items:
        batch.append(item)
        total += max(seconds(item), 1.0)
        if total >= JOB_S:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch


def rough_seconds(clip: Clip) -> float:
    """Guess a clip's length without opening it, at about the byte rate of 16 kHz FLAC."""
    if clip.end is not None:
        return clip.end - clip.start
    with suppress(OSError, ValueError):
        return clip.path.stat().st_size / 20_000
    return 0.0
