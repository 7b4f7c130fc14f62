"""The two decorators that compile a function, and the cache that keeps the machine code.

Compiled code never allocates: its caller hands it the arrays to fill. So it counts no references,
and threads share nothing that they write. Arithmetic is done as written, with no fast-math.

Numba's private names are used here alone, and only for speed. Without them kernels still run.
"""

import inspect
import logging
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from paravox.runtime.cache import digest, source_digest

logger = logging.getLogger(__name__)

# Another version of a module's kernels may belong to a second installation that is still in use.
STALE_AFTER_S = 7 * 24 * 3600


def _if_known(**options: bool) -> dict[str, bool]:
    try:
        known = dir(numba.core.cpu.CPUTargetOptions)
    except AttributeError:
        return {}
    return {name: value for name, value in options.items() if name in known}


OPTIONS = {"error_model": "numpy", **_if_known(_nrt=False, no_cfunc_wrapper=True)}

# Sources are read at import: by a kernel's first call an update may have replaced the files.
_TOOLS = digest(source_digest(Path(__file__).parent), numba.__version__, sys.version_info[:2])
_sources: dict[str, bytes] = {}


def helper(function: Callable) -> Any:
    """Compile a function that only compiled code calls. It may take and return lanes."""
    return _compile(function, forceinline=True, **_if_known(no_cpython_wrapper=True))


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls. It runs without the GIL and is kept on disk."""
    dispatcher = _compile(function, nogil=True)
    # Numba's own cache watches only the kernel's file, so it would miss a change in a helper, and
    # it can be moved only by a setting that the whole process shares.
    with suppress(AttributeError):
        dispatcher._cache.load_overload = partial(_load, function)
        dispatcher._cache.save_overload = partial(_save, function)
    return dispatcher


def _compile(function: Callable, **options: bool) -> Any:
    if function.__module__ not in _sources:
        _sources[function.__module__] = Path(inspect.getfile(function)).read_bytes()
    return numba.njit(**options, **OPTIONS)(function)


def _load(function: Callable, *arguments: Any, **named: Any) -> Any:
    with suppress(Exception):  # A damaged file, or a Numba that keeps its code in another way.
        signature, context = arguments
        if saved := _file(function, signature, context.codegen()).load(function.__name__):
            return numba.core.compiler.CompileResult._rebuild(context, *saved)
    _warn("Compiling for this processor. That takes up to a minute, the first time only.")
    return None


def _save(function: Callable, *arguments: Any, **named: Any) -> None:
    try:
        signature, result = arguments
        _folder(function.__module__).mkdir(parents=True, exist_ok=True)
        file = _file(function, signature, result.codegen)
        file.flush()  # What is there could not be read.
        file.save(function.__name__, result._reduce())
    except OSError:
        _warn(
            f"Cannot write to {_folder(function.__module__).parent}, so every run will compile "
            "again. Set NUMBA_CACHE_DIR to a folder that can be written."
        )
    except Exception:
        _warn(f"Code from Numba {numba.__version__} cannot be kept, so every run will compile it.")


def _file(function: Callable, signature: Any, codegen: Any) -> Any:
    # A file for each processor, so that the machines of a cluster can share a home folder.
    build = digest(str(signature), codegen.magic_tuple(), numba.config.BOUNDSCHECK)
    name = f"{function.__name__}-{build}"
    return numba.core.caching.IndexDataCacheFile(_folder(function.__module__), name, None)


@cache
def _folder(module: str) -> Path:
    """Return the folder of a module's kernels, marked as in use, and delete its stale versions."""
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("paravox")) / "kernels"
    folder = root / f"{module}-{_module_digest(module)}"
    stale_before = time.time() - STALE_AFTER_S
    with suppress(OSError):
        os.utime(folder)
    with suppress(OSError):
        for other in root.iterdir():
            is_version = re.fullmatch(rf"({re.escape(module)}-)?[0-9a-f]{{32}}", other.name)
            if is_version and other != folder and other.stat().st_mtime < stale_before:
                shutil.rmtree(other, ignore_errors=True)
    return folder


@cache
def _module_digest(module: str) -> str:
    """Cover all that goes into machine code: source, constants, and the compiled code imported.

    Compiled code must read a constant of an uncompiled module by its own name, not as `module.X`.
    """
    values = list(vars(sys.modules[module]).values())
    constants = [value for value in values if isinstance(value, int | float | tuple | np.ndarray)]
    origins = {v.__name__ if inspect.ismodule(v) else getattr(v, "__module__", "") for v in values}
    imported = sorted(origins & _sources.keys() - {module})
    return digest(_TOOLS, _sources[module], *constants, *map(_module_digest, imported))


@cache
def _warn(once: str) -> None:
    logger.warning("%s", once)
