"""Progress on standard error: a bar in a terminal, an occasional line in a log or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from paravox.text import duration

QUIET_S = 1.0  # Work that ends sooner shows nothing.
FIRST_LINE_S = 10.0
NEXT_LINE_S = 60.0


@contextmanager
def on_stderr(title: str, total: float) -> Iterator[Callable[[float], None]]:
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
