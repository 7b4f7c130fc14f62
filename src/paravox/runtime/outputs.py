"""Writing a file so that its name never holds half of it, and nothing is lost."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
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


def is_among(path: Path, files: Iterable[str | os.PathLike[str]]) -> bool:
    """Tell whether a file is one of `files`, under whatever name."""
    for file in files:
        with suppress(OSError, ValueError):
            if path.samefile(file):
                return True
    return False


def check_output(
    path: Path | None,
    inputs: Iterable[str | os.PathLike[str]],
    is_earlier: Callable[[Path], bool] = lambda path: False,
    *,
    force: bool,
) -> None:
    """Refuse a path that cannot be written, or where writing would lose something.

    Only a file that `is_earlier` takes for an earlier output of the same kind is replaced unasked.
    Call this before the work. It creates nothing.
    """
    if path is None or is_stream(path):
        return
    require_writable(path)
    if not path.exists():
        return
    if is_among(path, inputs):
        raise InputError(f"{path} is one of the inputs. Give the output another name.")
    with suppress(OSError):
        if force or not path.stat().st_size or is_earlier(path):
            return
    raise InputError(
        f"{path} exists, and cannot be recognised as an earlier output of this kind. "
        "Give the output another name, or add --force to replace it."
    )


@contextmanager
def destination(path: Path | None) -> Iterator[IO[bytes]]:
    """Open standard output for None, and otherwise a file that appears only once it is whole."""
    if path is None:
        with blame_full_disk("standard output"):
            yield sys.stdout.buffer
        return
    with blame_full_disk(path), ExitStack() as stack:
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
    """Yield a path to write to. It takes `path`'s place and mode if the block ends well."""
    partial = _partial(path)
    with blame_full_disk(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.exists():
                partial.touch(0o600)  # What will be private is private while it is written.
            yield partial
            with suppress(OSError):  # Nothing is replaced, or the file system has no modes.
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def replace_together(new: Mapping[Path, Path], remove: Iterable[Path] = ()) -> None:
    """Move each new file to the name that is its key, and remove others: all of it, or nothing."""
    aside = {old: _partial(old) for old in (*new, *remove) if os.path.lexists(old)}
    with ExitStack() as undo:
        for old, hidden in aside.items():
            old.replace(hidden)  # On Windows, this fails if another program has the file open.
            undo.callback(hidden.replace, old)
        for path, made in new.items():
            path.parent.mkdir(exist_ok=True)
            with suppress(KeyError, OSError):
                shutil.copymode(aside[path], made)
            made.replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
    for hidden in aside.values():
        hidden.unlink()


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")


@contextmanager
def blame_full_disk(place: str | Path) -> Iterator[None]:
    """Name the place that is being written to, which the error of a failed write does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(error.errno, os.strerror(error.errno), os.fspath(place)) from None
