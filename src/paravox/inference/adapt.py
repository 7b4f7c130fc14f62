"""`adapt`: from a model and new recordings to a new model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from paravox.audio import Recording
from paravox.corpus import Corpus
from paravox.corpus.splits import speaker_groups
from paravox.corpus.task import with_labels
from paravox.errors import InputError
from paravox.features import AudioStats, FeatureSpec
from paravox.features.batch import batches_of
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.segment import Segment
from paravox.inference.adaptation import Adaptation
from paravox.inference.model import SavedModel
from paravox.options import AdaptOptions
from paravox.runtime import Runtime, one_blas_thread
from paravox.text import count

logger = logging.getLogger(__name__)


def adapted_model(
    model: SavedModel,
    recordings: Sequence[Recording],
    corpus: Corpus | None,
    options: AdaptOptions,
    runtime: Runtime,
) -> SavedModel:
    """Return a new model. `corpus`, if any, has the recordings' speakers and labels."""
    if (checks := model.input_checks) is None:
        raise InputError(
            "An events model cannot be adapted. Train it again, with recordings of the new place "
            "as --noise."
        )
    if model.task.is_trace:
        raise InputError("A model of ratings over time cannot be adapted. Train it again.")
    if label := options.get("label") or (corpus and corpus.label_name):
        if corpus is None:
            raise InputError("Signals have no column of labels. Give a table of files.")
        corpus = with_labels(corpus, model.task, label)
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
    failures = [one for one in results if isinstance(one, Failure)]
    _report_failures(failures, options.get("skip_unreadable", False))
    if not found:
        raise InputError("There is no audio to adapt on. Name recordings that can be analysed.")

    rows = sorted(found, key=lambda row: found[row][0].digest)  # Their order changes nothing.
    stats = [found[row][0] for row in rows]
    inputs = batches_of([found[row][1] for row in rows])
    truth, groups, source = np.full(len(rows), np.nan), np.arange(len(rows)), "signals"
    if corpus:
        corpus = corpus.take(rows)
        truth = model.task.truth(corpus) if corpus.label_name else truth
        groups, source = speaker_groups(corpus.clips), "audio files"
        if corpus.tables or Path(corpus.source).is_dir():  # Recordings' names may name people.
            source = Path(corpus.source).name
    with one_blas_thread():
        adaptation = Adaptation.fit(model.ensemble, model.centres, inputs, truth, groups, source)
    if model.ensemble.operating_point:
        logger.warning(
            "The threshold of --false-alarms is kept from training. Check on labelled clips how "
            "many false alarms it gives here."
        )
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
