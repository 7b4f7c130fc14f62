"""The ComParE challenges of 2018 to 2022: packages (`wav/` beside `lab/`) and submissions."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paravox.audio.clip import Clip
from paravox.corpus.clips import Challenge, Corpus
from paravox.corpus.layouts import Listing
from paravox.corpus.paths import list_files
from paravox.corpus.roles import with_files
from paravox.corpus.speakers import is_not_given, speaker_columns
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.runtime.outputs import destination
from paravox.tables import arff, read_table
from paravox.tables.table import Table
from paravox.tables.writers import Text, write_table

# The label tables in `lab/`, and the years that kept them so.
_YEARS = {
    ("ComParE2018_*.tsv",): (2018,),
    ("labels.csv",): (2019, 2020),
    ("train.csv", "devel.csv", "test.csv"): (2021, 2022),
}
_CSV_HEADERS = {
    2019: ("file_name", "prediction"),
    2020: ("file_name", "prediction"),
    2021: ("filename", "prediction"),
    2022: ("filename", "prediction", "true"),
}


def read(path: Path, options: CorpusOptions) -> Listing | None:
    if (package := _find_package(path)) is None:
        return None
    root, label_files, years = package
    rows = []
    places: list[str] = []
    label = "label"
    for label_file in label_files:
        table, file_column = with_files(read_table(label_file, options), options)
        if years == (2018,) and not table.find(label):  # The column is named after the task.
            label = next((name for name in table.columns if name != file_column), label)
        for row in table.rows():
            file = row.pop(file_column)
            partition = label_file.stem if years[0] == 2021 else _prefix(file)
            rows.append({"file": file, "partition": partition} | row)
        places += table.places

    # Test clips are often in no table.
    listed = {_file_name(row["file"]) for row in rows}
    for file in list_files(root / "wav"):
        if _file_name(file) not in listed:
            rows.append({"file": file, "partition": _prefix(file)})
            places.append(str(root / "wav" / file))
    table = _with_test_speakers(Table.of_rows(str(path), rows, places), options)
    challenge = _challenge(root, label_files[0], years)
    return Listing(table, (root / "wav", root), tuple(label_files), label, challenge, file="file")


def _find_package(path: Path) -> tuple[Path, list[Path], tuple[int, ...]] | None:
    for root in (path, path / "dist"):
        if not (root / "wav").is_dir():
            continue
        for patterns, years in _YEARS.items():
            if files := [file for name in patterns for file in sorted((root / "lab").glob(name))]:
                return root, files, years
    return None


def _file_name(file: str) -> str:
    return re.split(r"[\\/]", file)[-1].casefold()


def _prefix(file: str) -> str:
    return _file_name(file).partition("_")[0]


def _with_test_speakers(table: Table, options: CorpusOptions) -> Table:
    """The organisers hide who is in the test set, but keep them apart from everyone else."""
    named = options["speaker"]
    column = table.find(named) if named else speaker_columns(table, range(len(table)), ())[0]
    if column is None:
        return table
    rows = zip(*(table.columns[name] for name in (column, "partition", "file")), strict=True)
    speakers = [
        file if part == "test" and is_not_given(cell) else cell for cell, part, file in rows
    ]
    return table.with_columns({column: speakers})


def _challenge(root: Path, label_file: Path, years: tuple[int, ...]) -> Challenge:
    """From 2019 on, only the name of the package's folder tells the year and the task."""
    folder = root.resolve()
    package = folder.parent if folder.name == "dist" else folder
    name = label_file.stem if years == (2018,) else package.name
    year = next((year for year in years if re.search(rf"(?:20|\D){year % 100}(?!\d)", name)), None)
    task = re.sub(r"^ComParE[-_ ]?\d*[-_ ]*", "", name, flags=re.IGNORECASE)
    return Challenge(year or years[0], task, folder)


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
    if not (header := _CSV_HEADERS.get(challenge.year)):
        with destination(path := folder / "submission.arff") as file:
            file.write(_as_arff(challenge, clips, predictions, list(classes), scores).encode())
        return path
    cells = [clip.file for clip in clips], predictions, [clip.label or "?" for clip in clips]
    with write_table(path := folder / "submission.csv", list(map(Text, header))) as table:
        table.append(cells[: len(header)])
    return path


def _as_arff(
    challenge: Challenge,
    clips: Sequence[Clip],
    predictions: Sequence[str],
    classes: list[str],
    scores: np.ndarray,
) -> str:
    declared, rank = _official_order(challenge)
    ordered = declared if sorted(declared) == sorted(classes) else classes
    scores = scores[:, [classes.index(name) for name in ordered]]
    attributes = {"instance_name": "string"}
    attributes["prediction"] = f"{{ {', '.join(map(arff.token, ordered))} }}"
    attributes |= {f"score_{name}": "numeric" for name in ordered}
    relation = f"ComParE{challenge.year}_{challenge.task}_Predictions_Paravox"
    lines = [arff.header(relation, attributes.items())]
    rows = zip((clip.file for clip in clips), predictions, scores, strict=True)
    for name, prediction, row in sorted(rows, key=lambda row: (rank.get(row[0], -1), row[0])):
        cells = [arff.quoted(name), arff.token(prediction)]
        lines.append(",".join(cells + [f"{score:.6f}" for score in row]) + "\n")
    return "".join(lines)


def _official_order(challenge: Challenge) -> tuple[list[str], dict[str, int]]:
    """Return the classes and each clip's rank as the package's test features have them, if any."""
    if (path := min(challenge.folder.glob("arff/*.test.arff"), default=None)) is None:
        return [], {}
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = arff.content(file)
        classes = next(reversed(arff.read_header(lines).values()), [])
        return classes, {next(arff.values(line)): number for number, line in lines}
