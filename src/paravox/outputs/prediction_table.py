"""A model's answers as the columns of a file or a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paravox.corpus.task import Task
from paravox.inference.predict import Prediction
from paravox.tables.writers import Batch, Column, Matrix, Number, Text

if TYPE_CHECKING:
    import pandas as pd


def score_names(classes: Sequence[str]) -> list[str]:
    return [f"score_{name}" for name in classes]


def columns(task: Task) -> list[Column]:
    prediction = Text("prediction", task.classes) if task.classes else Number("prediction")
    names = score_names(task.classes)
    scores = [Matrix("scores", names, np.float64)] if task.classes else []
    return [Text("file"), Number("start"), Number("end"), prediction, Text("warning"), *scores]


def cells(task: Task, answers: Sequence[Prediction]) -> Batch:
    scores = np.full((len(answers), len(task.classes) or 1), np.nan)
    for row, answer in zip(scores, answers, strict=True):
        if answer.scores is not None:
            row[:] = answer.scores
    return [
        [answer.clip.file for answer in answers],
        np.array([answer.start for answer in answers]),
        np.array([answer.end for answer in answers]),
        [answer.label(task) or None for answer in answers] if task.classes else scores[:, 0],
        [answer.warning for answer in answers],
        *([scores] if task.classes else []),
    ]


def data_frame(task: Task, answers: Sequence[Prediction]) -> "pd.DataFrame":
    import pandas as pd

    table: dict[str, Any] = {}
    for column, values in zip(columns(task), cells(task, answers), strict=True):
        if isinstance(column, Matrix):
            table.update(zip(column.columns, values.T, strict=True))
        else:
            table[column.name] = values
    return pd.DataFrame(table)
