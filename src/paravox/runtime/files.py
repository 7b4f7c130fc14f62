"""Writing a file so that its name never holds half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paravox.errors import InputError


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
