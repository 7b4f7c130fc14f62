"""Prediction files: ours, the challenges' and other people's."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paravox.corpus.roles import HIDDEN, files_in
from paravox.corpus.segments import usual_times
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.tables import read_table
from paravox.tables.cells import NO_NUMBER, number, one_spelling
from paravox.tables.table import (
    END_COLUMNS,
    FILE_COLUMNS,
    START_COLUMNS,
    ExpectedColumns,
    Table,
    column_key,
)
from paravox.text import listing

_PREDICTION_COLUMNS = (
    "prediction",
    "predictions",
    "predicted",
    "predicted_label",
    "predicted_class",
    "pred",
    "pred_label",
    "y_pred",
)
_TRUTH_COLUMNS = ("truth", "true", "true_label", "y_true", "ground_truth", "actual", "target")
_FOLD_COLUMNS = ("fold", "folds", "fold_id", "fold_number", "cv_fold", "kfold", "test_fold")
_OTHER_COLUMNS = (
    *START_COLUMNS,
    *END_COLUMNS,
    *_TRUTH_COLUMNS,
    *_FOLD_COLUMNS,
    *("system", "corpus", "channel", "duration", "speaker", "partition", "warning"),
)
_SCORE_COLUMN = re.compile(r"(?:score|prob|proba|probability)[_ .](.+)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class PredictionFile:
    """What one system said about each clip. Whatever the file does not give is None."""

    system: str
    source: str
    files: tuple[str, ...]
    labels: tuple[str | None, ...]  # None: the clip got no class.
    starts: tuple[float, ...] | None = None
    ends: tuple[float | None, ...] | None = None
    classes: tuple[str, ...] | None = None
    scores: np.ndarray | None = None  # (clips, classes); NaN where empty.
    folds: tuple[str, ...] | None = None
    truths: tuple[str, ...] | None = None  # The labels that it was scored against at home.
    unnamed: bool = False  # No header says that its labels are predictions.
    channels: tuple[str, ...] | None = None


def read_predictions(path: str | Path, *, encoding: str = "utf-8") -> list[PredictionFile]:
    """Return each system in a table or ARFF file. With no `system` column, the file names it."""
    expected = ExpectedColumns(FILE_COLUMNS, _PREDICTION_COLUMNS, advice="Add a header that does.")
    return predictions_in(read_table(Path(path), {"encoding": encoding}, expected), Path(path).stem)


def predictions_in(table: Table, system: str) -> list[PredictionFile]:
    """`system` names the rows that name none."""
    rows_of = defaultdict(list)
    names = table.columns.get(table.find("system") or "", [""] * len(table))
    for row, name in enumerate(one_spelling(names)):
        rows_of[name or system].append(row)
    return [_predictions(name, table.take(rows)) for name, rows in rows_of.items()]


def _predictions(system: str, table: Table) -> PredictionFile:
    files = files_in(table, table.require(*FILE_COLUMNS))
    predicted, score_columns = _answer_columns(table)
    # Programs change a header's case more often than a cell's, so the cells' spelling wins.
    cells = table.columns.get(predicted or "", [])
    classes = one_spelling([*cells, *score_columns.values()])[len(cells) :]
    if len(set(classes)) < len(classes):
        raise InputError(
            f"{table.source}: a class has two score columns: {listing(score_columns)}."
        )
    scores = np.array([table.numbers(column) for column in score_columns], dtype=float).T
    if predicted:
        labels = _labels(table, predicted, classes)
    else:
        labels = [None if np.isnan(row).any() else classes[row.argmax()] for row in scores]
    starts, ends = usual_times(table)
    has_times = table.find(*START_COLUMNS, *END_COLUMNS) is not None
    unnamed = table.find(*_PREDICTION_COLUMNS) is None
    fold = table.find(*_FOLD_COLUMNS)
    truth = table.find(*_TRUTH_COLUMNS) or (None if unnamed else table.find("label"))
    return PredictionFile(
        system,
        table.source,
        tuple(files),
        tuple(labels),
        starts=tuple(starts) if has_times else None,
        ends=tuple(ends) if has_times else None,
        classes=tuple(classes) or None,
        scores=scores if classes else None,
        folds=tuple(one_spelling(table.columns[fold])) if fold else None,
        truths=tuple(table.columns[truth]) if truth else None,
        unnamed=unnamed and not classes,
        channels=tuple(table.columns[channel]) if (channel := table.find("channel")) else None,
    )


def _answer_columns(table: Table) -> tuple[str | None, dict[str, str]]:
    """Return the column of predictions, and the class of each column of scores."""
    predicted = table.find(*_PREDICTION_COLUMNS)
    scores = {name: match[1] for name in table.columns if (match := _SCORE_COLUMN.fullmatch(name))}
    known = set(map(column_key, FILE_COLUMNS + _PREDICTION_COLUMNS + _OTHER_COLUMNS))
    rest = [name for name in table.columns if column_key(name) not in known | {""}]
    if not scores:
        scores = {name: name for name in _probability_columns(table, rest)}
    if predicted and len(scores) == 1:  # The confidence of the prediction, or of one class of two.
        scores = {}
    if predicted or len(scores) > 1:
        return predicted, scores
    if len(rest) == 1 and not scores:  # As in `file,label`.
        return rest[0], {}
    raise InputError(
        f"{table.source}: there is no column 'prediction', and no column score_<class> for each "
        f"class. Its columns are {listing(table.columns, most=12)}. Rename the one that you mean."
    )


def _probability_columns(table: Table, names: list[str]) -> list[str]:
    """Return the columns that are named after classes alone: their numbers add up to 1."""
    columns = {}
    for name in names:
        cells = table.columns[name]
        values = np.array(list(map(number, cells)), dtype=float)
        blank = np.array([cell.lower() in NO_NUMBER for cell in cells])
        if not blank.all() and (blank | ((values >= 0) & (values <= 1))).all():
            columns[name] = values
    totals = np.sum(list(columns.values()), axis=0)
    return list(columns) if len(columns) > 1 and not (abs(totals - 1) > 0.03).any() else []


def _labels(table: Table, column: str, classes: list[str]) -> list[str | None]:
    cells = one_spelling(table.columns[column])
    if not classes:
        return [None if cell in HIDDEN else cell for cell in cells]
    named = {cell: Task(column, tuple(classes)).match(cell) for cell in dict.fromkeys(cells)}
    for cell, name in named.items():
        if cell not in HIDDEN and name is None:
            raise InputError(
                f"{table.places[cells.index(cell)]}: the prediction is {cell!r}, but there are "
                f"scores only for {listing(classes, most=12)}."
            )
    return [named[cell] for cell in cells]
