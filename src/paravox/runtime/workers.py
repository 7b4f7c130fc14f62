"""Running jobs side by side, on this machine's cores or on a Dask cluster."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from paravox.errors import InputError, require
from paravox.options import RunOptions, pick
from paravox.runtime.blas import one_blas_thread
from paravox.runtime.cache import Cache, cache_root
from paravox.runtime.outputs import from_home
from paravox.runtime.progress import Display, Tracker, no_display, on_stderr
from paravox.runtime.threads import Threads

if TYPE_CHECKING:
    from paravox.runtime.cluster import Cluster

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def result_of(future: Future[Outcome]) -> Outcome:
    """Wait in short spells, since on Windows Ctrl-C does not interrupt a wait."""
    while not future.done():
        wait([future], timeout=0.2)
    return future.result()


@dataclass(frozen=True)
class Runtime:
    """No sum is split between threads, so a result is the same for any number of `jobs`.

    Local workers are threads: the kernels, BLAS, libsvm and PyTorch release the interpreter lock,
    and all jobs share one copy of the features. Workers start at their first job, and last as long
    as the runtime.
    """

    jobs: int | None = None  # None: every core.
    scheduler: str | None = None
    cache: Cache | None = None
    device: str = "cpu"
    display: Display = no_display

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Runtime":
        """Check the `RunOptions` among a function's keywords."""
        options = pick(RunOptions, given)
        jobs, scheduler, cache = options["jobs"], options["scheduler"], options["cache"]
        if jobs == 0:
            raise InputError("--jobs is 0. Give 1 or more, or leave it out to use every core.")
        if jobs and jobs < 0:  # As in scikit-learn: -1 is every core, and -2 all but one.
            jobs = max(1, usable_cores() + 1 + jobs)
        if scheduler:
            require("distributed", "--scheduler")
        folder = (cache_root() if cache is True else from_home(cache)).absolute() if cache else None
        if cache is not True and folder and folder.is_file():
            raise InputError(f"--cache names {cache}, which is a file. Name a folder.")
        return cls(
            jobs=jobs,
            scheduler=scheduler,
            cache=Cache(folder) if folder else None,
            device=_checked_device(options["device"], remote=bool(scheduler)),
            display=no_display if options["quiet"] else on_stderr,
        )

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
                for job in executor.helping(jobs) if isinstance(executor, Threads) else jobs:
                    begun.append(executor.submit(self._task(work, job, reads)))
                    if len(begun) >= ahead * workers:
                        yield result_of(begun.popleft())
                while begun:
                    yield result_of(begun.popleft())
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
            return partial(one_blas_thread()(work), job)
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
        # On a GPU, pieces side by side would only take more of its memory.
        return Threads(self.cores, lends=self.device == "cpu")

    @cached_property
    def _cluster(self) -> "Cluster":
        from paravox.runtime.cluster import Cluster

        return Cluster(str(self.scheduler))


def _checked_device(device: str, *, remote: bool) -> str:
    if device == "cpu":
        return device
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
        raise InputError(f"--device is {device!r}. Give cpu, cuda or cuda:N.")
    require("torch", "--device cuda")
    import torch

    if not remote and int(match[1] or 0) >= (found := torch.cuda.device_count()):
        raise InputError(
            f"--device is {device}, but PyTorch {torch.__version__} sees {found} CUDA devices. "
            "Leave --device out to use the CPU."
        )
    return device
