"""`adapt`, and the score that an adapted model would have on a held-out corpus."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from paravox.audio import Recording
from paravox.corpus import Corpus
from paravox.corpus.splits import speaker_groups
from paravox.errors import InputError
from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import CROSS_CORPUS
from paravox.evaluation.scoring import Scorer, joined
from paravox.features import AudioStats, FeatureBatch, FeatureSpec
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.segment import Segment
from paravox.inference.adaptation import Adaptation, shifted
from paravox.inference.model import SavedModel, training_centres
from paravox.inference.shift import estimate_shift
from paravox.learners.base import Scores
from paravox.metrics import Estimate
from paravox.runtime import Runtime, one_blas_thread
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble
from paravox.systems.fitting import FitResult
from paravox.text import count

logger = logging.getLogger(__name__)


def adapt(
    model: SavedModel,
    recordings: Sequence[Recording],
    corpus: Corpus | None,
    runtime: Runtime,
    *,
    skip_unreadable: bool,
) -> SavedModel:
    """Return a new model. `corpus`, if any, has the recordings' speakers and labels."""
    if model.centres is None:
        raise InputError(
            f"This model cannot be adapted: Paravox {model.provenance.release} did not save how "
            "its training classes lie. Train it again."
        )
    if model.ensemble.votes:
        raise InputError(
            "This model cannot be adapted: a vote has no scores to shift. Train it again with "
            "--set fusion.rule=sum."
        )
    pipeline = Pipeline(partial(_analyse, model.inputs), "Extracting features")
    results = list(pipeline.results(recordings, runtime))
    found = {row: one for row, one in enumerate(results) if not isinstance(one, Failure)}
    _report_failures([one for one in results if isinstance(one, Failure)], skip_unreadable)
    if not found:
        raise InputError("There is no audio to adapt on. Name recordings that can be analysed.")

    rows = sorted(found, key=lambda row: found[row][0].digest)  # Their order changes nothing.
    stats = [found[row][0] for row in rows]
    inputs = {spec: FeatureBatch.of([found[row][1][spec] for row in rows]) for spec in model.inputs}
    truth, groups, source = np.full(len(rows), np.nan), np.arange(len(rows)), "signals"
    if corpus := corpus and corpus.take(rows):
        truth = model.task.truth(corpus) if corpus.label_name else truth
        groups, source = speaker_groups(corpus.clips), "audio files"
        if corpus.tables or Path(corpus.source).is_dir():  # Recordings' names may name people.
            source = Path(corpus.source).name
    with one_blas_thread():
        adaptation = Adaptation.fit(model.ensemble, model.centres, inputs, truth, groups, source)
    checks = model.input_checks
    return replace(
        model,
        adaptation=adaptation,
        input_checks=checks.renewed(inputs[checks.features].matrix(), stats),
        fingerprints=model.fingerprints.extended(corpus.clips if corpus else (), stats),
    )


def _analyse(
    specs: Sequence[FeatureSpec], segment: Segment
) -> tuple[AudioStats, dict[FeatureSpec, np.ndarray]]:
    return segment.stats(), segment.inputs(specs)


def _report_failures(failures: list[Failure], skip_unreadable: bool) -> None:
    if not failures:
        return
    said = f"{count(len(failures), 'clip')} cannot be analysed"
    reasons = "".join(f"\n  {failure.error}" for failure in failures)
    if not skip_unreadable:
        raise InputError(f"{said}. Mend or remove each, or add --skip-unreadable.{reasons}")
    logger.warning("%s, and took no part.%s", said, reasons)


def adapted_scores(
    protocol: Protocol,
    fits: Mapping[Fold, FitResult],
    headline: str,
    scorer: Scorer,
    dataset: Dataset,
) -> dict[str, Estimate]:
    """Return the headline's score on each held-out corpus, if there are any, after adapting."""
    corpora = {p.name: p for g in protocol.groups if g.name == CROSS_CORPUS for p in g.parts}
    estimates = {}
    for fold in (fold for fold in fits if fold.name in corpora):
        rows = dataset.in_order(fold.test)
        scores = _adapted_by_halves(fits[fold].ensemble.subset(headline), fold, rows, dataset)
        output = joined([(fold.name, rows, {headline: scores})], dataset.task)[headline]
        estimates[fold.name] = scorer.units(output, corpora[fold.name]).estimate()
    return estimates


def _adapted_by_halves(
    ensemble: Ensemble, fold: Fold, rows: np.ndarray, dataset: Dataset
) -> Scores:
    """Score each half of the test speakers after adapting on the other's unlabelled clips."""
    half = np.unique(dataset.groups[rows], return_inverse=True)[1] % 2 == 1
    scores = ensemble.answer(dataset.inputs_of(rows))
    if half.any() and not ensemble.votes:
        centres = training_centres(ensemble, dataset, fold.train.rows)
        shifts = [estimate_shift(scores[other], centres) for other in (half, ~half)]
        scores = shifted(scores, np.array(shifts)[half.astype(int)])
    limits = ensemble.members[0].rating_range
    return scores.clip(*limits) if limits else scores
