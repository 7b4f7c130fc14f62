"""A model's predictions as the columns of a file or a DataFrame."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.inference.predict import Prediction
from paravox.outputs import timeline
from paravox.tables.writers import Batch, Column, Matrix, Number, Text, table_format, write_table

if TYPE_CHECKING:
    import pandas as pd


def score_names(classes: Sequence[str]) -> list[str]:
    return [f"score_{name}" for name in classes]


def columns(task: Task) -> list[Column]:
    prediction = Text("prediction", task.classes) if task.classes else Number("prediction")
    names = score_names(task.classes)
    scores = [Matrix("scores", names, np.float64)] if task.classes else []
    return [Text("file"), Number("start"), Number("end"), prediction, Text("warning"), *scores]


def cells(task: Task, predictions: Sequence[Prediction]) -> Batch:
    scores = np.full((len(predictions), len(task.classes) or 1), np.nan)
    for row, one in zip(scores, predictions, strict=True):
        if one.scores is not None:
            row[:] = one.scores
    return [
        [one.file for one in predictions],
        np.array([one.start for one in predictions]),
        np.array([one.end for one in predictions]),
        [one.label or None for one in predictions] if task.classes else scores[:, 0],
        [one.warning for one in predictions],
        *([scores] if task.classes else []),
    ]


def write_predictions(path: Path | None, task: Task, batches: Iterable[list[Prediction]]) -> None:
    try:
        table_format(path)
    except InputError as error:
        raise InputError(f"{error} For a timeline: {', '.join(timeline.SUFFIXES)}.") from None
    with write_table(path, columns(task)) as table:
        for batch in batches:
            table.append(cells(task, batch))


def data_frame(task: Task, predictions: Sequence[Prediction]) -> "pd.DataFrame":
    import pandas as pd

    table: dict[str, Any] = {}
    for column, values in zip(columns(task), cells(task, predictions), strict=True):
        if isinstance(column, Matrix):
            table.update(zip(column.columns, values.T, strict=True))
        else:
            table[column.name] = values
    return pd.DataFrame(table)
