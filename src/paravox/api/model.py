"""A trained model, as Python users hold it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.prediction import Predictions, Summary
from paravox.api.sources import Sources
from paravox.corpus.events import by_recording
from paravox.evaluation.events.assessment import table_of_events
from paravox.inference import file
from paravox.inference.adapt import adapted_model
from paravox.inference.input_checks import WarningCode
from paravox.inference.model import SavedModel
from paravox.inference.predict import predictor_for
from paravox.inference.prediction import Prediction
from paravox.inference.stream import Stream
from paravox.inference.validation import validate_model, with_moved_encoders
from paravox.options import AdaptOptions, PredictOptions, RowOptions, keywords
from paravox.outputs import timeline
from paravox.outputs.earlier import is_prediction_table
from paravox.outputs.prediction_table import data_frame, records, write_predictions
from paravox.report.model_card import describe
from paravox.runtime import Runtime
from paravox.runtime.outputs import check_output, destination, from_home, output_path

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model, from `train` or `load_model`.

    It never changes, so any number of threads may call it at once.
    """

    saved: SavedModel
    path: Path | None = None  # Where it was loaded from.
    inputs: Sequence[Path] = ()  # What it has just been trained on, which no output may replace.

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes in the order of their scores, or none for ratings."""
        return self.saved.task.classes

    @property
    def description(self) -> dict[str, Any]:
        """What it predicts and was trained on, fit for JSON. It names no file."""
        made, events = self.saved.provenance, None
        if detector := self.saved.detector:
            events = asdict(detector.detection) | {"delay_s": detector.detection.delay_s}
        return {
            "label": self.saved.task.label,
            "classes": list(self.classes),
            "rating_range": made.rating_range,
            "events": events,
            "speech": made.is_speech,
            "systems": [member.system.name for member in self.saved.ensemble.members],
            "trained_on": {"clips": made.clips, "speakers": made.speakers, "seconds": made.seconds},
        }

    @property
    def _files(self) -> list[Path]:
        """Its own file and its inputs, which nothing made with it may replace."""
        return [*self.inputs, *filter(None, [self.path])]

    def _sources(self, source: Any, sampling_rate: int | None, options: PredictOptions) -> Sources:
        """A table of events stands for its whole recordings, in which they are to be found."""
        sources = Sources.of(source, sampling_rate, options)
        if not (self.saved.detector and sources.corpus):
            return sources
        if not (events := table_of_events(self.saved, sources.corpus, options.get("label"))):
            return sources
        recordings = events.with_clips(by_recording(events.clips))
        return replace(Sources.of(recordings, None, {}), events=events)

    def __repr__(self) -> str:
        return describe(self.saved)

    @keywords
    def predict(
        self, source: Any, sampling_rate: int | None = None, **options: Unpack[PredictOptions]
    ) -> "pd.DataFrame":
        """Return file, start, end, prediction, warning and a score per class, a row per clip.

        A clip that is unreadable, too short or digitally silent has a row without a prediction. If
        a corpus has labels (its own, the model's column, or the column `label`), the table's
        `attrs["assessment"]` holds the score and its interval.

        Args:
            source: The audio, in any form that `extract` takes.
            sampling_rate: The rate in Hz of the signals in `source`. Files know their own.

        Raises:
            InputError: If a lone file or signal is unreadable.
        """
        sources = self._sources(source, sampling_rate, options)
        predictions = Predictions(self.saved, sources, options)
        rows = list(predictions)
        last = rows[-1] if sources.lone else None
        if last and last.error and WarningCode.UNREADABLE in last.warnings:
            raise last.error
        table = data_frame(self.saved.task, rows, by_channel=sources.by_channel)
        if assessment := predictions.summary.assessment:
            level = logging.WARNING if assessment.seen_clips else logging.INFO
            logger.log(level, "%s", assessment.text)
            table.attrs["assessment"] = asdict(assessment)
        return table

    @keywords
    def iter_predict(
        self,
        source: Any,
        sampling_rate: int | None = None,
        *,
        max_seconds: float | None = None,
        **options: Unpack[PredictOptions],
    ) -> Predictions:
        """Yield the rows of `predict` as they come, each a `Prediction`.

        Args:
            source: The audio, in any form that `extract` takes.
            sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
            max_seconds: A longer recording gets a row with an `error`, and is not decoded to its
                end.

        Returns:
            An iterator. Once it is spent, its `summary` is what `predict_to` returns.
        """
        sources = self._sources(source, sampling_rate, options)
        limited = [replace(one, max_seconds=max_seconds) for one in sources.recordings]
        return Predictions(self.saved, replace(sources, recordings=limited), options)

    def records(self, rows: Sequence[Prediction]) -> list[dict[str, Any]]:
        """Return rows as dicts with the columns of `predict`, fit for JSON.

        Args:
            rows: Predictions from `iter_predict` or from a stream.
        """
        return records(self.saved.task, rows, by_channel=len({row.channel for row in rows}) > 1)

    @keywords
    def predict_to(
        self,
        output: str | os.PathLike[str] | None,
        source: Any,
        sampling_rate: int | None = None,
        *,
        force: bool = False,
        **options: Unpack[PredictOptions],
    ) -> Summary:
        """Write the rows of `predict` as they come, so that memory does not bound their number.

        Args:
            output: A table, Audacity's labels (.txt), a .TextGrid or a picture, by its extension;
                or None for CSV on standard output. An earlier table of predictions is replaced.
            source: The audio, in any form that `extract` takes.
            sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
            force: Replace a file that Paravox did not write, but never an input.

        Returns:
            A summary: the number of `rows`, the `problems` of bad inputs, a count of each of the
            `warnings` and, if there were labels, the `assessment`.
        """
        sources = self._sources(source, sampling_rate, options)
        path, task = output_path(output), self.saved.task
        check_output(path, [*sources.files(), *self._files], is_prediction_table, force=force)
        if path and timeline.is_timeline(path):
            sources = sources.take(timeline.time_order(path, sources.recordings))
            predictions = Predictions(self.saved, sources, options)
            whole = replace(sources.recordings[0], start=0.0, end=None)
            timeline.write_timeline(path, task, whole, predictions)
        else:
            predictions = Predictions(self.saved, sources, options)
            write_predictions(path, task, predictions.batches, by_channel=sources.by_channel)
        return predictions.summary

    @keywords
    def stream(
        self,
        sampling_rate: int,
        *,
        channel: int | None = None,
        device: str = "cpu",
        **options: Unpack[RowOptions],
    ) -> Stream:
        """Start on live audio: `feed` takes blocks, and returns rows as they end; `flush` ends it.

        A row is an utterance, unless `window` is given. The rows equal those of `predict` on the
        whole recording. An events model gives each event at most `description["events"]["delay_s"]`
        seconds of audio after its end.

        Args:
            sampling_rate: The rate of the blocks, in Hz.
            channel: The channel to listen to, counted from 0. Default: the mean of all.
            device: Where an encoder runs: "cpu" or "cuda".
        """
        if options.get("window") is None and not self.saved.detector:
            options["split"] = True
        predictor = predictor_for(self.saved, options)
        run = Runtime.of({"device": device, "cache": False})
        return Stream(predictor, sampling_rate, channel, run.device)

    @keywords
    def adapt(
        self, source: Any, sampling_rate: int | None = None, **options: Unpack[AdaptOptions]
    ) -> "Model":
        """Return a new model for recordings like these: another language, room or microphone.

        Labels are used if a corpus was loaded with them, or if `label` names their column. Adapting
        again starts from the trained systems.

        Args:
            source: The audio, in any form that `extract` takes.
            sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
        """
        sources = Sources.of(source, sampling_rate, options)
        run = sources.runtime(options)
        saved = adapted_model(self.saved, sources.recordings, sources.corpus, options, run)
        return Model(saved, inputs=[*sources.files(), *self._files])

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write the model as one file, which appears whole or not at all.

        Args:
            path: The file to write. An earlier model there is replaced.
            force: Replace a file that Paravox did not write, but never an input.
        """
        check_output(path := from_home(path), self.inputs, file.is_model, force=force)
        with destination(path) as output:
            output.write(file.to_bytes(self.saved))
        return path

    def export(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write a Whisper discriminant as one ONNX graph, from 16 kHz `samples` to `scores`.

        Args:
            path: The file to write. An earlier export there is replaced.
            force: Replace a file that Paravox did not write, but never an input.
        """
        from paravox.inference.export import is_export, to_onnx

        check_output(path := from_home(path), self._files, is_export, force=force)
        graph = to_onnx(self.saved)
        with destination(path) as output:
            output.write(graph)
        return path


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a saved model. Nothing in the file can run code.

    Args:
        path: A file that `train` or `adapt` saved.
    """
    path = from_home(path)
    saved = with_moved_encoders(file.read(path), path)
    validate_model(saved, path)
    return Model(saved, path.absolute())


@keywords
def adapt(
    model: Model | str | os.PathLike[str],
    source: Any,
    sampling_rate: int | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    **options: Unpack[AdaptOptions],
) -> Model:
    """Carry a model over to another language, room or microphone, as `Model.adapt` does.

    Args:
        model: A model, or the path of a saved one.
        source: The audio, in any form that `extract` takes.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
        output: A file in which to save the new model.
        force: Replace a file that Paravox did not write, but never an input.
    """
    model = model if isinstance(model, Model) else load_model(model)
    if output is not None:
        check_output(from_home(output), model._files, file.is_model, force=force)
    adapted = model.adapt(source, sampling_rate, **options)
    if output is not None:
        adapted.save(output, force=force)
    return adapted


def export(
    model: Model | str | os.PathLike[str], output: str | os.PathLike[str], *, force: bool = False
) -> Path:
    """Write a model as one ONNX graph, as `Model.export` does.

    Args:
        model: A model, or the path of a saved one.
        output: The .onnx file to write.
        force: Replace a file that Paravox did not write, but never an input.
    """
    return (model if isinstance(model, Model) else load_model(model)).export(output, force=force)


def info(path: str | os.PathLike[str]) -> str:
    """Describe a saved model. Unlike `load_model`, this needs no extra and downloads nothing.

    Args:
        path: A file that `train` or `adapt` saved.
    """
    return describe(file.read(from_home(path)))
