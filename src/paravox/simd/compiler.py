"""The two decorators that compile a function, and the cache that keeps the machine code.

Compiled code never allocates: its caller hands it the arrays to fill. So it counts no references,
and threads share nothing that they write. Arithmetic is done as written, with no fast-math.
"""

import inspect
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult

from paravox.runtime.cache import digest, source_digest

logger = logging.getLogger(__name__)

_SIMD = Path(__file__).parent
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def helper(function: Callable) -> Any:
    """Compile a function that only compiled code calls. It may take and return lanes."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. It runs without the GIL and is kept on disk."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


class _KernelCache(NullCache):
    """Numba's cache files, in a folder named after the sources of the kernel's package and of ours.

    Numba's own cache watches only the kernel's file, so it would miss a change in a helper, and
    it can be moved only by a setting that the whole process shares.
    """

    def __init__(self, function: Callable) -> None:
        source = Path(inspect.getfile(function))
        self._name = f"{source.stem}.{function.__name__}"
        # Read at import: by the first call an update may have replaced the files.
        package = next((p for p in source.parents if p.name == "acoustic"), source.parent)
        self._sources = digest(source_digest(package), source_digest(_SIMD))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if saved := self._file(signature, context.codegen()).load(self._name):
                return CompileResult._rebuild(context, *saved)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            (_root() / self._sources).mkdir(parents=True, exist_ok=True)
            file = self._file(signature, result.codegen)
            file.flush()  # What is there could not be read.
            file.save(self._name, result._reduce())
        except OSError:
            _announce_unsaved(_root())

    def _file(self, signature: Any, codegen: Any) -> IndexDataCacheFile:
        # A file for each processor, so that the machines of a cluster can share a home folder.
        tools = (numba.__version__, sys.implementation.cache_tag, numba.config.BOUNDSCHECK)
        build = digest(str(signature), codegen.magic_tuple(), tools)
        return IndexDataCacheFile(_root() / self._sources, f"{self._name}-{build}", None)


def _root() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("paravox")) / "kernels"


@cache
def _announce_compiling() -> None:
    logger.warning("Compiling for this processor. That takes up to a minute, the first time only.")


@cache
def _announce_unsaved(root: Path) -> None:
    logger.warning(
        "Cannot write to %s, so every run will compile again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        root,
    )
