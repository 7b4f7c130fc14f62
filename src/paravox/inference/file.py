"""The model file: safetensors, with the description in its metadata and a checksum of both."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from paravox.errors import InputError
from paravox.inference.description import FORMAT, NewerError, from_state, to_state
from paravox.inference.model import SavedModel
from paravox.learners.base import State
from paravox.version import __version__

KEY = "paravox"
CHECKSUM = "checksum"


def to_bytes(model: SavedModel) -> bytes:
    description, arrays = to_state(model)
    return pack(json.dumps(asdict(description), allow_nan=False), arrays)


def pack(text: str, arrays: State) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(arrays | {CHECKSUM: _checksum(text, arrays)}, {KEY: text})


def read(path: Path) -> SavedModel:
    """Raises `InputError` unless the file is a whole model that this release understands."""
    try:
        text, arrays = unpack(path)
        about = json.loads(text)
        # Asked first, since a later format may reckon its checksum in another way.
        if isinstance(about, dict) and type(found := about.get("format")) is int and found > FORMAT:
            raise NewerError(f"format {found}")
        if not np.array_equal(arrays.pop(CHECKSUM, ()), _checksum(text, arrays)):
            raise ValueError("its content does not match its checksum")
        return from_state(about, arrays)
    except NewerError as needed:
        raise InputError(
            f"{path} was saved by a newer Paravox: it uses {needed}, which release {__version__} "
            "does not know. Upgrade Paravox."
        ) from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from None


def is_model(path: Path) -> bool:
    """Tell a model of any release by how it begins, even if it is damaged further on."""
    with path.open("rb") as file:
        return file.read(64)[8:].startswith(f'{{"__metadata__":{{"{KEY}":'.encode())


def damaged(path: Path, sign: str) -> InputError:
    return InputError(f"{path} is damaged: {sign}. Copy the model afresh, or train it again.")


def unpack(path: Path) -> tuple[str, State]:
    """Return the description and the arrays. Raises `ValueError` if the container is broken."""
    if not path.is_file():
        found = "it is not a file" if path.exists() else "there is no such file"
        raise InputError(f"{path}: {found}. Name a model that 'paravox train' saved.")
    try:
        with path.open("rb") as file:
            opening = file.read(64)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with safe_open(path, "numpy") as opened:
            if text := (opened.metadata() or {}).get(KEY):
                return text, {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, AttributeError):  # The last two: a type that NumPy lacks.
        if f'{{"{KEY}":'.encode() in opening:
            raise ValueError("it is cut off, or its table of arrays is broken") from None
    raise InputError(
        f"{path} is not a Paravox model, or its start is damaged. "
        "Name a model that 'paravox train' saved."
    )


def _checksum(text: str, arrays: State) -> np.ndarray:
    hasher = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        hasher.update(f"\n{name} {array.dtype.name} {list(array.shape)}\n".encode())
        hasher.update(array.tobytes())
    return np.frombuffer(hasher.digest(), np.uint8)
