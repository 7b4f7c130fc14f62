"""A clip's features and profile, from the cache where it has them."""

import hashlib
import json
import secrets
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from paravox import audio
from paravox.corpus import Clip
from paravox.features.analysis import Analysis, analyse_clip
from paravox.features.base import Feature
from paravox.features.registry import ENCODERS, VERSION, family
from paravox.features.stats import AudioStats, profile
from paravox.runtime import Cache, digest, source_digest
from paravox.runtime.cache import Arrays

# What a file system says of a file's state: inode, size, and two times of change.
_Stamp = tuple[int, int, int, int]

# Threads that meet segments of one file wait for the first of them to hash it.
_HASHING = [threading.Lock() for _ in range(61)]


@dataclass(frozen=True)
class FeatureCache:
    """One run's way to the cache. Keys hold a file's bytes, never its name or its date."""

    cache: Cache | None
    rate: int | None = audio.RATE
    channel: int | None = None
    device: str = "cpu"
    run: str = field(default_factory=secrets.token_hex)  # Files' hashes are trusted for one run.

    def features(self, clip: Clip, features: Sequence[Feature]) -> Analysis:
        worthwhile = [feature for feature in features if family(feature.name).cached]
        shelf = self._shelf(clip) if worthwhile else None
        arrays, size = {}, [0, 0]
        for feature in worthwhile:
            if shelf and (entry := shelf.get(*self._maker(feature))):
                arrays[feature], size = entry["values"], entry["size"].tolist()

        if missing := [feature for feature in features if feature not in arrays]:
            computed, *size = analyse_clip(clip, missing, self.rate, self.channel, self.device)
            for feature, values in zip(missing, computed, strict=True):
                arrays[feature] = values
                if shelf and feature in worthwhile:
                    entry = {"values": values, "size": np.array(size)}
                    shelf.put(*self._maker(feature), entry)
        return Analysis([arrays[feature] for feature in features], *size)

    def profile(self, clip: Clip) -> AudioStats:
        shelf = self._shelf(clip)
        if shelf and (entry := shelf.get("stats", None)):
            return AudioStats(*json.loads(entry["json"].tobytes()))
        found = profile(audio.read(clip, rate=self.rate, channel=self.channel), clip.name)
        if shelf:
            text = json.dumps(astuple(found)).encode()
            shelf.put("stats", None, {"json": np.frombuffer(text, np.uint8)})
        return found

    def _maker(self, feature: Feature) -> tuple[str, object]:
        """Return the module that computes a feature, and the settings that its values depend on."""
        kin = family(feature.name)
        return kin.module_name, (feature, self.device) if kin is ENCODERS else feature

    def _shelf(self, clip: Clip) -> "_Shelf | None":
        # Whatever is wrong with a file, reading the clip will say it.
        if self.cache is None or (stamp := _stamp(clip.path)) is None:
            return None
        try:
            if clip.start or clip.end is not None:
                with _HASHING[hash(clip.path) % len(_HASHING)]:
                    content = _hash_once(clip.path, stamp, self.run)
            else:
                content = _hash(clip.path)
        except OSError:
            return None
        samples = digest(content, clip.start, clip.end, self.rate, self.channel)
        return _Shelf(self.cache, samples, clip.path, stamp)


@dataclass(frozen=True)
class _Shelf:
    """The cache's entries for one clip, each made by a module of this package."""

    cache: Cache
    samples: str
    path: Path
    stamp: _Stamp

    def get(self, module: str, settings: object) -> Arrays | None:
        return self.cache.get(digest(self.samples, _code_version(module), settings))

    def put(self, module: str, settings: object, entry: Arrays) -> None:
        # A file that changed after it was hashed would leave new values under the old key.
        if _stamp(self.path) == self.stamp:
            self.cache.put(digest(self.samples, _code_version(module), settings), entry)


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
def _code_version(module: str) -> str:
    """Return a key that changes with this file, the decoder, and a part of `features`."""
    place = Path(__file__).with_name(module)
    code = source_digest(place) if place.is_dir() else place.with_suffix(".py").read_bytes()
    decoder = source_digest(Path(audio.__file__).parent), soundfile.__libsndfile_version__
    return digest(VERSION, Path(__file__).read_bytes(), code, decoder, soxr.__version__)
