"""`--stress`: each fold's systems on its test clips, as other recordings might have left them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from paravox.audio import Recording
from paravox.audio.stress import CHANGES
from paravox.errors import InputError
from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import Stress, StressRow
from paravox.evaluation.scoring import FoldScores, Scorer, pool_folds
from paravox.features import FeatureSpec
from paravox.features.batch import batches_of
from paravox.features.own import tables_of
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.segment import Segment
from paravox.metrics import calibration
from paravox.options import EvaluateOptions
from paravox.runtime import Runtime
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble
from paravox.systems.system import Recipe

_CLIPS_AT_ONCE = 32

_Inputs = dict[FeatureSpec, np.ndarray]


def stressed_folds(protocol: Protocol, recipe: Recipe, options: EvaluateOptions) -> list[Fold]:
    """Return the folds that give the answer, each with a fit that has not heard its clips."""
    if not options["stress"]:
        return []
    if protocol.primary is None:
        raise InputError("--stress scores test clips, but none has a label. Leave it out.")
    if options["scale_per_speaker"]:
        raise InputError("--stress changes each clip alone, so leave --scale-per-speaker out.")
    if tables := [own for system in recipe.systems for own in tables_of(system.features)]:
        raise InputError(
            f"--stress changes the audio, which {tables[0].name} cannot follow. Leave it out, or "
            "give the features as a function of the audio."
        )
    return [fold.unheard() for fold in protocol.primary_folds]


def stress_test(
    protocol: Protocol,
    ensembles: Mapping[Fold, Ensemble],
    headline: str,
    scorer: Scorer,
    dataset: Dataset,
    seed: int,
    runtime: Runtime,
) -> Stress | None:
    """Score each change beside the clips as they are. `ensembles` are of the `stressed_folds`."""
    if not ensembles or (group := protocol.primary) is None:
        return None
    as_recorded = (
        (fold.name, fold.test, ensemble.scores(dataset.inputs_of(fold.test)))
        for fold, ensemble in ensembles.items()
    )
    by_name = {fold.name: ensemble for fold, ensemble in ensembles.items()}
    outputs = pool_folds(as_recorded, scorer.task, by_name)
    before = {system: scorer.units(output, group) for system, output in outputs.items()}
    by_change = defaultdict(list)
    for name, scores in _changed_scores(ensembles, scorer, seed, runtime):
        by_change[name].append(scores)

    members = [m for ensemble in ensembles.values() for m in ensemble.subset(headline).members]
    met = {kind for member in members for kind in member.system.robustness.changes_met}
    rows = []
    for change in CHANGES:
        outputs = pool_folds(by_change[change.name], scorer.task, by_name)
        after = {system: scorer.units(output, group) for system, output in outputs.items()}
        own = after[headline]
        rows.append(
            StressRow(
                change=change.name,
                description=change.description,
                met_in_training=change.kind in met,
                scores={system: units.estimate() for system, units in after.items()},
                differences={name: units.lead_over(before[name]) for name, units in after.items()},
                calibration=None if own.scores is None else calibration(own.y, own.scores),
            )
        )
    return Stress({system: units.estimate() for system, units in before.items()}, rows)


def _changed_scores(
    ensembles: Mapping[Fold, Ensemble], scorer: Scorer, seed: int, runtime: Runtime
) -> Iterator[tuple[str, FoldScores]]:
    """Yield the scores of a few clips at a time, so that memory holds few changed inputs."""
    members = (member for ensemble in ensembles.values() for member in ensemble.members)
    specs = list(dict.fromkeys(member.system.features for member in members))
    clips = [scorer.corpus.clips[row] for fold in ensembles for row in fold.test]
    pipeline = Pipeline(partial(_changed_inputs, specs, seed), "Stress test")
    results = pipeline.results([*map(Recording.of, clips)], runtime)
    for fold, ensemble in ensembles.items():
        for rows in np.array_split(fold.test, math.ceil(len(fold.test) / _CLIPS_AT_ONCE)):
            by_clip = []
            for result in islice(results, len(rows)):
                if isinstance(result, Failure):
                    raise result.error
                by_clip.append(result)
            for change, inputs in zip(CHANGES, zip(*by_clip, strict=True), strict=True):
                yield change.name, (fold.name, rows, ensemble.scores(batches_of(inputs)))


def _changed_inputs(specs: Sequence[FeatureSpec], seed: int, segment: Segment) -> list[_Inputs]:
    return [
        segment.changed(partial(change, seed=seed), ("stress", change.name, seed)).inputs(specs)
        for change in CHANGES
    ]
