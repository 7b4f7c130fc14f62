"""An evaluation as files: tables of scores and predictions, JSON, and the folder of them all."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from paravox.runtime.outputs import (
    blame_full_disk,
    check_output,
    is_among,
    replace_together,
    require_writable,
)
from paravox.tables.cells import as_text
from paravox.tables.writers import Column, Matrix, Number, Text, write_table

REPORT, RESULTS, PREDICTIONS, FIGURES = "report.html", "results.json", "predictions.csv", "figures"
# These two have no digest in results.json, and are known by how they begin.
_SIGNS = {
    REPORT: b": Paravox report</title>",
    PREDICTIONS: b"system,file,start,end,speaker,fold,truth,prediction",
}
_USUAL_NAME = re.compile(
    rf"{FIGURES}/(calibration|importance|speakers|(confusion|scatter)-.+)\.svg"
)
BATCH_ROWS = 10_000
_NO_ESTIMATE = Estimate(math.nan, math.nan, math.nan)


def check_folder(
    folder: Path, inputs: Sequence[Path], *, force: bool, names: Iterable[str] | None = None
) -> None:
    """Raise `InputError` unless `save` can write these files here and lose nothing.

    Before the work the `names` are not known, so the usual ones are checked.
    """
    if names is None:
        present = filter(_USUAL_NAME.fullmatch, _files(folder))
        names = [RESULTS, REPORT, PREDICTIONS, f"{FIGURES}/scores.svg", *present]
    digests = _recorded_digests(folder)

    def is_earlier(path: Path) -> bool:
        if (name := path.relative_to(folder).as_posix()) in _SIGNS:
            with path.open("rb") as file:
                return _SIGNS[name] in file.read(1000)
        return digests is not None and (name == RESULTS or digests.get(name) == _digest(path))

    for name in names:
        check_output(folder / name, inputs, is_earlier, force=force)


def save(
    evaluation: Evaluation, folder: Path, inputs: Sequence[Path] = (), *, force: bool = False
) -> Path:
    """Write every file, and return the report's path. Earlier results stay until all are ready."""
    require_writable(folder / FIGURES / "scores.svg")
    folder.mkdir(parents=True, exist_ok=True)
    with (
        blame_full_disk(folder),
        TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as temporary,
    ):
        _write(evaluation, Path(temporary))
        written = _files(Path(temporary))
        check_folder(folder, inputs, force=force, names=written)
        stale = _left_by_earlier_run(folder, inputs, keep=set(written))
        replace_together({folder / name: path for name, path in written.items()}, remove=stale)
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


def _recorded_digests(folder: Path) -> dict[str, str] | None:
    """Return the files that the results.json here lists, or None unless it is one of ours."""
    try:
        results = json.loads((folder / RESULTS).read_bytes())
        return dict(results["files"]) if {"scoreboards", "headline"} <= set(results) else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _left_by_earlier_run(folder: Path, inputs: Sequence[Path], keep: set[str]) -> list[Path]:
    """Return the files that the results.json here lists, unless someone has changed them since."""
    digests = _recorded_digests(folder) or {}
    return [
        path
        for name, path in _files(folder).items()
        if name in digests.keys() - keep
        and digests[name] == _digest(path)
        and not is_among(path, inputs)
    ]


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted([*folder.glob("*"), *folder.glob(f"{FIGURES}/*")])
    return {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def score_table(results: EvaluationResults) -> dict[str, list[Any]]:
    """Return columns by name, with a row for each system on each scoreboard."""
    cells = [(scoreboard, row) for scoreboard in results.listed() for row in scoreboard.rows]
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
    # These come after the columns that every table has, by which an earlier one is known.
    extra = (
        {"corpus": evaluation.scorer.corpora.astype(object)} if evaluation.results.corpora else {}
    )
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
