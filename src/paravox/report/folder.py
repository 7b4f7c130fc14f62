"""The folder of an evaluation's files, which replace only those of an earlier one."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from paravox.corpus import write_submission
from paravox.evaluation.record import Evaluation
from paravox.report.tables import results_json, write_predictions
from paravox.runtime.outputs import (
    blame_full_disk,
    check_output,
    is_among,
    replace_together,
    require_writable,
)

REPORT, RESULTS, PREDICTIONS, FIGURES = "report.html", "results.json", "predictions.csv", "figures"
# These two have no digest in results.json, and are known by how they begin.
_SIGNS = {
    REPORT: b": Paravox report</title>",
    PREDICTIONS: b"system,file,start,end,speaker,fold,truth,prediction",
}
_USUAL_NAME = re.compile(
    rf"{FIGURES}/(calibration|importance|speakers|(confusion|scatter)-.+)\.svg"
)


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
    write_predictions(evaluation, folder / PREDICTIONS)
    # A file name's undecodable bytes become escapes, which JSON reads back.
    text = results_json(evaluation.results, digests)
    (folder / RESULTS).write_text(text, encoding="utf-8", errors="backslashreplace")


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
