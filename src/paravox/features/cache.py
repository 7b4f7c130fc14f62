"""What has been computed of a file, kept under its bytes and never its name or its date."""

import hashlib
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path

import soundfile
import soxr

from paravox.audio import Recording
from paravox.runtime import Cache, digest, source_digest
from paravox.runtime.cache import Arrays

# What a file system says of a file's state: inode, size, and two times of change.
_Stamp = tuple[int, int, int, int]

# Threads that meet segments of one file wait for the first of them to hash it.
_HASHING = [threading.Lock() for _ in range(61)]


@dataclass(frozen=True)
class Entries:
    """The cache's entries for one recording's samples, each under the settings that made it."""

    cache: Cache
    samples: str
    path: Path
    stamp: _Stamp

    def of_changed(self, change: object) -> "Entries":
        """Return the entries for what a change, known by its `repr`, makes of these samples."""
        return replace(self, samples=digest(self.samples, change))

    def get(self, settings: object) -> Arrays | None:
        return self.cache.get(digest(self.samples, settings))

    def put(self, settings: object, entry: Arrays) -> None:
        # A file that changed after it was hashed would leave new values under the old key.
        if _stamp(self.path) == self.stamp:
            self.cache.put(digest(self.samples, settings), entry)


@dataclass(frozen=True)
class FeatureCache:
    cache: Cache
    run: str = field(default_factory=secrets.token_hex)  # Files' hashes are trusted for one run.

    def entries(self, recording: Recording, rate: int | None) -> Entries | None:
        """Return None for what is no file. Whatever is wrong with one, reading it will say."""
        if (path := recording.path) is None or (stamp := _stamp(path)) is None:
            return None
        try:
            if recording.start or recording.end is not None:
                with _HASHING[hash(path) % len(_HASHING)]:
                    content = _hash_once(path, stamp, self.run)
            else:
                content = _hash(path)
        except OSError:
            return None
        part = recording.start, recording.end, recording.channel
        return Entries(self.cache, digest(content, part, rate, _code_version()), path, stamp)


def _stamp(path: Path) -> _Stamp | None:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            stat = path.stat()
            return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return None


def _hash(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1 << 16)
def _hash_once(path: Path, stamp: _Stamp, run: str) -> str:
    return _hash(path)


@cache
def _code_version() -> str:
    """Return a key that changes with any code that decodes or computes."""
    root = Path(__file__).parents[1]
    code = [source_digest(root / package) for package in ("audio", "features", "simd")]
    return digest(code, soundfile.__libsndfile_version__, soxr.__version__)
