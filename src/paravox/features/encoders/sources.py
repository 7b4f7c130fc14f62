"""From an encoder's name to its files.

A pinned name is `owner/model@commit` for the Hugging Face hub, or `/absolute/folder@digest`.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

from paravox.errors import InputError
from paravox.features.encoders.checkpoint import CONFIG, PREPROCESSING, WEIGHTS, Checkpoint
from paravox.runtime import digest

SHORT_NAMES = {
    "whisper-tiny": "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "whisper-base": "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb",
    "whisper-small": "openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d",
    "wav2vec2": "facebook/wav2vec2-base-960h@22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "deepspectrum": "microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19",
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
    files = [file for part in (CONFIG, PREPROCESSING, WEIGHTS) if (file := folder / part).is_file()]
    stamps = [(file, file.stat().st_size, file.stat().st_ctime_ns) for file in files]
    try:
        return f"{folder}@{digest(*(_hash(*stamp) for stamp in stamps))}"
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


@cache
def checkpoint(pinned: str) -> Checkpoint:
    return Checkpoint.read(_folder(pinned))


def _folder(name: str) -> Path:
    """Return the encoder's folder, downloading what the hub's cache lacks."""
    if hub_name := _hub_name(name):
        return _download(*hub_name.groups("main"))
    folder = Path(_FOLDER_DIGEST.sub("", name)).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(
            f"There is no folder {folder}. An encoder is a folder with {CONFIG} and {WEIGHTS}, "
            f"a hub name such as openai/whisper-base, or one of {', '.join(SHORT_NAMES)}."
        )
    return folder


def _hub_name(name: str) -> re.Match[str] | None:
    if name.lower() in SHORT_NAMES:
        return _HUB_NAME.fullmatch(SHORT_NAMES[name.lower()])
    return None if Path(name).is_dir() else _HUB_NAME.fullmatch(name)


@cache
def _hash(file: Path, size: int, changed_ns: int) -> str:
    with file.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _download(repository: str, revision: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    def fetch(file: str, revision: str) -> Path:
        return Path(hf_hub_download(repository, file, revision=revision)).parent

    name = f"{repository}@{revision}"
    try:
        folder = fetch(CONFIG, revision)
        # Before the weights, which are not worth fetching for a kind that cannot be used.
        Checkpoint.read_config(folder)
        fetch(PREPROCESSING, folder.name)
        return fetch(WEIGHTS, folder.name)
    except errors.RemoteEntryNotFoundError:
        raise InputError(
            f"{name} lacks {CONFIG}, {PREPROCESSING} or {WEIGHTS}. Weights in other formats can "
            "run code, so they are not read. Name a revision that has all three, as in "
            "owner/model@revision."
        ) from None
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise InputError(
            f"{name} is no folder here, and the Hugging Face hub has no such model that is open "
            "to you. Check the name."
        ) from None
    except (OSError, errors.HfHubHTTPError) as error:
        raise InputError(
            f"{name} is no folder here, nor in the Hugging Face cache, and it could not be "
            f"downloaded ({str(error).strip().splitlines()[0]}) Without a network, copy that cache "
            "from another machine, or name a folder that holds the model."
        ) from None
