"""The one path from training clips to fitted systems, for a fold and for a saved model alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import islice
from pathlib import Path

import numpy as np

from paravox import learners
from paravox.features import FeatureSpec
from paravox.learners.base import Context, Params
from paravox.runtime import Runtime, digest, source_digest
from paravox.systems.dataset import Dataset, TrainSplit
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.jobs import Job, finish, recall
from paravox.systems.system import Recipe, System
from paravox.systems.tuning import TuningResult, held_out_masks, merit, tune
from paravox.text import duration

logger = logging.getLogger(__name__)

LONG_RUN_S = 60


@dataclass(frozen=True, eq=False)
class Record:
    """How one system came by its settings in one training part."""

    tuning: TuningResult
    losses: list[float]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Fit:
    ensemble: Ensemble
    records: dict[str, Record]


def fit(
    recipe: Recipe, dataset: Dataset, parts: Sequence[TrainSplit], seed: int, runtime: Runtime
) -> list[Fit]:
    """Tune every system on each training part, refit it on all of that part, and fuse."""
    planner = _Planner(dataset, seed, runtime)
    cases = [(system, part) for part in parts for system in recipe.systems]

    splits = [planner.splits(system, part) for system, part in cases]
    sweeps = [
        planner.job(system, train, held=held)
        for (system, _), own in zip(cases, splits, strict=True)
        for train, held in own
    ]
    kept = recall(sweeps)
    _announce(
        sum(job.cost for job, done in zip(sweeps, kept, strict=True) if done is None), runtime
    )
    swept = iter(finish("Choosing settings (1 of 2)", sweeps, kept, runtime))
    records = []
    for (system, part), own in zip(cases, splits, strict=True):
        done = list(islice(swept, len(own)))
        rows = np.concatenate([held for _, held in own])
        fixed = None if part.devel is None else system.official_params
        tuning = tune([one.sweep for one in done], rows, dataset.y(rows), dataset.task, fixed)
        records.append(Record(tuning, done[0].losses, done[0].notes))

    refits = [
        planner.job(system, dataset.in_order(part.rows), choice=record.tuning.choice)
        for (system, part), record in zip(cases, records, strict=True)
    ]
    members = []
    refitted = finish("Refitting (2 of 2)", refits, recall(refits), runtime)
    for (system, _), record, refit in zip(cases, records, refitted, strict=True):
        record.notes.extend(refit.notes)
        members.append(
            Member(system, refit.arrays, record.tuning.choice, record.tuning.temperature)
        )

    size = len(recipe.systems)
    return [
        _join(recipe, dataset, members[start : start + size], records[start : start + size])
        for start in range(0, len(cases), size)
    ]


def _join(recipe: Recipe, dataset: Dataset, members: list[Member], records: list[Record]) -> Fit:
    by_name = {m.system.name: record for m, record in zip(members, records, strict=True)}
    if not recipe.fused:
        return Fit(Ensemble(tuple(members)), by_name)
    # Members are compared on the clips that all of them held out.
    tunings = {name: by_name[name].tuning for name in recipe.fused}
    common = reduce(np.intersect1d, (tuning.rows for tuning in tunings.values()))
    rows = dataset.in_order(common)
    held = {name: tuning.scores_of(rows) for name, tuning in tunings.items()}
    y = dataset.y(rows)
    weights = recipe.fusion.weigh(held, y, partial(merit, dataset.task, y))
    return Fit(Ensemble(tuple(members), weights, recipe.fusion), by_name)


def _announce(sweeps_s: float, runtime: Runtime) -> None:
    # The refits tend to cost about half as much as the sweeps.
    seconds = 1.5 * sweeps_s / runtime.cores
    if seconds > LONG_RUN_S and runtime.device == "cpu" and not runtime.scheduler:
        resumes = " If it is stopped, the same command resumes it." if runtime.cache else ""
        logger.info("Training will take roughly %s.%s", duration(seconds), resumes)


@dataclass(frozen=True)
class _Planner:
    dataset: Dataset
    seed: int
    runtime: Runtime
    _input_keys: dict[FeatureSpec, str] = field(default_factory=dict)

    def splits(self, system: System, part: TrainSplit) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the training and the held-out clips of each sweep."""
        dataset = self.dataset
        rows = dataset.in_order(part.rows)
        if part.devel is not None:
            masks = [np.isin(rows, part.devel)]
        else:
            groups, y = dataset.groups[rows], dataset.y(rows)
            masks = held_out_masks(system.learner, groups, y, dataset.task, self.seed)
        return [(rows[~held], rows[held]) for held in masks]

    def job(
        self, system: System, rows: np.ndarray, held: np.ndarray | None = None, choice: Params = ()
    ) -> Job:
        dataset, runtime = self.dataset, self.runtime
        train = dataset.examples(system.features, rows)
        x_val = None if held is None else dataset.inputs[system.features].take(held)
        unlabelled = dataset.unlabelled_beside(system.features, rows)
        # From the training clips alone: a fold and `train` on the same clips make the same draws.
        seed = int(digest(self.seed, dataset.digests[rows], train.y)[:8], 16)
        key = runtime.cache and digest(
            source_digest(Path(learners.__file__).parent),
            self._input_key(system.features),
            *(system.learner, choice, seed, runtime.device),
            *(rows, held, train.y, train.speakers, train.classes),
            None if unlabelled is None else unlabelled.spans,
        )
        epochs = float(dict(choice).get("epoch", getattr(system.learner, "epochs", 1)))
        cost = system.cost * epochs * dataset.seconds[rows].sum() / 3600
        context = Context(seed, runtime.device, unlabelled)
        return Job(system.learner, train, x_val, choice, context, key or "", cost, runtime.cache)

    def _input_key(self, features: FeatureSpec) -> str:
        if features not in self._input_keys:
            sources = self.dataset.inputs[features], self.dataset.unlabelled.get(features)
            arrays = [a for x in sources if x is not None for a in (x.values, x.spans)]
            self._input_keys[features] = digest(*arrays)
        return self._input_keys[features]
