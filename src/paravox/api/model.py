"""A trained model, as Python users hold it."""

import logging
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.prediction import PredictionRun, Summary
from paravox.api.settings import RunOptions, runtime
from paravox.api.sources import Sources
from paravox.audio.windows import Windowing
from paravox.errors import InputError
from paravox.inference import file
from paravox.inference.model import SavedModel
from paravox.inference.predict import UNREADABLE
from paravox.inference.validation import validate_model
from paravox.outputs.prediction_table import data_frame
from paravox.report.model_card import describe
from paravox.runtime.outputs import destination, from_home

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. It never changes, so any number of threads may call it at once."""

    saved: SavedModel

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes in the order of their scores, or none for ratings."""
        return self.saved.task.classes

    def __repr__(self) -> str:
        return describe(self.saved)

    def predict(
        self,
        source: Any,
        sampling_rate: int | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        label: str | None = None,
        **options: Unpack[RunOptions],
    ) -> "pd.DataFrame":
        """Return file, start, end, prediction, warning and a score per class, a row per clip.

        `source` is a signal with its `sampling_rate`, a path (of audio, a folder or a table), a
        list of either, or a corpus. `window` and `hop`, in seconds, give rows along each recording.

        A clip that is unreadable, too short or digitally silent has a row without a prediction.
        Only a lone file or signal that is unreadable raises `InputError`, as in `extract`.

        If a corpus has labels (its own, the model's column, or the column `label`), the table's
        `attrs["assessment"]` holds the score and its interval.
        """
        windowing, sources = Windowing.of(window, hop), Sources.of(source, sampling_rate)
        call = PredictionRun(self.saved, sources, windowing, label, runtime(**options))
        rows = [answer for batch in call.batches() for answer in batch]
        if sources.lone and rows[-1].warning == UNREADABLE:
            raise InputError(rows[-1].problem)
        table = data_frame(self.saved.task, rows)
        if assessment := call.summary.assessment:
            level = logging.WARNING if assessment.seen_clips else logging.INFO
            logger.log(level, "%s", assessment.text)
            table.attrs["assessment"] = asdict(assessment)
        return table

    def predict_to(
        self,
        output: str | os.PathLike[str] | None,
        source: Any,
        sampling_rate: int | None = None,
        *,
        window: float | None = None,
        hop: float | None = None,
        label: str | None = None,
        **options: Unpack[RunOptions],
    ) -> Summary:
        """Write the rows of `predict` as they come, so that memory does not bound their number.

        The extension of `output` picks a table, Audacity's labels (.txt), a TextGrid or a picture.
        None is CSV on standard output.
        """
        windowing, sources = Windowing.of(window, hop), Sources.of(source, sampling_rate)
        call = PredictionRun(self.saved, sources, windowing, label, runtime(**options))
        call.write(output)
        return call.summary

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model as one file, which appears whole or not at all."""
        path = from_home(path)
        with destination(path) as output:
            output.write(file.to_bytes(self.saved))
        return path


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `train` saved. Nothing in the file can run code."""
    path = from_home(path)
    saved = file.read(path)
    validate_model(saved, path)
    return Model(saved)
