"""Sweeps and fits as jobs: run side by side, and kept so that a stopped run resumes."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples, Learner, Params, Scores, State
from paravox.runtime import Cache, Runtime

WORTH_KEEPING_S = 0.25
_ABOUT = "about this job"
_GPU = threading.Lock()  # One job at a time has it, and can count on the memory that it finds free.


@dataclass(frozen=True, eq=False)
class FitJob:
    """A sweep if it has held-out clips, and otherwise a fit with `params`."""

    learner: Learner
    train: Examples
    x_val: FeatureBatch | None
    params: Params
    context: Context
    key: str  # Of everything that the outcome depends on.
    cost: float  # Rough CPU seconds.
    cache: Cache | None


@dataclass(frozen=True, eq=False)
class JobResult:
    arrays: State  # A fit's state, or a sweep's scores under their numbers in `grid`.
    grid: list[Params]
    losses: list[float]
    notes: list[str]

    @property
    def sweep(self) -> dict[Params, Scores]:
        return {params: self.arrays[str(number)] for number, params in enumerate(self.grid)}


def run_jobs(
    title: str,
    jobs: Sequence[FitJob],
    runtime: Runtime,
    announce: Callable[[float, Runtime], None] = lambda cost, runtime: None,
) -> list[JobResult]:
    """Run the jobs that no earlier run left, the longest first, so that workers end together."""
    entries = (job.cache.get(job.key) if job.cache else None for job in jobs)
    done = {number: _unpack(entry) for number, entry in enumerate(entries) if entry is not None}
    waiting = sorted(set(range(len(jobs))) - done.keys(), key=lambda n: (-jobs[n].cost, n))
    cost = sum(jobs[number].cost for number in waiting)
    announce(cost, runtime)
    with runtime.track(title, cost) as tracker:
        parts = {number: tracker.part(jobs[number].cost) for number in waiting}
        tracked = (
            replace(jobs[number], context=replace(jobs[number].context, progress=part))
            for number, part in parts.items()
        )
        for number, outcome in zip(waiting, runtime.map(_run, tracked), strict=True):
            done[number] = outcome
            parts[number].reach(1)
    return [done[number] for number in range(len(jobs))]


def _run(job: FitJob) -> JobResult:
    on_gpu = job.context.device != "cpu" and "torch" in job.learner.needs
    with _GPU if on_gpu else nullcontext():
        began = time.monotonic()
        if job.x_val is None:
            sweep, arrays = {}, job.learner.fit(job.train, job.params, job.context)
        else:
            sweep = dict(job.learner.sweep(job.train, job.x_val, job.context))
            arrays = {str(number): scores for number, scores in enumerate(sweep.values())}
    if sweep and not job.train.classes:  # As a `Member` will.
        arrays = {n: np.clip(s, job.train.y.min(), job.train.y.max()) for n, s in arrays.items()}
    done = JobResult(arrays, list(sweep), [*map(float, job.context.losses)], job.context.notes)
    if job.cache and time.monotonic() - began > WORTH_KEEPING_S:
        job.cache.put(job.key, _pack(done))
    job.context.progress.reach(1)
    return done


def _pack(done: JobResult) -> State:
    about = json.dumps([done.grid, done.losses, done.notes])
    return done.arrays | {_ABOUT: np.frombuffer(about.encode(), np.uint8)}


def _unpack(arrays: State) -> JobResult:
    grid, losses, notes = json.loads(arrays.pop(_ABOUT).tobytes())
    return JobResult(arrays, [tuple(map(tuple, params)) for params in grid], losses, notes)
