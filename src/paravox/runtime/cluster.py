"""A Dask cluster as an executor. Dask itself runs a lost worker's jobs again."""

import logging
import socket
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import dask
from distributed import Client, KilledWorker

from paravox.errors import InputError
from paravox.runtime.blas import one_blas_thread
from paravox.version import __version__

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

CONNECT_S = 10
# Room for workers that a batch system starts while the jobs are under way.
FEWEST_WORKERS_PLANNED = 8


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({error}). Start one with "
                "'dask scheduler', and give the address that it prints."
            ) from None
        weakref.finalize(self, self._client.close)

    @contextmanager
    def working(self) -> Iterator[tuple[Executor, int]]:
        """Yield the cluster's executor, and the number of threads to keep busy."""
        if not (threads := sum(self._client.nthreads().values())):
            logger.warning("Waiting for a worker to join the scheduler at %s.", self._address)
        # A job carries its own clips, so that it can be run again if its worker dies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            try:
                yield self._client.get_executor(pure=False), max(threads, FEWEST_WORKERS_PLANNED)
            except KilledWorker as error:
                raise InputError(
                    "One job brought down several workers in a row, last "
                    f"{error.last_worker.address}. They probably ran out of memory: give them "
                    "more, or fewer threads."
                ) from None


def shipped(
    work: Callable[[Job], Outcome], job: Job, reads: Iterable[Path]
) -> Callable[[], Outcome]:
    """Wrap a job so that a worker first makes sure that it sees what this machine sees."""
    return partial(_run, work, job, [path for path in reads if path.exists()], __version__)


def _run(work: Callable[[Job], Outcome], job: Job, reads: list[Path], version: str) -> Outcome:
    worker = f"The Dask worker on {socket.gethostname()}"
    if version != __version__:
        raise InputError(f"{worker} has Paravox {__version__}. Install {version} there, as here.")
    for path in reads:
        if not path.exists():
            raise InputError(
                f"{worker} cannot see {path}. Put the audio on a file system that every worker "
                "shares, under the same path. For audio inside a table, point TMPDIR there."
            )
    with one_blas_thread():
        return work(job)
