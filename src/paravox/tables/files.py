"""Reading a corpus's text files, and listing the recordings in its folders."""

import os
from collections.abc import Iterable
from pathlib import Path

from paravox.errors import InputError

_AUDIO_EXTENSIONS = """
    3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape au avi awb bwf caf flac flv m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpeg mpg mts nist oga ogg opus rf64 snd sph w64 wav wave weba webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _AUDIO_EXTENSIONS.split())
MOST_TABLE_BYTES = 500_000_000  # Some five million rows.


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
