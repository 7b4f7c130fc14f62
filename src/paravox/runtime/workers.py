"""Running jobs side by side, on this machine's cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from paravox.runtime.blas import one_blas_thread
from paravox.runtime.cache import Cache
from paravox.runtime.progress import Display, Tracker, no_display

if TYPE_CHECKING:
    from paravox.runtime.cluster import Cluster

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Runtime:
    """Every job takes one thread, so a result is the same for any number of `jobs`.

    Local workers are threads: the kernels, BLAS, libsvm and PyTorch release the interpreter lock,
    and all jobs share one copy of the features. Workers start at their first job, and last as long
    as the runtime.
    """

    jobs: int | None = None  # None: every core.
    scheduler: str | None = None
    cache: Cache | None = None
    device: str = "cpu"
    display: Display = no_display

    @property
    def cores(self) -> int:
        return self.jobs or usable_cores()

    def map(
        self,
        work: Callable[[Job], Outcome],
        jobs: Iterable[Job],
        *,
        ahead: int = 4,
        reads: Callable[[Job], Iterable[Path]] = lambda job: (),
    ) -> Iterator[Outcome]:
        """Yield `work(job)` in order, with at most `ahead` jobs per worker begun and not taken.

        On a cluster, `work` and the jobs are sent to the workers, so they must not hold `self`,
        and the workers must see the files that a job `reads`.
        """
        with self._working() as (executor, workers):
            if executor is None:
                yield from map(work, jobs)
                return
            begun: deque[Future[Outcome]] = deque()
            try:
                for job in jobs:
                    begun.append(executor.submit(self._task(work, job, reads)))
                    if len(begun) >= ahead * workers:
                        yield begun.popleft().result()
                while begun:
                    yield begun.popleft().result()
            finally:
                for future in begun:
                    future.cancel()

    @contextmanager
    def track(self, title: str, total: float) -> Iterator[Tracker]:
        with self.display(title, total) as advance:
            tracker = Tracker(advance)
            try:
                yield tracker
            finally:
                tracker.closed = True

    def _task(
        self, work: Callable[[Job], Outcome], job: Job, reads: Callable[[Job], Iterable[Path]]
    ) -> Callable[[], Outcome]:
        if not self.scheduler:
            return partial(work, job)
        from paravox.runtime.cluster import shipped

        return shipped(work, job, reads(job))

    @contextmanager
    def _working(self) -> Iterator[tuple[Executor | None, int]]:
        if self.scheduler:
            with self._cluster.working() as cluster:
                yield cluster
        else:
            with one_blas_thread():
                yield (self._threads if self.cores > 1 else None), self.cores

    @cached_property
    def _threads(self) -> Executor:
        return ThreadPoolExecutor(self.cores)

    @cached_property
    def _cluster(self) -> "Cluster":
        from paravox.runtime.cluster import Cluster

        return Cluster(str(self.scheduler))
