"""A model's predictions for recordings, or for windows along them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from paravox.audio import Recording
from paravox.audio.windows import Windowing
from paravox.corpus.task import Task
from paravox.errors import InputError, SilentAudioError, TooShortError
from paravox.features import FeatureBatch, FeatureSpec
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.registry import features_of, sets_of, shortest_s
from paravox.features.segment import Segment
from paravox.features.stats import is_silent, measure, require_length
from paravox.inference.input_checks import WarningCode
from paravox.inference.model import SavedModel
from paravox.runtime import Runtime

_WARNING_OF_ERROR = {TooShortError: WarningCode.TOO_SHORT, SilentAudioError: WarningCode.SILENT}


@dataclass(frozen=True, eq=False)
class Prediction:
    """One row: a clip, or a window of one. Times are seconds from the start of its file."""

    file: str
    start: float
    end: float  # NaN if the file could not be read that far.
    warnings: tuple[WarningCode, ...] = ()
    scores: np.ndarray | None = None  # One for each class, or the rating.
    label: str = ""  # The class or the rounded rating, if there are scores.
    error: InputError | None = None  # If the input is at fault.
    digest: str = ""  # Of the samples.
    channel: int | None = None

    @property
    def warning(self) -> str:
        return "; ".join(self.warnings)


# A prediction that lacks only its scores, and the inputs for them. Silence has none.
_Analysed = tuple[Prediction, dict[FeatureSpec, np.ndarray]]


def predict(
    model: SavedModel,
    recordings: Sequence[Recording],
    windowing: Windowing | None,
    runtime: Runtime,
) -> Iterator[list[Prediction]]:
    """Yield a prediction per recording, or per window, batch by batch."""
    features = features_of(model.inputs)
    if windowing and windowing.window_s < (shortest := shortest_s(features)):
        raise InputError(
            f"--window is {windowing.window_s:g}. This model takes {shortest:g} s or more."
        )
    cached = any(one.cost == "costly" for one in sets_of(features))
    pipeline = Pipeline(partial(_analyse, model), "Predicting", windowing=windowing, cached=cached)
    return pipeline.batches(recordings, runtime, partial(_score, model))


def _analyse(model: SavedModel, segment: Segment) -> _Analysed:
    audio, checks = segment.audio, model.input_checks
    require_length(audio, shortest_s(features_of(model.inputs)))
    row, channel = (segment.recording.file, *segment.span), segment.recording.channel
    if segment.window_span and is_silent(audio.samples, checks.thresholds.quiet_db):
        return Prediction(*row, (WarningCode.SILENT,), channel=channel), {}
    stats, inputs = measure(audio), segment.inputs(model.inputs)
    warnings = checks.warnings(stats, inputs[checks.features])
    return Prediction(*row, warnings, digest=stats.digest, channel=channel), inputs


def _score(model: SavedModel, results: list[_Analysed | Failure]) -> list[Prediction]:
    """Score together all that could be analysed."""
    found = [(_failed(one), {}) if isinstance(one, Failure) else one for one in results]
    predictions = [prediction for prediction, _ in found]
    if ready := {place: inputs for place, (_, inputs) in enumerate(found) if inputs}:
        batches = {
            spec: FeatureBatch.of([inputs[spec] for inputs in ready.values()])
            for spec in model.inputs
        }
        *_, scores = model.ensemble.scores(batches).values()  # The fusion's, or the one member's.
        for place, own in zip(ready, scores, strict=True):
            predictions[place] = replace(
                predictions[place], scores=own, label=_label(model.task, own)
            )
    return predictions


def _failed(failure: Failure) -> Prediction:
    recording, start, end, error = failure
    warning = _WARNING_OF_ERROR.get(type(error), WarningCode.UNREADABLE)
    return Prediction(
        recording.file, start, end, (warning,), error=error, channel=recording.channel
    )


def _label(task: Task, scores: np.ndarray) -> str:
    return task.classes[scores.argmax()] if task.classes else f"{scores[0]:.4g}"
