"""Writing a file so that its name never holds half of it, and nothing is lost."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from paravox.errors import InputError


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


def require_writable(path: Path) -> None:
    """Refuse a file that could not be written, before the work that fills it. Creates nothing."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    nearest = next(folder for folder in path.parents if os.path.lexists(folder))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes `path`'s place if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
