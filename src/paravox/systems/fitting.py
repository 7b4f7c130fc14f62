"""The one path from training clips to fitted systems, for a fold and for a saved model alike."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial, reduce
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import numpy as np

from paravox.features import FeatureSpec
from paravox.learners.base import Context, Params, Scores
from paravox.runtime import Runtime, digest, source_digest
from paravox.systems.dataset import Dataset, TrainSplit
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.fusion import FUSION
from paravox.systems.jobs import FitJob, JobResult, run_jobs
from paravox.systems.operating_point import FalseAlarms
from paravox.systems.system import Recipe, System
from paravox.systems.tuning import (
    TuningResult,
    can_hold_out_corpora,
    fit_temperature,
    held_out_masks,
    pooled_score,
    tune,
)
from paravox.text import duration

logger = logging.getLogger(__name__)

LONG_RUN_S = 60


@dataclass(frozen=True, eq=False)
class FitResult:
    ensemble: Ensemble
    tunings: dict[str, TuningResult]  # How each system came by its settings.

    def held_out(self, system: str, versions: int = 1) -> tuple[np.ndarray, Scores]:
        """Return the clips that a system or the fusion was tuned on, and `scores_of` them."""
        names = self.ensemble.weights if system == FUSION else [system]
        rows = reduce(np.intersect1d, (self.tunings[name].rows for name in names))
        held = {name: self.tunings[name].scores_of(rows, versions) for name in names}
        return rows, self.ensemble.fuse(held) if system == FUSION else held[system]

    def held_out_with_copies(self) -> Scores | None:
        """Return the answers to held-out clips and to their copies, unless a member has none."""
        if any(len(self.tunings[n].scores) == 1 for n in self.ensemble.weights or self.tunings):
            return None
        return self.held_out(self.ensemble.output, versions=2)[1]


def fit(
    recipe: Recipe, dataset: Dataset, parts: Sequence[TrainSplit], seed: int, runtime: Runtime
) -> list[FitResult]:
    """Tune every system on each training part, refit it on all of that part, and fuse."""
    planner = _Planner(dataset, seed, runtime)
    cases = [
        (system, part, planner.inner_splits(system, part))
        for part in parts
        for system in recipe.systems
    ]

    sweeps = [
        planner.job(system, part, train, held=held)
        for system, part, splits in cases
        for train, held in splits
    ]
    swept = iter(run_jobs("Choosing settings (1 of 2)", sweeps, runtime, announce=_announce))
    tunings = []
    for system, part, splits in cases:
        done = list(islice(swept, len(splits)))
        rows = np.concatenate([held for _, held in splits])
        fixed = None if part.devel is None else system.official_params
        versions = 2 if system.robustness.copies else 1
        scores, y, weights = [one.sweep for one in done], dataset.y(rows), dataset.weights(rows)
        tuning = tune(scores, rows, y, dataset.task, fixed, versions, weights)
        tunings.append(replace(tuning, losses=done[0].losses, notes=done[0].notes))

    refits = [
        planner.job(system, part, dataset.in_order(part.rows), params=tuning.params)
        for (system, part, _), tuning in zip(cases, tunings, strict=True)
    ]
    refitted = iter(zip(tunings, run_jobs("Refitting (2 of 2)", refits, runtime), strict=True))
    fits = [_join(recipe, dataset, part, islice(refitted, len(recipe.systems))) for part in parts]
    if recipe.false_alarms:
        return _with_operating_points(recipe.false_alarms, fits, dataset)
    return fits


def _join(
    recipe: Recipe,
    dataset: Dataset,
    part: TrainSplit,
    refits: Iterable[tuple[TuningResult, JobResult]],
) -> FitResult:
    members, tunings, truth = [], {}, dataset.y(part.rows)
    limits = None if dataset.task.classes else (float(truth.min()), float(truth.max()))
    for system, (tuning, refit) in zip(recipe.systems, refits, strict=True):
        members.append(Member(system, refit.arrays, tuning.params, tuning.temperature, limits))
        tunings[system.name] = replace(tuning, notes=[*tuning.notes, *refit.notes])
    if not recipe.fused:
        return FitResult(Ensemble(tuple(members)), tunings)
    # Members are compared on the clips that all of them held out.
    rows = dataset.in_order(reduce(np.intersect1d, (tunings[name].rows for name in recipe.fused)))
    # So are their copies, if all of them have some.
    versions = min(len(tunings[name].scores) for name in recipe.fused)
    held = {name: tunings[name].scores_of(rows, versions) for name in recipe.fused}
    y, weights = np.tile(dataset.y(rows), versions), dataset.weights(np.tile(rows, versions))
    score = partial(pooled_score, dataset.task, y, weights=weights)
    ensemble = Ensemble(tuple(members), recipe.fusion.weigh(held, y, score), recipe.fusion)
    if recipe.fusion.calibrate:
        ensemble = replace(ensemble, temperature=fit_temperature(ensemble.fuse(held), y, weights))
    return FitResult(ensemble, tunings)


def _with_operating_points(
    false_alarms: FalseAlarms, fits: Sequence[FitResult], dataset: Dataset
) -> list[FitResult]:
    results, cautions = [], set()
    for one in fits:
        points, tunings = {}, dict(one.tunings)
        for name in {*tunings, one.ensemble.output}:
            rows, scores = one.held_out(name)
            points[name] = false_alarms.operating_point(scores, dataset.y(rows))
            notes = false_alarms.cautions(dataset.y(rows))
            cautions.update(notes)
            if name in tunings:
                tunings[name] = replace(tunings[name], notes=[*tunings[name].notes, *notes])
        results.append(FitResult(replace(one.ensemble, operating_points=points), tunings))
    for caution in cautions:
        logger.warning("%s", caution)
    return results


def _announce(sweeps_s: float, runtime: Runtime) -> None:
    # The refits tend to cost about half as much as the sweeps.
    seconds = 1.5 * sweeps_s / runtime.cores
    if seconds > LONG_RUN_S and runtime.device == "cpu" and not runtime.scheduler:
        resumes = " If it is stopped, the same command resumes it." if runtime.cache else ""
        logger.info("Training will take roughly %s.%s", duration(seconds), resumes)


@cache
def _code_key(needs: tuple[str, ...]) -> str:
    """Learners call code in several packages, so all of Paravox counts."""
    libraries = "numba", "numpy", "scikit-learn", "scipy", *needs
    return digest(source_digest(Path(__file__).parents[1]), *map(version, libraries))


@dataclass(frozen=True)
class _Planner:
    dataset: Dataset
    seed: int
    runtime: Runtime
    _input_keys: dict[FeatureSpec, str] = field(default_factory=dict)

    def inner_splits(self, system: System, part: TrainSplit) -> list[tuple[np.ndarray, ...]]:
        """Return the training and the held-out clips of each sweep. Nothing else picks them."""
        dataset = self.dataset
        rows = dataset.in_order(part.rows)
        if part.devel is not None:
            masks = [np.isin(rows, part.devel)]
        else:
            corpora, groups, y = dataset.corpora[rows], dataset.groups[rows], dataset.y(rows)
            if can_hold_out_corpora(corpora, groups, y):
                # Numbered by their speakers, since the corpora's names depend on their company.
                _, first, corpus = np.unique(corpora, return_index=True, return_inverse=True)
                groups = first[corpus]
            masks = held_out_masks(system.learner, groups, y, dataset.task, self.seed)
        return [(rows[~held], rows[held]) for held in masks]

    def job(
        self,
        system: System,
        part: TrainSplit,
        rows: np.ndarray,
        held: np.ndarray | None = None,
        params: Params = (),
    ) -> FitJob:
        dataset, runtime = self.dataset, self.runtime
        copies = system.robustness.copies_for(len(part.rows))
        train = dataset.examples(system.features, rows, copies)
        # One copy of each held-out clip, so that calibration weighs changed and clean clips alike.
        calibrating = copies[:1] if system.robustness.copies else []
        x_val = None if held is None else dataset.x(system.features, held, calibrating)
        unlabelled = dataset.unlabelled_beside(system.features, rows)
        other = dataset.other_beside(system.features, rows)
        # From the training clips alone: a fold and `train` on the same clips make the same draws.
        seed = int(digest(self.seed, dataset.digests[rows], train.y)[:8], 16)
        cache = runtime.cache if system.learner.cached else None
        key = cache and digest(
            _code_key(system.learner.needs),
            self._input_key(system.features),
            *(system.learner, copies, params, seed, runtime.device),
            *(rows, held, train.y, train.speakers, train.classes, train.weights),
            None if unlabelled is None else unlabelled.spans,
            *((other.x.spans, other.y) if other else ()),
        )
        cost = system.cost * system.learner.passes(params) * dataset.seconds[rows].sum() / 3600
        context = Context(
            seed, runtime.device, unlabelled, other, refit_size=len(part.rows) * (1 + len(copies))
        )
        return FitJob(system.learner, train, x_val, params, context, key or "", cost, cache)

    def _input_key(self, features: FeatureSpec) -> str:
        if features not in self._input_keys:
            dataset, other = self.dataset, self.dataset.other
            batches = dataset.inputs, dataset.unlabelled, other.inputs if other else {}
            sources = [one.get(features) for one in batches]
            arrays = [a for x in sources if x is not None for a in (x.values, x.spans)]
            self._input_keys[features] = digest(*arrays)
        return self._input_keys[features]
