"""Packages of the ComParE challenges of 2018 to 2022: `wav/` beside `lab/`."""

import re
from pathlib import Path

from paravox.corpus.clips import Challenge
from paravox.corpus.layouts.contract import Listing, expected
from paravox.corpus.roles import HIDDEN
from paravox.options import CorpusOptions
from paravox.tables import read_table
from paravox.tables.files import list_audio
from paravox.tables.table import Table

# The label tables in `lab/`, and the years that kept them so.
_YEARS = {
    ("ComParE2018_*.tsv",): (2018,),
    ("labels.csv",): (2019, 2020),
    ("train.csv", "devel.csv", "test.csv"): (2021, 2022),
}


def recognise(path: Path) -> bool:
    return _find_package(path) is not None


def read(path: Path, options: CorpusOptions) -> Listing:
    package = _find_package(path)
    assert package is not None
    root, label_files, years = package
    rows = []
    places: list[str] = []
    label = "label"
    for label_file in label_files:
        table = read_table(label_file, expected(options), options["encoding"])
        file_column = table.require(*expected(options).one_of)
        if years == (2018,) and not table.find(label):  # The column is named after the task.
            label = next((name for name in table.columns if name != file_column), label)
        for row in table.rows():
            file = row.pop(file_column)
            partition = label_file.stem if years[0] == 2021 else _prefix(file)
            rows.append({"file": file, "partition": partition} | row)
        places += table.places

    # Test clips are often in no table.
    listed = {_file_name(row["file"]) for row in rows}
    for file in list_audio(root / "wav"):
        if _file_name(file) not in listed:
            rows.append({"file": file, "partition": _prefix(file)})
            places.append(str(root / "wav" / file))
    table = _with_test_speakers(Table.of_rows(str(path), rows, places), options)
    if options["file"]:
        table = table.with_columns({options["file"]: table.columns["file"]})
    challenge = _challenge(root, label_files[0], years)
    return Listing(table, (root / "wav", root), tuple(label_files), label, challenge)


def _find_package(path: Path) -> tuple[Path, list[Path], tuple[int, ...]] | None:
    for root in (path, path / "dist"):
        for patterns, years in _YEARS.items() if (root / "wav").is_dir() else ():
            if files := [file for name in patterns for file in sorted((root / "lab").glob(name))]:
                return root, files, years
    return None


def _file_name(file: str) -> str:
    return re.split(r"[\\/]", file)[-1].casefold()


def _prefix(file: str) -> str:
    return _file_name(file).partition("_")[0]


def _with_test_speakers(table: Table, options: CorpusOptions) -> Table:
    """The organisers hide who is in the test set, but keep them apart from everyone else."""
    if (column := table.find(options["speaker"] or "speaker")) is None:
        return table
    rows = zip(*(table.columns[name] for name in (column, "partition", "file")), strict=True)
    speakers = [file if part == "test" and cell in HIDDEN else cell for cell, part, file in rows]
    return table.with_columns({column: speakers})


def _challenge(root: Path, label_file: Path, years: tuple[int, ...]) -> Challenge:
    """From 2019 on, only the name of the package's folder tells the year and the task."""
    folder = root.resolve()
    package = folder.parent if folder.name == "dist" else folder
    name = label_file.stem if years == (2018,) else package.name
    year = next((year for year in years if re.search(rf"(?:20|\D){year % 100}(?!\d)", name)), None)
    task = re.sub(r"^ComParE[-_ ]?\d*[-_ ]*", "", name, flags=re.IGNORECASE)
    return Challenge(year or years[0], task, folder)
