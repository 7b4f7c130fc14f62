"""Saving an outcome as a folder of files."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from paravox.corpus import write_submission
from paravox.evaluation.results import Outcome
from paravox.outputs.prediction_table import score_names
from paravox.report.exports import prediction_tables, results_json
from paravox.runtime import require_writable
from paravox.tables.writers import Column, Matrix, Number, Text, write_table

REPORT, RESULTS, PREDICTIONS, FIGURES = "report.html", "results.json", "predictions.csv", "figures"
BATCH_ROWS = 10_000


def check_folder(folder: Path) -> None:
    """Raise `InputError` if `save` could not write here. It creates nothing."""
    for name in (REPORT, RESULTS, PREDICTIONS, f"{FIGURES}/scores.svg"):
        require_writable(folder / name)


def save(outcome: Outcome, folder: Path) -> Path:
    """Write every file, and return the report's path. Earlier results stay until all are ready."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as temporary:
        _write(outcome, Path(temporary))
        written = _files(Path(temporary))
        for path in _left_by_earlier_run(folder, keep=set(written)):
            path.unlink()
        for name, path in written.items():
            (folder / name).parent.mkdir(exist_ok=True)
            path.replace(folder / name)
    return folder / REPORT


def _write(outcome: Outcome, folder: Path) -> None:
    from paravox.report.page import render

    page = render(outcome)
    (folder / REPORT).write_text(page.html, encoding="utf-8")
    (folder / FIGURES).mkdir()
    for name, svg in page.figures.items():
        (folder / FIGURES / name).write_text(svg, encoding="utf-8")
    if outcome.corpus.challenge:
        _write_submission(outcome, folder)
    digests = {name: _digest(path) for name, path in _files(folder).items() if name != REPORT}
    _write_predictions(outcome, folder / PREDICTIONS)
    # A file name's undecodable bytes become escapes, which JSON reads back.
    text = results_json(outcome.findings, digests)
    (folder / RESULTS).write_text(text, encoding="utf-8", errors="backslashreplace")


def _write_predictions(outcome: Outcome, path: Path) -> None:
    about, _ = next(prediction_tables(outcome))
    columns: list[Column] = [
        Text(name) if cells.dtype == object else Number(name) for name, cells in about.items()
    ]
    if names := score_names(outcome.findings.classes):
        columns.append(Matrix("scores", names, np.float64))
    with write_table(path, columns) as writer:
        for about, scores in prediction_tables(outcome):
            parts = [*about.values(), scores] if names else [*about.values()]
            for row in range(0, len(scores), BATCH_ROWS):
                writer.append([cells[row : row + BATCH_ROWS] for cells in parts])


def _write_submission(outcome: Outcome, folder: Path) -> None:
    classes = outcome.findings.classes
    predictions = outcome.predictions[outcome.findings.headline]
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
    clips = [outcome.corpus.clips[row] for row in predictions.rows[test]]
    write_submission(outcome.corpus, clips, labels, classes, scores, folder)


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
