"""Which library runs an encoder. Each is loaded once, and shared by all threads."""

import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from paravox.errors import InputError
from paravox.features.encoders import sources
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.runtime.blas import one_torch_thread

Backend = Callable[[np.ndarray], dict[Part, np.ndarray]]

_MOST_LOADED = 8
_finding = threading.Lock()


def encode(
    signal: np.ndarray, pinned: str, parts: tuple[Part, ...], int8: bool, device: str
) -> dict[Part, np.ndarray]:
    """Return at least `parts`. Int8 runs on the CPU whatever the device, to keep its values."""
    with _finding:
        slot = _slot(pinned, parts, int8, "cpu" if int8 else device)
    return slot.backend()(signal)


class _Slot:
    """Threads wait while one of them loads this encoder. Those of other encoders go on."""

    def __init__(self, load: Callable[[], Backend]) -> None:
        self._load, self._lock = cache(load), threading.Lock()

    def backend(self) -> Backend:
        with self._lock:
            return self._load()


@lru_cache(_MOST_LOADED)
def _slot(pinned: str, parts: tuple[Part, ...], int8: bool, device: str) -> _Slot:
    return _Slot(lambda: _load(sources.checkpoint(pinned), parts, int8, device))


def _load(checkpoint: Checkpoint, parts: tuple[Part, ...], int8: bool, device: str) -> Backend:
    # Other weights would be cached, and answer, under the name of the old ones.
    if sources.pin(checkpoint.pinned) != checkpoint.pinned:
        raise InputError(
            f"{checkpoint.folder} has changed since this encoder was named. Restore it, or start "
            "again."
        )
    if checkpoint.kind == "whisper" and device == "cpu":
        from paravox.features.encoders.whisper import OnnxWhisper

        return OnnxWhisper(checkpoint, parts, int8)
    if checkpoint.kind == "resnet":
        from paravox.features.encoders.deepspectrum import DeepSpectrum

        return partial(_in_torch, DeepSpectrum(checkpoint, device))
    from paravox.features.encoders.pytorch import TorchWhisper, Wav2Vec2

    encoder = TorchWhisper if checkpoint.kind == "whisper" else Wav2Vec2
    return partial(_in_torch, encoder(checkpoint, device))


def _in_torch(backend: Backend, signal: np.ndarray) -> dict[Part, np.ndarray]:
    import torch

    with one_torch_thread(), torch.inference_mode():
        return backend(signal)
