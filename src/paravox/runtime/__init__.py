"""Where and how work runs: cores or a cluster, the cache, progress. None of it changes a result."""

from paravox.runtime.blas import one_blas_thread
from paravox.runtime.cache import Cache, cache_root, digest, source_digest
from paravox.runtime.outputs import atomic_path, require_writable
from paravox.runtime.progress import Display, Part, Tracker
from paravox.runtime.threads import spread
from paravox.runtime.workers import Runtime

__all__ = [
    "Cache",
    "Display",
    "Part",
    "Runtime",
    "Tracker",
    "atomic_path",
    "cache_root",
    "digest",
    "one_blas_thread",
    "require_writable",
    "source_digest",
    "spread",
]
