"""Progress of work that runs in many threads, told to whoever displays it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from typing import Any

# Called with a title and a total; yields the function that advances the bar by an amount.
Display = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]


@contextmanager
def no_display(title: str, total: float) -> Iterator[Callable[[float], None]]:
    yield lambda amount: None


class Tracker:
    """One bar. Once it is closed, work that still reports to it is stopped."""

    def __init__(self, advance: Callable[[float], None]) -> None:
        self._advance = advance
        self._lock = threading.Lock()
        self.closed = False

    def advance(self, amount: float = 1.0) -> None:
        if self.closed:
            raise CancelledError
        with self._lock:
            self._advance(amount)

    def part(self, size: float) -> "Part":
        return Part(self.advance, size)


class Part:
    """One job's share of a bar."""

    def __init__(self, advance: Callable[[float], None] | None = None, size: float = 1.0) -> None:
        self._advance = advance
        self._size = size
        self._reached = 0.0

    def reach(self, fraction: float) -> None:
        """Say how much of the job is done. Call it often: Ctrl-C stops a job here."""
        step = max(0.0, fraction - self._reached)
        self._reached += step
        if self._advance:
            self._advance(step * self._size)

    def part(self, share: float) -> "Part":
        """Return the part for a stage that makes up `share` of this job."""
        return Part(lambda amount: self.reach(self._reached + amount), share)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy that is sent to another machine reports to nobody.
        return Part, ()
