"""An events model's rows: one for each event along a recording."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from paravox.audio import Recording
from paravox.audio.windows import Windowing
from paravox.errors import InputError
from paravox.features.batch import batches_of
from paravox.features.pipeline import Failure, Pipeline
from paravox.features.registry import features_of, shortest_s
from paravox.features.segment import Segment
from paravox.features.stats import STEP, require_length
from paravox.inference.decision import checked_threshold
from paravox.inference.input_checks import WarningCode
from paravox.inference.model import SavedModel
from paravox.inference.prediction import Prediction, empty_row, failed_row
from paravox.options import RowOptions
from paravox.runtime import Runtime
from paravox.systems.detector import Decoder, Detector, Found, within_band
from paravox.systems.ensemble import Ensemble


class Window(NamedTuple):
    recording: Recording
    start: float  # In seconds of the file.
    scores: np.ndarray
    envelope: np.ndarray | None  # Only if it may hold an event.


@dataclass(frozen=True)
class EventPredictor:
    """How an events model is applied, to files and to live audio alike."""

    classes: tuple[str, ...]  # The background first.
    ensemble: Ensemble
    detector: Detector
    threshold: float

    @classmethod
    def of(cls, model: SavedModel, detector: Detector, options: RowOptions) -> "EventPredictor":
        for name in "window", "hop", "split", "priors":
            if options.get(name) not in (None, False):
                raise InputError(
                    f"This model finds events, and gives a row for each. Leave --{name} out."
                )
        if (threshold := options.get("threshold")) is None:
            threshold = detector.detection.threshold
        return cls(model.task.classes, model.ensemble, detector, checked_threshold(threshold))

    @property
    def cutting(self) -> Windowing:
        return self.detector.detection.windowing

    def predict(
        self, recordings: Sequence[Recording], runtime: Runtime
    ) -> Iterator[list[Prediction]]:
        """Yield the recordings' rows, batch by batch."""
        placed = [replace(one, place=place) for place, one in enumerate(recordings)]
        pipeline = Pipeline(self.analyse, "Finding events", cutting=self.cutting, cached=False)
        rows = EventRows(self)
        for windows in pipeline.batches(placed, runtime, list):
            yield rows.feed(windows)
        yield rows.flush()

    def analyse(self, segment: Segment) -> Window:
        """Each window is scored alone, so that no bit of its score depends on its neighbours."""
        detection, edges = self.detector.detection, self.detector.boundaries.system.features
        specs = [member.system.features for member in self.ensemble.members]
        require_length(segment.audio, shortest_s(features_of(specs)))
        heard = segment.changed(partial(within_band, rate=detection.rate), None)
        scores = np.eye(len(self.classes))[0]
        if np.ptp(segment.audio.samples) >= STEP:
            scores = self.ensemble.answer(batches_of([heard.inputs(specs)]))[0]
        envelope = heard.inputs([edges])[edges] if 1 - scores[0] > detection.floor else None
        return Window(segment.recording, segment.span[0], scores, envelope)


class EventRows:
    """Takes the windows of one recording after another, and gives each event once it has ended.

    A recording that has none gets one row without times and label, as in a table of events.
    """

    def __init__(self, predictor: EventPredictor) -> None:
        self._predictor, self._decoder = predictor, Decoder(predictor.detector)
        self._recording: Recording | None = None
        self._has_rows = False

    def feed(self, windows: Sequence[Window | Failure]) -> list[Prediction]:
        rows = []
        for window in windows:
            if self._recording and self._recording.place != window.recording.place:
                rows += self.flush()
            recording = self._recording = window.recording
            if isinstance(window, Failure):
                rows += [*self._rows(recording, self._decoder.flush()), failed_row(window)]
                self._has_rows = True
            else:
                start_s = window.start - recording.start
                found = self._decoder.feed(start_s, window.scores, window.envelope)
                rows += self._rows(recording, found)
        return rows

    def flush(self) -> list[Prediction]:
        if not (recording := self._recording):
            return []
        rows = self._rows(recording, self._decoder.flush())
        if not self._has_rows:
            row = empty_row(recording, math.nan, math.nan)
            rows = [replace(row, warnings=(WarningCode.NO_EVENT,))]
        self._decoder = Decoder(self._predictor.detector)
        self._recording, self._has_rows = None, False
        return rows

    def _rows(self, recording: Recording, events: Sequence[Found]) -> list[Prediction]:
        rows = [
            Prediction(
                recording.file,
                recording.file_time(start),
                recording.file_time(end),
                scores=scores,
                label=self._predictor.classes[1 + scores[1:].argmax()],
                channel=recording.channel,
            )
            for start, end, scores in events
            if 1 - scores[0] > self._predictor.threshold
        ]
        self._has_rows |= bool(rows)
        return rows
