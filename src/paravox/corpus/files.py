"""Opening text, listing recordings, and finding the files that a table names."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from os.path import exists
from pathlib import Path
from unicodedata import normalize

from paravox.errors import InputError

_AUDIO_EXTENSIONS = """
    3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape au avi awb bwf caf flac flv m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpeg mpg mts nist oga ogg opus rf64 snd sph w64 wav wave weba webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _AUDIO_EXTENSIONS.split())
MOST_TABLE_BYTES = 500_000_000  # Some five million rows.

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror} (looked for {path.absolute()}).") from None
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{path}: it has {size // 10**6:,} MB, and a table may have "
            f"{MOST_TABLE_BYTES // 10**6}. Keep only the columns that describe the clips."
        )


def read_text(path: Path, encoding: str) -> str:
    check_file(path)
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from None
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is not {encoding.upper()}. Save it as CSV UTF-8, or "
            "name its encoding: --encoding cp1252 for Excel's CSV on Western Windows, "
            "--encoding utf-16 for its Unicode Text."
        ) from None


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
    finder = _Finder(roots or [Path()])
    paths = {name: finder.absolute(name) for name in dict.fromkeys(names)}
    missing = [name for name, path in paths.items() if roots and not exists(path)]  # noqa: PTH110
    drive = finder.foreign_prefix([name for name in missing if _WINDOWS_ROOT.match(name)])
    found = {name: path for name in missing if (path := finder.find(name.removeprefix(drive)))}
    located = {name: finder.as_path(path) for name, path in (paths | found).items()}
    return located, [name for name in missing if name not in found]


class _Finder:
    """Works on strings and remembers folders, which `Path` would do several times more slowly."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [f"{root}/" for root in roots]
        self._entries = cache(_entries_by_key)
        self._folder = cache(_real_folder)
        self._parsed = cache(Path)

    def as_path(self, absolute: str) -> Path:
        folder, slash, file = absolute.rpartition("/")
        return self._parsed(folder + slash) / file

    def absolute(self, name: str, root: str = "") -> str:
        folder, slash, file = name.rpartition("/")
        return self._folder(root or self._roots[0], folder + slash) + file

    def find(self, name: str) -> str | None:
        name = name.replace("\\", "/")
        for root in self._roots:
            if exists(path := self.absolute(name, root)):  # noqa: PTH110
                return path
            if respelled := self._respelled(Path(root), Path(name)):
                return self.absolute(respelled.absolute().as_posix())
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

    def _respelled(self, path: Path, relative: Path) -> Path | None:
        for part in relative.parts:
            if part in ("..", relative.anchor):
                path /= part
                continue
            similar = self._entries(path).get(_file_key(part), [])
            if part not in similar and len(similar) != 1:
                return None
            path /= part if part in similar else similar[0]
        return path


def _real_folder(root: str, folder: str) -> str:
    path = Path(root, folder)
    with suppress(ValueError):  # No folder can have such a name, so it is reported as missing.
        path = Path(os.path.realpath(path))
    return f"{path.absolute()}/"


def _entries_by_key(folder: Path) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    try:
        for entry in folder.iterdir():
            entries.setdefault(_file_key(entry.name), []).append(entry.name)
    except OSError:
        return {}
    return entries


def _file_key(name: str) -> str:
    return normalize("NFC", name).casefold().strip()
