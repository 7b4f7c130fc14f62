"""Messages on standard error and tables on standard output."""

import logging
import sys
from collections.abc import Iterable, Sequence

from paravox.text import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_messages(*, quiet: bool) -> None:
    logger = logging.getLogger("paravox")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Draw a table for a person to read."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(printable(name), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)
