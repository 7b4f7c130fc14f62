"""An evaluation as data: its tables of scores and predictions, and the folder that holds them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paravox.corpus import write_submission
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import EvaluationResults
from paravox.metrics import Estimate
from paravox.outputs.prediction_table import score_names
from paravox.report.folder import Folder
from paravox.tables.cells import as_text
from paravox.tables.writers import Column, Matrix, Number, Text, write_table

BATCH_ROWS = 10_000
_NO_ESTIMATE = Estimate(math.nan, math.nan, math.nan)
PREDICTIONS = "predictions.csv"
RESULTS = Folder(
    "report",
    "results.json",
    {"scoreboards", "headline"},
    usual=r"figures/(scores|calibration|importance|speakers|(confusion|scatter)-.+)\.svg"
    r"|tables/(scores|other-measures|thresholds|priors|suspect-labels"
    r"|(recalls|confusion|clips|tuning|choices)-.+)\.(csv|tex)",
    headers={PREDICTIONS: b"system,file,start,end,speaker,fold,truth,prediction"},
)


def save(
    evaluation: Evaluation, folder: Path, inputs: Sequence[Path], *, force: bool, **shown: bool
) -> Path:
    """Write every file, and return the report's path. `shown` are the keywords of `render`."""
    from paravox.report.page import render

    def write(empty: Path) -> None:
        render(evaluation, folder, **shown).write(empty)
        write_predictions(evaluation, empty / PREDICTIONS)
        for seed, outputs in evaluation.repeats.items():
            write_predictions(replace(evaluation, predictions=outputs), empty / repeat_file(seed))
        if evaluation.scorer.corpus.challenge:
            _write_submission(evaluation, empty)

    return RESULTS.save(folder, evaluation.results, write, inputs, force=force)


def repeat_file(seed: int) -> str:
    return f"predictions-seed-{seed}.csv"


def score_table(results: EvaluationResults) -> dict[str, list[Any]]:
    """Return columns by name, with a row for each system on each scoreboard."""
    cells = [(scoreboard, row) for scoreboard in results.listed() for row in scoreboard.rows]
    behind = [row.behind_headline or _NO_ESTIMATE for _, row in cells]
    picked = results.headline if results.headline_optimistic else None
    table: dict[str, list[Any]] = {
        "scoreboard": [scoreboard.name for scoreboard, _ in cells],
        "system": [row.system for _, row in cells],
        "metric": [results.metric] * len(cells),
        "score": [row.score.value for _, row in cells],
        "low": [row.score.low for _, row in cells],
        "high": [row.score.high for _, row in cells],
        "chance": [scoreboard.chance for scoreboard, _ in cells],
        "behind_headline": [gap.value for gap in behind],
        "behind_low": [gap.low for gap in behind],
        "behind_high": [gap.high for gap in behind],
        "optimistic": [
            bool(scoreboard.optimistic) or row.system == picked for scoreboard, row in cells
        ],
    }
    if repeats := results.repeats:
        own = [repeats.row(row.system) if on is results.primary else None for on, row in cells]
        means = [row.mean if row else _NO_ESTIMATE for row in own]
        table["repeats_mean"] = [mean.value for mean in means]
        table["repeats_low"] = [mean.low for mean in means]
        table["repeats_high"] = [mean.high for mean in means]
        table["repeats_deviation"] = [row.deviation if row else math.nan for row in own]
    return table


def prediction_tables(evaluation: Evaluation) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Yield each system's columns by name, and its (clips, classes) scores.

    A gap is None in text, and NaN in numbers.
    """
    clips, classes = evaluation.scorer.corpus.clips, evaluation.results.classes
    about_clips = {
        "file": np.array([clip.file for clip in clips], object),
        "start": np.array([clip.start for clip in clips], float),
        "end": np.array([clip.end for clip in clips], float),
        "speaker": np.array([clip.speaker for clip in clips], object),
    }
    # These come after the columns that every table has, by which an earlier one is known.
    extra = {}
    if evaluation.results.corpora:
        extra["corpus"] = evaluation.scorer.corpora.astype(object)
    if any(clip.channel is not None for clip in clips):
        extra["channel"] = np.array([as_text(clip.channel) or None for clip in clips], object)
    names = np.array([*classes, None], object)

    def labels(values: np.ndarray) -> np.ndarray:
        return names[np.nan_to_num(values, nan=-1).astype(int)] if classes else values

    for system, predictions in evaluation.predictions.items():
        rows, scores = predictions.rows, predictions.scores
        if scores is None:
            scores = np.full((len(rows), len(classes)), np.nan)
        about = {
            "system": np.full(len(rows), system, object),
            **{name: column[rows] for name, column in about_clips.items()},
            "fold": predictions.folds.astype(object),
            "truth": labels(evaluation.scorer.truth[rows]),
            "prediction": labels(predictions.predicted),
            **{name: column[rows] for name, column in extra.items()},
        }
        if points := predictions.operating_points:
            thresholds = (points[f].threshold if f in points else np.nan for f in predictions.folds)
            about["threshold"] = np.fromiter(thresholds, float)
        yield about, scores


def write_predictions(evaluation: Evaluation, path: Path) -> None:
    about, _ = next(prediction_tables(evaluation))
    columns: list[Column] = [
        Text(name) if cells.dtype == object else Number(name) for name, cells in about.items()
    ]
    if names := score_names(evaluation.results.classes):
        columns.append(Matrix("scores", names, np.float64))
    with write_table(path, columns) as writer:
        for about, scores in prediction_tables(evaluation):
            parts = [*about.values(), scores] if names else [*about.values()]
            for row in range(0, len(scores), BATCH_ROWS):
                writer.append([cells[row : row + BATCH_ROWS] for cells in parts])


def _write_submission(evaluation: Evaluation, folder: Path) -> None:
    classes = evaluation.results.classes
    predictions = evaluation.predictions[evaluation.results.headline]
    test = np.flatnonzero(predictions.folds == "test")
    if not len(test):
        return
    predicted = predictions.predicted[test]
    if not classes:
        labels, scores = list(map(str, predicted.tolist())), np.empty((len(test), 0))
    else:
        labels = [classes[number] for number in predicted]
        given = predictions.scores
        scores = np.eye(len(classes))[predicted] if given is None else given[test]
    clips = [evaluation.scorer.corpus.clips[row] for row in predictions.rows[test]]
    write_submission(evaluation.scorer.corpus, clips, labels, classes, scores, folder)
