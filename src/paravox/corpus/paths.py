"""Finding recordings: those in a folder, and those that a table from any system names."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from paravox.audio.clip import PARTITIONS
from paravox.errors import InputError
from paravox.runtime.outputs import from_home
from paravox.tables.cells import is_audio_name
from paravox.text import listing

logger = logging.getLogger(__name__)

# A path from another machine, an address, or one that starts with a variable.
_FOREIGN = re.compile(r"[A-Za-z]+:[\\/]|[\\/~${]")
_AUDIO_FOLDER = re.compile(r"(?:audio|clip|wav|flac|mp3|recording|sound)s?(?:[ _-]?files)?", re.I)
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-")  # Annotation tools make uploads' names unique so.
_FEW = 8  # Files of one name that are compared one by one.
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def spelled(name: str) -> str:
    r"""Return a file's name as text that any table can hold. `locate` reads it back.

    >>> print(spelled(b"caf\xe9.wav".decode(errors="surrogateescape")))
    caf\udce9.wav
    """
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def list_files(folder: Path, wanted: Callable[[str], bool] = is_audio_name) -> list[str]:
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
            elif wanted(entry.name):
                yield inside + entry.name

    try:
        return sorted(walk("", ()))
    except OSError as error:
        raise InputError(f"{error.filename}: it cannot be listed ({error.strerror}).") from None


class Located(NamedTuple):
    paths: dict[str, Path]  # For each name: where its file is, or else where it was expected.
    missing: list[str]


def locate(
    names: Iterable[str], roots: Sequence[Path], audio_root: str | PathLike[str] | None = None
) -> Located:
    """Find each name under the first root that has it.

    A table from Windows or macOS is read as it would be there: either slash, any letter case.
    Without roots, the names come from this computer, and are neither adapted nor checked.
    """
    names = list(dict.fromkeys(names))
    if not roots:
        here = _Finder([Path()])
        return Located({name: here.expected(name) for name in names}, [])
    if audio_root is not None:
        roots = [from_home(audio_root)]
        if not roots[0].is_dir():
            raise InputError(f"--audio-root {audio_root}: there is no such folder.")
    finder = _Finder(roots)
    # With a root that the user named, no path leads out of it.
    inside = [n for n in names if audio_root is None or not (_FOREIGN.match(n) or n[:2] == "..")]
    paths = dict.fromkeys(names) | {name: finder.find(name) for name in inside}
    foreign = [name for name in names if not paths[name] and _FOREIGN.match(name)]
    # Where some paths hold, a POSIX path that does not is a lost file, not one from elsewhere.
    if any(paths[name] for name in names if name.startswith("/")):
        foreign = [name for name in foreign if not name.startswith("/")]
    if prefix := finder.foreign_prefix(foreign):
        paths |= {name: finder.find(name.removeprefix(prefix)) for name in foreign}
    if audio_root is not None and not all(paths.values()):
        paths |= _search(paths, roots)
    elif not any(paths.values()):
        paths = _nearby(names, roots[-1])
    missing = [name for name in names if not paths[name]]
    return Located({name: paths[name] or finder.expected(name) for name in names}, missing)


def _nearby(names: list[str], folder: Path) -> dict[str, Path | None]:
    """Look above a table's folder, and in folders of audio that lie in or beside it."""
    folder = _Folder(folder).path
    above = _Finder([folder.parent])
    # A bare name says too little to be taken for a file in the folder above.
    paths = {name: above.find(name) if re.search(r"[\\/]", name) else None for name in names}
    if any(paths.values()):
        return paths
    for parent in (folder, folder.parent):
        entries = sorted(filter(_AUDIO_FOLDER.fullmatch, _Folder(parent).names))
        roots = [parent / name for name in entries if (parent / name).is_dir()]
        if found := _search(paths, roots):
            logger.info("The recordings were found in %s.", listing(map(str, roots)))
            return paths | found
    return paths


def _search(paths: dict[str, Path | None], roots: Sequence[Path]) -> dict[str, Path | None]:
    """Find the names that have no path yet, at any depth, by as much of their end as fits."""
    index = _Index(roots)
    parts = {name: _parts(name) for name in paths}
    fits = {name: index.fits(own) for name, own in parts.items()}
    # Folders that all names start with tell no two apart, so they need not be found again. But
    # all lose the same number, or a lost file would be replaced by its namesake.
    shared = len(os.path.commonprefix([own[:-1] for own in parts.values()]))  # noqa: RUF071
    fewest_lost = min((fit.lost for own in fits.values() for fit in own), default=0)
    found = {}
    for name, own in fits.items():
        # Names from several machines share no start. Then all of the path here must fit.
        own = [f for f in own if (f.lost == fewest_lost if fewest_lost <= shared else f.is_whole)]
        if own and not paths[name]:
            lost = min(fit.lost for fit in own)
            found[name] = _only(name, {index.path(fit.file) for fit in own if fit.lost == lost})
    # Two names never land on one file.
    claims = defaultdict(set)
    for name, path in (paths | found).items():
        claims[path].add(tuple(parts[name]))
    return {name: path for name, path in found.items() if len(claims[path]) == 1}


class _Fit(NamedTuple):
    file: str
    lost: int  # How many of the name's leading folders are not in the file's path.
    is_whole: bool  # The name ends in the file's whole path below its root.


class _Index:
    """The recordings below some folders, by their names with and without the extension."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._folder = cache(lambda folder: _Folder(Path(folder)).path)
        self._by_name: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._folders: set[tuple[str, ...]] = set()
        for root in roots:
            for file in list_files(root):
                *folders, last = _parts(f"{root.name or '_'}/{file}")
                for key in (last, last.rpartition(".")[0]):
                    self._by_name[key].append((folders, f"{root}/{file}"))
                self._folders.add(tuple(folders))
        self._folders = {own[:n] for own in self._folders for n in range(2, len(own) + 1)}
        self._by_folder = cache(self._grouped_by_folder)

    def fits(self, parts: list[str]) -> list[_Fit]:
        *folders, last = parts
        plain = _file_key(unquote(last.rpartition("=")[2]))
        spellings = last, plain, _UPLOAD_PREFIX.sub("", plain, count=1)
        key = next((key for key in spellings if key in self._by_name), last)
        files = self._by_name.get(key, [])
        if len(files) > _FEW and folders and "*" not in folders[-1]:  # As in <speaker>/cough.wav.
            files = self._by_folder(key).get(folders[-1], files[:_FEW])
        fits = []
        for own, file in files:
            depth = _shared_depth(folders, own)
            diverge = depth < min(len(folders), len(own))
            if not (diverge and self._are_rivals(folders[-1 - depth], own[: len(own) - depth])):
                fits.append(_Fit(file, len(folders) - depth, is_whole=depth >= len(own) - 1))
        return fits

    def _are_rivals(self, named: str, own: list[str]) -> bool:
        """Tell whether a folder is another one than the file's, and not just its earlier name."""
        partitions = {PARTITIONS.get(named), PARTITIONS.get(own[-1])}
        return (*own[:-1], named) in self._folders or len(partitions - {None}) > 1

    def path(self, file: str) -> Path:
        folder, _, name = file.rpartition("/")
        return self._folder(folder) / name

    def _grouped_by_folder(self, key: str) -> dict[str, list[tuple[list[str], str]]]:
        by_folder = defaultdict(list)
        for folders, file in self._by_name[key]:
            by_folder[folders[-1]].append((folders, file))
        return by_folder


def _parts(name: str) -> list[str]:
    *folders, last = re.split(r"[\\/]", _file_key(_unescaped(name)))
    return [*(part for part in folders if part not in ("", ".")), last]


def _shared_depth(named: list[str], own: list[str]) -> int:
    depth = 0
    for pattern, part in zip(reversed(named), reversed(own), strict=False):
        if pattern != part and not ("*" in pattern and fnmatchcase(part, pattern)):
            break
        depth += 1
    return depth


def _only(name: str, paths: Iterable[Path]) -> Path:
    first, *others = sorted(paths)
    if others:
        raise InputError(
            f"{len(others) + 1} files fit the name {name!r}: {listing(map(str, [first, *others]))}."
            " Name their folder with --audio-root, or say more of the path with a template, "
            "as in --file '{speaker}/{file}.wav'."
        )
    return first


class _Folder:
    """Listed once, which is much quicker than asking for each file, above all on a network."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with suppress(ValueError):  # No folder can have such a name, so its files are missing.
            self.path = Path(os.path.realpath(path))

    @cached_property
    def names(self) -> set[str]:
        try:
            return set(os.listdir(self.path))  # noqa: PTH208
        except (OSError, ValueError):
            return set()

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for name in self.names:
            # Bytes that are not UTF-8 stand for Latin-1 in a table that was made beside them.
            latin = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)
            by_key[_file_key(latin)].append(name)
        return by_key

    @cached_property
    def _recordings_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for name in filter(is_audio_name, self.names):
            by_stem[_file_key(name.rpartition(".")[0])].append(name)
        return by_stem

    def entry(self, name: str) -> Path | None:
        # A folder may forbid listing and still allow opening its files.
        if name in self.names or os.path.exists(self.path / name):  # noqa: PTH110
            return self.path / name
        similar = self._names_by_key.get(_file_key(name))
        return _only(name, (self.path / one for one in similar)) if similar else None

    def recording(self, name: str) -> Path | None:
        """Return the file of this name, which may lack its extension."""
        path = self.entry(name)
        if is_audio_name(name) or (path and path.is_file()):
            return path
        similar = self._recordings_by_stem.get(_file_key(name), [])
        similar = [one for one in similar if one.startswith(f"{name}.")] or similar
        return _only(name, (self.path / one for one in similar)) if similar else None


class _Finder:
    """Looks for files below the roots, and remembers the folders on the way."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._folder = cache(_Folder)
        self._as_spelled = cache(lambda folder: self._folder(roots[0] / folder))
        self._candidates = cache(self._existing_folders)

    def expected(self, name: str) -> Path:
        folder, slash, file = _unescaped(name).rpartition("/")
        return self._as_spelled(folder + slash).path / file

    def find(self, name: str) -> Path | None:
        folder, slash, file = _unescaped(name).replace("\\", "/").rpartition("/")
        for candidate in self._candidates(folder + slash):
            if path := candidate.recording(file):
                return path
        return None

    def foreign_prefix(self, names: list[str]) -> str:
        """Return the start that paths from another computer share, up to where our root is.

        All lose the same start, so that two of them can never land on one file.
        """
        shared = os.path.commonprefix(names)  # noqa: RUF071 - it is cut at a slash below.
        tried = sorted(names)[:: len(names) // 20 + 1]
        for slash in re.finditer(r"[\\/]+", shared):
            if any(self.find(name[slash.end() :]) for name in tried):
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


def _unescaped(name: str) -> str:
    return _ESCAPED_BYTE.sub(lambda code: chr(int(code[1], 16)), name) if "\\u" in name else name


def _file_key(name: str) -> str:
    return normalize("NFC", name).casefold().strip()
