"""The file that a user names as an output."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from paravox.errors import InputError
from paravox.runtime import atomic_path, require_writable


def output_path(output: str | os.PathLike[str] | None) -> Path | None:
    """Return the path to write to, or None for standard output."""
    if output is None or os.fspath(output) in ("-", "/dev/stdout"):
        return None
    return from_home(output)


def from_home(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`, which would otherwise become a folder of that name."""
    # Path.expanduser would raise an error for a name such as ~draft.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_stream(path: Path) -> bool:
    """Tell a pipe or a device, such as /dev/null, which is written to and never replaced."""
    return path.is_fifo() or path.is_char_device()


def refuse_overwriting(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """Raise `InputError` if the output is one of the inputs, under whatever name."""
    if output is None or not output.is_file():
        return
    for source in inputs:
        with suppress(OSError, ValueError):
            if output.samefile(source):
                raise InputError(f"{output} is one of the inputs. Give the output another name.")


@contextmanager
def destination(path: Path | None) -> Iterator[IO[bytes]]:
    """Open standard output for None, and otherwise a file that appears only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
        return
    with ExitStack() as stack:
        try:
            target = path
            if not is_stream(path):
                require_writable(path.resolve())
                target = stack.enter_context(atomic_path(path.resolve()))
            file = stack.enter_context(target.open("wb"))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        yield file
