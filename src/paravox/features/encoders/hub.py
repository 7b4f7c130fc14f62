"""Fetching an encoder from the Hugging Face hub, into that hub's own cache."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from paravox.errors import InputError, require
from paravox.features.encoders.checkpoint import (
    CONFIG,
    INDEX,
    PREPROCESSING,
    PROCESSING,
    WEIGHTS,
    Checkpoint,
    needs,
    weight_files,
)
from paravox.runtime.progress import no_display, on_stderr

logger = logging.getLogger(__name__)


def cached(repository: str, revision: str) -> Path | None:
    """Return the folder that holds the model's configuration, if it has been fetched."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # No name that the hub allows.
        if isinstance(config := try_to_load_from_cache(repository, CONFIG, revision=revision), str):
            return Path(config).parent
    return None


@cache
def download(repository: str, revision: str) -> Path:
    """Return the model's folder. A commit that is whole in the cache takes no network."""
    from huggingface_hub import errors, hf_hub_download

    name = f"{repository}@{revision}"
    try:
        folder = Path(hf_hub_download(repository, CONFIG, revision=revision)).parent
        # Before the weights, which are not worth fetching for a kind that cannot be used.
        for module in needs(Checkpoint.read_config(folder)["model_type"]):
            require(module, f"The encoder {repository}")
        if not _has(folder, PREPROCESSING, PROCESSING):
            file = PREPROCESSING if _exists(repository, folder, PREPROCESSING) else PROCESSING
            hf_hub_download(repository, file, revision=folder.name)
        if not _has(folder, WEIGHTS, INDEX) and not _exists(repository, folder, WEIGHTS):
            hf_hub_download(repository, INDEX, revision=folder.name)
        if missing := [file.name for file in weight_files(folder) if not file.exists()]:
            _fetch_weights(repository, folder, missing)
        return folder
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
    except InputError:
        raise
    except Exception as error:  # The hub's two transports share no class of error.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"{name} is no folder here, nor in the Hugging Face cache, and it could not be "
            f"downloaded ({cause.rstrip('.')}). Try again. Without a network, copy that cache "
            "from another machine, or name a folder that holds the model."
        ) from None


def _has(folder: Path, *files: str) -> bool:
    return any((folder / file).exists() for file in files)


def _exists(repository: str, folder: Path, file: str) -> bool:
    from huggingface_hub import errors

    with suppress(errors.RemoteEntryNotFoundError):
        return _size(repository, folder, file) >= 0
    return False


def _size(repository: str, folder: Path, file: str) -> int:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(repository, file, revision=folder.name)
    return get_hf_file_metadata(url, retry_on_errors=True).size or 0


def _fetch_weights(repository: str, folder: Path, files: Sequence[str]) -> None:
    """The hub's client resumes a download whose connection drops."""
    from huggingface_hub import hf_hub_download

    size = sum(_size(repository, folder, file) for file in files)
    logger.warning(
        "Downloading the encoder %s (%s MB) from the Hugging Face hub, once, to %s",
        *(repository, f"{size / 1e6:,.0f}", folder.parents[1]),
    )
    quiet = logging.getLogger("paravox").level > logging.INFO
    with (no_display if quiet else on_stderr)(f"Downloading {repository}", size) as advance:
        for file in files:
            hf_hub_download(repository, file, revision=folder.name, tqdm_class=_bar(advance))


def _bar(advance: Callable[[float], None]) -> Any:
    """Return a progress bar for the hub's client that draws nothing, and tells `advance`."""
    from huggingface_hub.utils.tqdm import tqdm

    shown = 0.0

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            # Xet opens two bars, for bytes received and bytes written. The one ahead counts.
            nonlocal shown
            self.n += n or 0
            if self.n > shown:
                advance(self.n - shown)
                shown = self.n

    return Bar
