"""From an encoder's name to its files.

A pinned name is `owner/model@commit` for the Hugging Face hub, or `/absolute/folder@digest`.
"""

import hashlib
import re
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from paravox.errors import InputError
from paravox.features.encoders import hub
from paravox.features.encoders.checkpoint import (
    CONFIG,
    PREPROCESSING,
    PROCESSING,
    WEIGHTS,
    Checkpoint,
    weight_files,
)
from paravox.runtime import digest
from paravox.runtime.outputs import from_home

SHORT_NAMES = {
    "whisper-tiny": "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "whisper-base": "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb",
    "whisper-small": "openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d",
    "wav2vec2": "facebook/wav2vec2-base-960h@22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "deepspectrum": "microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19",
}
_KINDS = {
    pinned: "resnet" if short == "deepspectrum" else short.partition("-")[0]
    for short, pinned in SHORT_NAMES.items()
}

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w-]*(?:[./][\w-]+)*))?", re.ASCII)
_FOLDER_DIGEST = re.compile(r"@[0-9a-f]{32}$")


def names_a_model(name: str) -> bool:
    # A path is claimed even if nothing is there, so that the error can say just that.
    return name.lower() in SHORT_NAMES or Path(name).name != name or Path(name).is_dir()


def pin(name: str) -> str:
    if hub_name := _hub_name(name):
        return f"{hub_name[1]}@{_folder(name).name}"  # The hub's cache names folders by commit.
    folder = _folder(name)
    return f"{folder}@{_digest(folder, _covers_processing(folder, name))}"


@cache
def checkpoint(pinned: str) -> Checkpoint:
    folder = _folder(pinned)
    if _hub_name(pinned):  # Only one of the two is fetched, whatever else the hub's cache holds.
        with_processing = not (folder / PREPROCESSING).exists()
    else:
        with_processing = _covers_processing(folder, pinned)
    return Checkpoint.read(pinned, folder, with_processing=with_processing)


def known_kind(name: str) -> str | None:
    """Return the encoder's `model_type`, if that can be told without a network."""
    if hub_name := _hub_name(name):
        if hub_name[0] in _KINDS:
            return _KINDS[hub_name[0]]
        folder = hub.cached(*hub_name.groups("main"))
    else:
        folder = _path(name)
    with suppress(InputError):
        return Checkpoint.read_config(folder)["model_type"] if folder else None
    return None


def found_near(pinned: str, place: Path) -> str:
    """Return the name of a pinned folder that has moved along with `place`, or else `pinned`.

    Any folder with the digest will do, for it holds the same encoder.
    """
    if not (wanted := _FOLDER_DIGEST.search(pinned)) or _hub_name(pinned):
        return pinned
    old = pinned.removesuffix(wanted[0])
    names = re.split(r"[/\\]", old)[1:]  # It may come from another operating system.
    tails = [Path(*names[first:]) for first in range(len(names))]
    roots = place, *place.parents, Path.cwd()
    moved = (root / tail for root in roots for tail in tails)
    beside = (config.parent for config in place.glob(f"*/{CONFIG}"))
    for folder in chain([Path(old)], moved, beside):
        with suppress(InputError, OSError):
            name = f"{folder.resolve()}{wanted[0]}"
            if (folder / CONFIG).is_file() and pin(name) == name:
                return name
    return pinned


def _folder(name: str) -> Path:
    """Return the encoder's folder, downloading what the hub's cache lacks."""
    if hub_name := _hub_name(name):
        return hub.download(*hub_name.groups("main"))
    if not (folder := _path(name)).is_dir():
        if _FOLDER_DIGEST.search(name):
            raise InputError(
                f"its encoder is no longer in {folder}. Put that folder back, or beside the model."
            )
        raise InputError(
            f"There is no folder {folder}. An encoder is a folder with {CONFIG} and {WEIGHTS}, "
            f"a hub name such as openai/whisper-base, or one of {', '.join(SHORT_NAMES)}."
        )
    return folder


def _path(name: str) -> Path:
    return from_home(_FOLDER_DIGEST.sub("", name)).resolve()


def _hub_name(name: str) -> re.Match[str] | None:
    if name.lower() in SHORT_NAMES:
        return _HUB_NAME.fullmatch(SHORT_NAMES[name.lower()])
    return None if Path(name).is_dir() else _HUB_NAME.fullmatch(name)


def _covers_processing(folder: Path, name: str) -> bool:
    """A name that was pinned without the processor's file goes on meaning the encoder without."""
    return not name.endswith(f"@{_digest(folder, with_processing=False)}")


def _digest(folder: Path, with_processing: bool) -> str:
    settings = [CONFIG, PREPROCESSING, PROCESSING] if with_processing else [CONFIG, PREPROCESSING]
    files = [*(folder / name for name in settings), *weight_files(folder)]
    try:
        stats = [(file, file.stat()) for file in files if file.is_file()]
        return digest(*(_hash(file, stat.st_size, stat.st_ctime_ns) for file, stat in stats))
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


@cache
def _hash(file: Path, size: int, changed_ns: int) -> str:
    with file.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
