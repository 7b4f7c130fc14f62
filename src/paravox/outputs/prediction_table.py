"""A model's predictions as the columns of a file or a DataFrame."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.inference.prediction import Prediction
from paravox.outputs import timeline
from paravox.tables.cells import as_text
from paravox.tables.writers import Batch, Column, Matrix, Number, Text, table_format, write_table

if TYPE_CHECKING:
    import pandas as pd


def score_names(classes: Sequence[str]) -> list[str]:
    return [f"score_{name}" for name in classes]


def columns(task: Task, *, by_channel: bool = False) -> list[Column]:
    prediction = Text("prediction", task.classes) if task.classes else Number("prediction")
    names = score_names(task.classes)
    scores = [Matrix("scores", names, np.float64)] if task.classes else []
    place: list[Column] = [Text("file"), Number("start"), Number("end")]
    return [*place, *[Text("channel")] * by_channel, prediction, Text("warning"), *scores]


def cells(task: Task, predictions: Sequence[Prediction], *, by_channel: bool = False) -> Batch:
    scores = np.full((len(predictions), len(task.classes) or 1), np.nan)
    for row, one in zip(scores, predictions, strict=True):
        if one.scores is not None:
            row[:] = one.scores
    return [
        [one.file for one in predictions],
        np.array([one.start for one in predictions]),
        np.array([one.end for one in predictions]),
        *([[as_text(one.channel) or None for one in predictions]] if by_channel else []),
        [one.label or None for one in predictions] if task.classes else scores[:, 0],
        [one.warning for one in predictions],
        *([scores] if task.classes else []),
    ]


def write_predictions(
    path: Path | None, task: Task, batches: Iterable[list[Prediction]], *, by_channel: bool = False
) -> None:
    try:
        table_format(path)
    except InputError as error:
        raise InputError(f"{error} For a timeline: {', '.join(timeline.SUFFIXES)}.") from None
    with write_table(path, columns(task, by_channel=by_channel)) as table:
        for batch in batches:
            table.append(cells(task, batch, by_channel=by_channel))


def data_frame(
    task: Task, predictions: Sequence[Prediction], *, by_channel: bool = False
) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(_by_name(task, predictions, by_channel))


def records(
    task: Task, predictions: Sequence[Prediction], *, by_channel: bool = False
) -> list[dict[str, Any]]:
    """Return a dict of plain values per row, with None for NaN."""
    table = _by_name(task, predictions, by_channel)
    plain = (
        np.where(np.isnan(values), np.array(None), values)
        if isinstance(values, np.ndarray)
        else values
        for values in table.values()
    )
    return [dict(zip(table, row, strict=True)) for row in zip(*plain, strict=True)]


def _by_name(task: Task, predictions: Sequence[Prediction], by_channel: bool) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for column, values in zip(
        columns(task, by_channel=by_channel),
        cells(task, predictions, by_channel=by_channel),
        strict=True,
    ):
        if isinstance(column, Matrix):
            table.update(zip(column.columns, values.T, strict=True))
        else:
            table[column.name] = values
    return table
