"""Sweeps and fits as jobs: run side by side, and kept so that a stopped run resumes."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples, Learner, Params, Scores, State
from paravox.runtime import Cache, Runtime

WORTH_KEEPING_S = 0.25
_ABOUT = "about this job"


@dataclass(frozen=True, eq=False)
class Job:
    """A sweep if it has held-out clips, and otherwise a fit with one choice."""

    learner: Learner
    train: Examples
    x_val: FeatureBatch | None
    choice: Params
    context: Context
    key: str  # Of everything that the outcome depends on.
    cost: float  # Rough CPU seconds.
    cache: Cache | None


@dataclass(frozen=True, eq=False)
class Done:
    arrays: State  # A fit's state, or a sweep's scores under their choices' numbers.
    choices: list[Params]
    losses: list[float]
    notes: list[str]

    @property
    def sweep(self) -> dict[Params, Scores]:
        return {choice: self.arrays[str(number)] for number, choice in enumerate(self.choices)}


def recall(jobs: Sequence[Job]) -> list[Done | None]:
    """Return what earlier runs left of each job."""
    entries = (job.cache.get(job.key) if job.cache else None for job in jobs)
    return [None if entry is None else _unpack(entry) for entry in entries]


def finish(
    title: str, jobs: Sequence[Job], kept: Sequence[Done | None], runtime: Runtime
) -> list[Done]:
    """Run the jobs that were not kept, the longest first, so that the workers end together."""
    done = {number: outcome for number, outcome in enumerate(kept) if outcome is not None}
    waiting = sorted(set(range(len(jobs))) - done.keys(), key=lambda n: (-jobs[n].cost, n))
    with runtime.track(title, sum(jobs[number].cost for number in waiting)) as tracker:
        parts = {number: tracker.part(jobs[number].cost) for number in waiting}
        tracked = (
            replace(jobs[number], context=replace(jobs[number].context, progress=part))
            for number, part in parts.items()
        )
        for number, outcome in zip(waiting, runtime.map(_run, tracked), strict=True):
            done[number] = outcome
            parts[number].reach(1)
    return [done[number] for number in range(len(jobs))]


def _run(job: Job) -> Done:
    began = time.monotonic()
    if job.x_val is None:
        sweep, arrays = {}, job.learner.fit(job.train, job.choice, job.context)
    else:
        sweep = dict(job.learner.sweep(job.train, job.x_val, job.context))
        arrays = {str(number): scores for number, scores in enumerate(sweep.values())}
    done = Done(arrays, list(sweep), [*map(float, job.context.losses)], job.context.notes)
    if job.cache and time.monotonic() - began > WORTH_KEEPING_S:
        job.cache.put(job.key, _pack(done))
    job.context.progress.reach(1)
    return done


def _pack(done: Done) -> State:
    about = json.dumps([done.choices, done.losses, done.notes])
    return done.arrays | {_ABOUT: np.frombuffer(about.encode(), np.uint8)}


def _unpack(arrays: State) -> Done:
    choices, losses, notes = json.loads(arrays.pop(_ABOUT).tobytes())
    return Done(arrays, [tuple(map(tuple, choice)) for choice in choices], losses, notes)
