"""Encoders that are loaded once, shared by all threads, and run on the calling thread alone."""

import threading
from collections.abc import Callable

import numpy as np
import torch

from paravox.errors import InputError
from paravox.features.encoders import sources
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.features.encoders.deepspectrum import DeepSpectrum
from paravox.features.encoders.speech import Wav2Vec2, Whisper

Encoder = Callable[[np.ndarray], dict[Part, np.ndarray]]

_ENCODERS: dict[str, Callable[[Checkpoint, str], Encoder]] = {
    "whisper": Whisper,
    "wav2vec2": Wav2Vec2,
    "hubert": Wav2Vec2,
    "wavlm": Wav2Vec2,
    "resnet": DeepSpectrum,
}
_loaded: dict[tuple[str, str], Encoder] = {}
_loading = threading.Lock()


def encode(pinned: str, signal: np.ndarray, device: str) -> dict[Part, np.ndarray]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _loading:
            if (pinned, device) not in _loaded:
                _loaded[pinned, device] = _load(sources.checkpoint(pinned), device)
        with torch.inference_mode():
            return _loaded[pinned, device](signal)
    finally:
        torch.set_num_threads(threads)


def _load(checkpoint: Checkpoint, device: str) -> Encoder:
    try:
        return _ENCODERS[checkpoint.kind](checkpoint, device)
    except (InputError, MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:  # Three libraries check the files, each with errors of its own.
        raise InputError(
            f"{checkpoint.folder} holds no usable {checkpoint.kind} model "
            f"({' '.join(str(error).split())[:200]}). Fetch or save the model again."
        ) from error
