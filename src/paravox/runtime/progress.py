"""Progress of work that runs in many threads, and its display on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from paravox.text import duration

QUIET_S = 1.0  # Work that ends sooner shows nothing.
FIRST_LINE_S = 10.0
NEXT_LINE_S = 60.0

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


@contextmanager
def on_stderr(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar in a terminal, and an occasional line in a log or a notebook."""
    in_terminal = sys.stderr.isatty()
    due = QUIET_S if in_terminal else FIRST_LINE_S
    began, done, first = 0.0, 0.0, 0.0
    show: Callable[[float, str], None] | None = None

    def print_line(share: float, left: str) -> None:
        print(f"{title}: {share:.0%}, {left}", file=sys.stderr, flush=True)

    def advance(amount: float) -> None:
        nonlocal began, done, due, first, show
        if not done:
            # The clock starts with the first step, which imports and compiling make no guide.
            began, first = time.monotonic(), amount
        done += amount
        elapsed = time.monotonic() - began
        if elapsed < due or not first < done < total:
            return
        due = elapsed + (0.1 if in_terminal else NEXT_LINE_S)
        show = show or (stack.enter_context(_bar(title)) if in_terminal else print_line)
        show(done / total, f"about {duration(elapsed * (total - done) / (done - first))} left")

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(title: str) -> Iterator[Callable[[float, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[left]}")
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=1.0, left="")
        yield lambda share, left: progress.update(task, completed=share, left=left)
