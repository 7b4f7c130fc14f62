"""Test predictions in the form that a ComParE challenge takes them."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from paravox.corpus.clips import Challenge, Clip, Corpus
from paravox.errors import InputError
from paravox.runtime import atomic_path
from paravox.tables import arff
from paravox.tables.cells import escape_formula

_CSV_HEADERS = {
    2019: ("file_name", "prediction"),
    2020: ("file_name", "prediction"),
    2021: ("filename", "prediction"),
    2022: ("filename", "prediction", "true"),
}


def write_submission(
    corpus: Corpus,
    clips: Sequence[Clip],
    predictions: Sequence[str],
    classes: Sequence[str],
    scores: np.ndarray,
    folder: Path,
) -> Path:
    """Write the file for the corpus's year into `folder`, and return its path.

    `scores` has shape (clips, classes). Only 2018's file holds them.
    """
    if (challenge := corpus.challenge) is None:
        raise InputError(f"{corpus.source} is not a ComParE package, so it takes no submission.")
    path = folder / ("submission.csv" if challenge.year in _CSV_HEADERS else "submission.arff")
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        if header := _CSV_HEADERS.get(challenge.year):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(header)
            for clip, prediction in zip(clips, predictions, strict=True):
                row = (clip.file, prediction, clip.label or "?")
                writer.writerow(map(escape_formula, row[: len(header)]))
        else:
            _write_arff(file, challenge, clips, predictions, list(classes), scores)
    return path


def _write_arff(
    file: TextIO,
    challenge: Challenge,
    clips: Sequence[Clip],
    predictions: Sequence[str],
    classes: list[str],
    scores: np.ndarray,
) -> None:
    declared, rank = _official_order(challenge)
    ordered = declared if sorted(declared) == sorted(classes) else classes
    scores = scores[:, [classes.index(name) for name in ordered]]
    relation = f"ComParE{challenge.year}_{challenge.task}_Predictions_Paravox"
    file.write(f"@relation {arff.token(relation)}\n\n@attribute instance_name string\n")
    file.write(f"@attribute prediction {{ {', '.join(map(arff.token, ordered))} }}\n")
    file.writelines(f"@attribute {arff.token(f'score_{name}')} numeric\n" for name in ordered)
    file.write("\n@data\n")
    rows = zip((clip.file for clip in clips), predictions, scores, strict=True)
    for name, prediction, row in sorted(rows, key=lambda row: (rank.get(row[0], -1), row[0])):
        cells = [arff.quoted(name), arff.token(prediction)]
        file.write(",".join(cells + [f"{score:.6f}" for score in row]) + "\n")


def _official_order(challenge: Challenge) -> tuple[list[str], dict[str, int]]:
    """Return the classes and each clip's rank as the package's test features have them, if any."""
    if (path := min(challenge.folder.glob("arff/*.test.arff"), default=None)) is None:
        return [], {}
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = arff.content(file)
        classes = next(reversed(arff.read_header(lines).values()), [])
        return classes, {next(arff.values(line)): number for number, line in lines}
