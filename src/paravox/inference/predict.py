"""A model's predictions for recordings, or for windows or utterances along them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paravox.audio import Recording
from paravox.audio.cutting import Cutting
from paravox.audio.windows import Windowing
from paravox.errors import InputError
from paravox.features import FeatureSpec
from paravox.features.batch import FeatureBatch, Steps, batches_of, step_edges
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.registry import cautions, features_of, sets_of, shortest_s
from paravox.features.segment import Segment
from paravox.features.speech import cutting_of
from paravox.features.stats import is_silent, measure, require_length
from paravox.inference.decision import Decision
from paravox.inference.events import EventPredictor
from paravox.inference.input_checks import Anomalies, InputChecks, WarningCode
from paravox.inference.model import SavedModel
from paravox.inference.prediction import Prediction, empty_row, failed_row
from paravox.options import RowOptions
from paravox.runtime import Runtime

logger = logging.getLogger(__name__)


class _Analysed(NamedTuple):
    row: Prediction  # It lacks only its scores.
    inputs: dict[FeatureSpec, np.ndarray]  # Empty if it gets none.
    anomalies: Anomalies = Anomalies()


@dataclass(frozen=True)
class ClipPredictor:
    """How a model is applied, to files and to live audio alike: cut, analyse, score, decide."""

    model: SavedModel
    checks: InputChecks
    cutting: Cutting | None  # None: whole recordings.
    decision: Decision

    def predict(
        self, recordings: Sequence[Recording], runtime: Runtime
    ) -> Iterator[list[Prediction]]:
        """Yield the recordings' rows, batch by batch."""
        cached = any(one.cost == "costly" for one in sets_of(features_of(self.model.inputs)))
        pipeline = Pipeline(self.analyse, "Predicting", cutting=self.cutting, cached=cached)
        return pipeline.batches(recordings, runtime, self.score)

    def analyse(self, segment: Segment) -> _Analysed:
        audio, model, checks = segment.audio, self.model, self.checks
        require_length(audio, shortest_s(features_of(model.inputs)))
        row = empty_row(segment.recording, *segment.span)
        # An utterance is known to hold speech, however faint.
        is_window = isinstance(self.cutting, Windowing)
        if is_window and is_silent(audio.samples, checks.thresholds.quiet_db):
            return _Analysed(replace(row, warnings=(WarningCode.SILENT,)), {})
        stats, inputs = measure(audio), segment.inputs(model.inputs)
        speech = bool(model.provenance.is_speech)
        anomalies = checks.inspect(audio.samples, stats, inputs[checks.features], speech=speech)
        row = replace(row, digest=stats.digest, cautions=cautions(inputs))
        return _Analysed(row, inputs, anomalies)

    def score(self, results: list[_Analysed | Failure]) -> list[Prediction]:
        """Score together all that could be analysed."""
        model = self.model
        found = [
            _Analysed(failed_row(one), {}) if isinstance(one, Failure) else one for one in results
        ]
        if model.task.is_trace:
            return [row for one in found for row in self._trace(*one)]
        predictions = [one.row for one in found]
        if ready := {place: one.inputs for place, one in enumerate(found) if one.inputs}:
            scores = model.scores(batches_of([*ready.values()]))
            for place, own in zip(ready, scores, strict=True):
                row, _, anomalies = found[place]
                warnings = self.checks.warnings(anomalies, own)
                predictions[place] = self.decision(replace(row, warnings=warnings, scores=own))
        return predictions

    def _trace(
        self, row: Prediction, inputs: dict[FeatureSpec, np.ndarray], anomalies: Anomalies
    ) -> list[Prediction]:
        """Return a row for each step, with the warnings of the whole."""
        if not inputs:
            return [row]
        features = self.model.ensemble.members[0].system.features
        waveform = FeatureBatch.of([inputs[features]])
        scores = self.model.scores({features: Steps.along(waveform)})
        row = replace(row, warnings=self.checks.warnings(anomalies, scores.mean(axis=0)))
        edges = step_edges(row.start, len(waveform.values)).tolist()
        return [
            self.decision(replace(row, start=start, end=end, scores=own))
            for (start, end), own in zip(pairwise(edges), scores, strict=True)
        ]


def predictor_for(model: SavedModel, options: RowOptions) -> ClipPredictor | EventPredictor:
    if model.detector:
        return EventPredictor.of(model, model.detector, options)
    assert model.input_checks
    cutting = cutting_of(options, model.provenance.longest_clip_s)
    if cutting and cutting.longest_s < (shortest := shortest_s(features_of(model.inputs))):
        raise InputError(
            f"--window is {cutting.longest_s:g}. This model takes {shortest:g} s or more."
        )
    if options.get("split") and model.provenance.is_speech is False:
        logger.warning(
            "This model was not trained on speech, and --split finds only speech: it misses "
            "cries, coughs and held vowels. Use --window instead."
        )
    decision = Decision.of(model.task, model.ensemble.operating_point, options)
    return ClipPredictor(model, model.input_checks, cutting, decision)
