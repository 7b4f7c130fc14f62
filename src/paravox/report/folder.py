"""An evaluation as files: tables of scores and predictions, JSON, and the folder of them all."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from paravox.corpus import write_submission
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import EvaluationResults
from paravox.metrics import Estimate
from paravox.outputs.prediction_table import score_names
from paravox.runtime import require_writable
from paravox.tables.writers import Column, Matrix, Number, Text, write_table

REPORT, RESULTS, PREDICTIONS, FIGURES = "report.html", "results.json", "predictions.csv", "figures"
BATCH_ROWS = 10_000
_NO_ESTIMATE = Estimate(math.nan, math.nan, math.nan)


def check_folder(folder: Path) -> None:
    """Raise `InputError` if `save` could not write here. It creates nothing."""
    for name in (REPORT, RESULTS, PREDICTIONS, f"{FIGURES}/scores.svg"):
        require_writable(folder / name)


def save(evaluation: Evaluation, folder: Path) -> Path:
    """Write every file, and return the report's path. Earlier results stay until all are ready."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as temporary:
        _write(evaluation, Path(temporary))
        written = _files(Path(temporary))
        for path in _left_by_earlier_run(folder, keep=set(written)):
            path.unlink()
        for name, path in written.items():
            (folder / name).parent.mkdir(exist_ok=True)
            path.replace(folder / name)
    return folder / REPORT


def _write(evaluation: Evaluation, folder: Path) -> None:
    from paravox.report.page import render

    page = render(evaluation)
    (folder / REPORT).write_text(page.html, encoding="utf-8")
    (folder / FIGURES).mkdir()
    for name, svg in page.figures.items():
        (folder / FIGURES / name).write_text(svg, encoding="utf-8")
    if evaluation.scorer.corpus.challenge:
        _write_submission(evaluation, folder)
    digests = {name: _digest(path) for name, path in _files(folder).items() if name != REPORT}
    _write_predictions(evaluation, folder / PREDICTIONS)
    # A file name's undecodable bytes become escapes, which JSON reads back.
    text = results_json(evaluation.results, digests)
    (folder / RESULTS).write_text(text, encoding="utf-8", errors="backslashreplace")


def _write_predictions(evaluation: Evaluation, path: Path) -> None:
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


def _left_by_earlier_run(folder: Path, keep: set[str]) -> list[Path]:
    """Return the files that the results.json here lists, unless someone has changed them since."""
    try:
        digests = dict(json.loads((folder / RESULTS).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [
        path
        for name, path in _files(folder).items()
        if name in digests and name not in keep and digests[name] == _digest(path)
    ]


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted([*folder.glob("*"), *folder.glob(f"{FIGURES}/*")])
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def score_table(results: EvaluationResults) -> dict[str, list[Any]]:
    """Return columns by name, with a row for each system on each scoreboard."""
    cells = [(scoreboard, row) for scoreboard in results.scoreboards for row in scoreboard.rows]
    behind = [row.behind_headline or _NO_ESTIMATE for _, row in cells]
    picked = results.headline if results.headline_optimistic else None
    return {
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
        }
        yield about, scores


def results_json(results: EvaluationResults, files: Mapping[str, str]) -> str:
    """Return the results as strict JSON, with the digests of the `files` saved beside them."""
    fields = _plain({**vars(results), "files": files})
    return json.dumps(fields, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return value
