"""Finished work, kept under a key of everything that it depends on."""

import hashlib
import os
import re
import shutil
import tempfile
import threading
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
import platformdirs
import safetensors.numpy

from paravox.errors import InputError
from paravox.runtime.outputs import atomic_path, from_home

Arrays = dict[str, np.ndarray]

DEFAULT_GB = 10
_LARGEST_SHARE = 0.25  # Of the cap, for one entry: a larger one would push out too many others.
_TRIMMED_SHARE = 0.8
_LEFT_FREE_BYTES = 500_000_000
_BLOCK_BYTES = 4096

# A user may name a folder that holds other files, so only files with these names are ever deleted.
_SUFFIX = ".paravox-cache"
_OWN_NAME = re.compile(rf".+{re.escape(_SUFFIX)}(\.\w+\.partial)?")
_SCRATCH_PREFIX = "paravox-frames-"
_SCRATCH_LIFE_S = 7 * 24 * 3600  # A younger scratch file may belong to a run that is still going.

_TRIMMING = threading.Lock()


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
    return from_home(os.environ.get("PARAVOX_CACHE") or platformdirs.user_cache_dir("paravox"))


class Cache:
    """A folder of arrays with a size cap. An entry that cannot be read or written is a miss.

    Any number of threads and processes may share it without a lock: an entry appears whole or not
    at all, and carries a checksum. Past `most_bytes`, those unused for longest are deleted.
    """

    def __init__(self, root: Path, most_bytes: int | None = None) -> None:
        self.root = root.absolute()  # A cluster's workers run in other folders.
        self.most_bytes = _configured_bytes() if most_bytes is None else most_bytes
        self._entries = self.root / "entries"
        self._tally = self._entries / f"tally{_SUFFIX}"

    def get(self, key: str) -> Arrays | None:
        path = self._path(key)
        try:
            with path.open("rb", buffering=0) as file:
                checksum, content = file.read(4), file.read()
        except OSError:
            return None
        if not content or checksum != _checksum(content):
            return None
        with suppress(OSError):  # A read-only cache still serves.
            os.utime(path)
        return safetensors.numpy.load(content)

    def put(self, key: str, arrays: Arrays) -> None:
        if sum(array.nbytes for array in arrays.values()) > self.most_bytes * _LARGEST_SHARE:
            return
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        content = safetensors.numpy.save(contiguous)
        with suppress(OSError):
            with atomic_path(self._path(key)) as partial:
                if shutil.disk_usage(partial.parent).free < len(content) + _LEFT_FREE_BYTES:
                    raise OSError("The results need the rest of the disk.")
                partial.write_bytes(_checksum(content) + content)
            # The tally grows by a byte per block stored, so that no run has to walk the folder.
            with self._tally.open("ab", buffering=0) as tally:
                tally.write(bytes(_blocks(len(content) + 4)))
                full = tally.tell() * _BLOCK_BYTES > self.most_bytes
            if full:
                self._trim()

    def scratch(self, *, named: bool) -> IO[bytes]:
        """Open a file on the cache's disk that is deleted when it is closed."""
        self.root.mkdir(parents=True, exist_ok=True)
        self._delete_old_scratch()
        opener = tempfile.NamedTemporaryFile if named else tempfile.TemporaryFile
        return opener(dir=self.root, prefix=_SCRATCH_PREFIX)

    def _path(self, key: str) -> Path:
        return self._entries / key[:2] / f"{key}{_SUFFIX}"

    def _delete_old_scratch(self) -> None:
        """Delete the named scratch files that killed runs had no chance to close."""
        for path in self.root.glob(f"{_SCRATCH_PREFIX}????????"):
            with suppress(OSError):
                if time.time() - path.lstat().st_mtime > _SCRATCH_LIFE_S:
                    path.unlink()

    def _trim(self) -> None:
        with _TRIMMING:
            if self._tally.stat().st_size * _BLOCK_BYTES <= self.most_bytes:
                return  # Another thread has just done it.
            self._delete_old_scratch()
            found = []
            for path in self._entries.glob("??/*"):
                if _OWN_NAME.fullmatch(path.name):
                    with suppress(OSError):
                        stat = path.lstat()
                        found.append((stat.st_mtime_ns, _blocks(stat.st_size), path))
            found.sort(reverse=True)
            held = sum(blocks for _, blocks, _ in found)
            while held * _BLOCK_BYTES > self.most_bytes * _TRIMMED_SHARE:
                _, blocks, path = found.pop()
                with suppress(OSError):
                    path.unlink()
                held -= blocks
            os.truncate(self._tally, held)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _configured_bytes() -> int:
    setting = os.environ.get("PARAVOX_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if float(setting) >= 0:
            return int(float(setting) * 1e9)
    raise InputError(
        f"PARAVOX_CACHE_GB is {setting!r}. Set it to a number of gigabytes, such as 10."
    )
