"""Finding recordings: those in a folder, and those that a table from any system names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from unicodedata import normalize

from paravox.errors import InputError

_AUDIO_EXTENSIONS = """
    3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape au avi awb bwf caf flac flv m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpeg mpg mts nist oga ogg opus rf64 snd sph w64 wav wave weba webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _AUDIO_EXTENSIONS.split())
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def suffix_of(name: str) -> str:
    return "." + name.rpartition(".")[2].lower()


def list_audio(folder: Path) -> list[str]:
    """Return the recordings under a folder, relative to it and sorted. Hidden ones are left out."""

    def walk(inside: str, above: tuple[str, ...]) -> Iterable[str]:
        here = os.path.realpath(folder / inside)
        if here in above:  # A link back up.
            return
        with os.scandir(here) as scan:
            entries = [entry for entry in scan if not entry.name.startswith((".", "__MACOSX"))]
        for entry in entries:
            if entry.is_dir():
                yield from walk(f"{inside}{entry.name}/", (*above, here))
            elif suffix_of(entry.name) in AUDIO_SUFFIXES:
                yield inside + entry.name

    try:
        return sorted(walk("", ()))
    except OSError as error:
        raise InputError(f"{error.filename}: it cannot be listed ({error.strerror}).") from None


def locate(names: Iterable[str], roots: Sequence[Path]) -> tuple[dict[str, Path], list[str]]:
    """Return a path for each name, under the first root that has it; and the names not found.

    A table from Windows or macOS is read as it would be there: either slash, any letter case.
    Without roots, the names come from this computer, and are neither adapted nor checked.
    """
    names = list(dict.fromkeys(names))
    finder = _Finder(roots or [Path()])
    paths = {name: finder.find(name) for name in names} if roots else {}
    foreign = [name for name, path in paths.items() if not path and _WINDOWS_ROOT.match(name)]
    if prefix := finder.foreign_prefix(foreign):
        paths |= {name: finder.find(name.removeprefix(prefix)) for name in foreign}
    missing = [name for name, path in paths.items() if not path]
    return {name: paths.get(name) or finder.expected(name) for name in names}, missing


class _Folder:
    """Listed once, which is much quicker than asking for each file, above all on a network."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with suppress(ValueError):  # No folder can have such a name, so its files are missing.
            self.path = Path(os.path.realpath(path))

    @cached_property
    def _names(self) -> set[str]:
        try:
            return set(os.listdir(self.path))  # noqa: PTH208
        except (OSError, ValueError):
            return set()

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for name in self._names:
            by_key[_file_key(name)].append(name)
        return by_key

    def entry(self, name: str) -> Path | None:
        # A folder may forbid listing and still allow opening its files.
        if name in self._names or os.path.exists(self.path / name):  # noqa: PTH110
            return self.path / name
        similar = self._names_by_key.get(_file_key(name), [])
        return self.path / similar[0] if len(similar) == 1 else None


class _Finder:
    """Looks for files below the roots, and remembers the folders on the way."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._folder = cache(_Folder)
        self._as_spelled = cache(lambda folder: self._folder(roots[0] / folder))
        self._candidates = cache(self._existing_folders)

    def expected(self, name: str) -> Path:
        folder, slash, file = name.rpartition("/")
        return self._as_spelled(folder + slash).path / file

    def find(self, name: str) -> Path | None:
        folder, slash, file = name.replace("\\", "/").rpartition("/")
        for candidate in self._candidates(folder + slash):
            if path := candidate.entry(file):
                return path
        return None

    def foreign_prefix(self, names: list[str]) -> str:
        """Return the start that paths from another computer share, up to where our root is.

        All lose the same start, so that two of them can never land on one file.
        """
        shared = os.path.commonprefix(names)  # noqa: RUF071 - it is cut at a slash below.
        for slash in re.finditer(r"[\\/]+", shared):
            if any(self.find(name[slash.end() :]) for name in names[:20]):
                return shared[: slash.end()]
        return ""

    def _existing_folders(self, folder: str) -> list[_Folder]:
        found = []
        for root in self._roots:
            path: Path | None = root
            for part in Path(folder).parts:
                path = path and self._folder(path).entry(part)
            if path:
                found.append(self._folder(path))
        return found


def _file_key(name: str) -> str:
    return normalize("NFC", name).casefold().strip()
