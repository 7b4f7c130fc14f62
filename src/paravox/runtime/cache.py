"""Finished work, kept under a key of everything that it depends on."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy
from safetensors import SafetensorError

from paravox.runtime.files import atomic_path

Arrays = dict[str, np.ndarray]


def digest(*parts: object) -> str:
    """Return a key for arrays, by their content, and other values, by their `repr`."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(repr(part).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:32]


@cache
def source_digest(package: Path) -> str:
    """Return a key that changes with any source file below `package`."""
    return digest(*(file.read_bytes() for file in sorted(package.rglob("*.py"))))


def cache_root() -> Path:
    return Path(os.environ.get("PARAVOX_CACHE") or platformdirs.user_cache_dir("paravox"))


class Cache:
    """A folder of safetensors files. An entry that cannot be read or written is a miss."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def get(self, key: str) -> Arrays | None:
        try:
            return safetensors.numpy.load(self._path(key).read_bytes())
        except (OSError, SafetensorError):
            return None

    def put(self, key: str, arrays: Arrays) -> None:
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        with suppress(OSError), atomic_path(self._path(key)) as partial:
            partial.write_bytes(safetensors.numpy.save(contiguous))

    def _path(self, key: str) -> Path:
        return self.root / "entries" / key[:2] / f"{key}.safetensors"
