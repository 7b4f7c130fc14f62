"""Holding BLAS and PyTorch to one thread: how a product is split changes its last bits."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_SINGLE_THREADED = 1

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0
_limited: ThreadpoolController | None = None
_torch_holders: list[tuple[int, int]] = []  # Each one's thread, and the count to go back to.


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Most libraries' limit is the whole process's, so the last to leave lifts it.

    Apple's Accelerate has a limit for each thread, so every job must come here.
    """
    global _holders, _limited
    with _lock:
        if (libraries := _libraries(len(sys.modules))) is not _limited:
            _limit.enter_context(libraries.limit(limits=1))
        _holders, _limited = _holders + 1, libraries
    if accelerate := _accelerate():
        usual = accelerate.BLASGetThreading()
        accelerate.BLASSetThreading(_SINGLE_THREADED)
    try:
        yield
    finally:
        if accelerate:
            accelerate.BLASSetThreading(usual)
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
                _limited = None


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Make PyTorch compute on the calling thread alone."""
    import torch

    thread = threading.get_ident()
    with _lock:
        count = torch.get_num_threads()
        # A new thread inherits the count that was set last, which may be another holder's 1.
        if _torch_holders and thread not in dict(_torch_holders):
            count = _torch_holders[0][1]
        _torch_holders.append((thread, count))
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _torch_holders.remove((thread, count))
            torch.set_num_threads(count)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings new ones."""
    return ThreadpoolController().select(user_api="blas")


@lru_cache(maxsize=1)
def _accelerate() -> ctypes.CDLL | None:
    """NumPy's BLAS on macOS, which threadpoolctl does not know. Its switch came with macOS 15."""
    library = ctypes.CDLL(_ACCELERATE) if sys.platform == "darwin" else None
    return library if hasattr(library, "BLASSetThreading") else None
