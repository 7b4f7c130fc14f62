"""Running jobs side by side, on this machine's cores or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from paravox.runtime.blas import one_blas_thread
from paravox.runtime.cache import Cache
from paravox.runtime.progress import Display, Tracker, no_display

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
    and all jobs share one copy of the features.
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
        with self._executor() as (executor, workers):
            if executor is None:
                yield from map(work, jobs)
                return
            begun: deque[Future[Outcome]] = deque()
            for job in jobs:
                begun.append(executor.submit(self._task(work, job, reads)))
                if len(begun) >= ahead * workers:
                    yield begun.popleft().result()
            while begun:
                yield begun.popleft().result()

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
    def _executor(self) -> Iterator[tuple[Executor | None, int]]:
        if self.scheduler:
            from paravox.runtime.cluster import connect

            with connect(self.scheduler) as cluster:
                yield cluster
            return
        with one_blas_thread():
            if self.cores == 1:
                yield None, 1
                return
            executor = ThreadPoolExecutor(self.cores)
            try:
                yield executor, self.cores
            finally:
                executor.shutdown(wait=False, cancel_futures=True)
