"""The columns that say which file, who speaks, in which partition, and with which label."""

import logging
import re
from dataclasses import replace

from paravox.corpus.clips import Corpus, Partition
from paravox.errors import InputError
from paravox.tables.cells import NO_NUMBER, normalise_name, number, one_spelling
from paravox.tables.table import Table
from paravox.text import listing

logger = logging.getLogger(__name__)

HIDDEN = ("", "?")
PARTITIONS: dict[str, Partition] = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("devel", "dev", "development", "val", "valid", "validation"), "devel"),
    **dict.fromkeys(("test", "testing", "tst", "te", "eval", "evaluation"), "test"),
}


def files_in(table: Table, column: str) -> list[str]:
    cells = table.columns[column]
    if "" in cells:
        raise InputError(
            f"{table.places[cells.index('')]}: the row has no file in column {column!r}. "
            "Fill it in, or remove the row if it holds units, totals or a note."
        )
    return cells


def labels_in(table: Table, column: str) -> list[str | None]:
    cells = table.columns[column]
    values = set(cells)
    marks = {value for value in values if value.lower() in NO_NUMBER}
    # Among numbers, NA is a missing label. Among names, or codes such as 01, it is a name.
    numeric = values > marks and all(
        number(value) is not None and not re.match(r"0\d", value) for value in values - marks
    )
    gaps = marks if numeric else HIDDEN
    labels = _merged(table, "labels", ["" if cell in gaps else cell for cell in cells])
    return [label or None for label in labels]


def relabelled(corpus: Corpus, column: str) -> Corpus:
    """Return the corpus with another of its columns as the label."""
    labels = labels_in(Table(corpus.source, {column: corpus.column(column)}, ()), column)
    clips = (replace(clip, label=one) for clip, one in zip(corpus.clips, labels, strict=True))
    return replace(corpus, clips=tuple(clips), label_name=column)


def speakers_in(table: Table, column: str) -> list[str]:
    cells = table.columns[column]
    if blank := [row for row, cell in enumerate(cells) if cell in HIDDEN]:
        others = f", nor on {len(blank) - 1} more" if blank[1:] else ""
        first_cell = next(filter(None, (other[blank[0]] for other in table.columns.values())))
        raise InputError(
            f"{table.places[blank[0]]}: there is no speaker in column {column!r} on the row of "
            f"{first_cell!r}{others}. An unknown speaker could end up on both sides of a split: "
            "fill in or remove such rows."
        )
    return _merged(table, "speakers", cells)


def partitions_in(table: Table, column: str) -> list[Partition]:
    cells = table.columns[column]
    words = {cell: re.sub(r"[_-]?set$", "", normalise_name(cell)) for cell in dict.fromkeys(cells)}
    for cell, word in words.items():
        if word not in PARTITIONS:
            raise InputError(
                f"{table.places[cells.index(cell)]}: the partition is {cell!r}, but it must be "
                f"train, devel or test. If {column!r} holds folds, rename it and use --folds."
            )
    meaning = {cell: PARTITIONS[word] for cell, word in words.items()}
    # "eval" is the test set, except beside a test set of that name.
    evals = [cell for cell, word in words.items() if word.startswith("eval")]
    if evals and list(meaning.values()).count("test") > len(evals):
        if "devel" in meaning.values():
            raise InputError(
                f"{table.source}: beside a devel and a test partition, it is unclear which of "
                f"them {evals[0]!r} belongs to. Rename it."
            )
        meaning |= dict.fromkeys(evals, "devel")
    return [meaning[cell] for cell in cells]


def _merged(table: Table, kind: str, cells: list[str]) -> list[str]:
    names = one_spelling(cells)
    if len(set(names)) < len(set(cells)):
        changes = dict.fromkeys(
            f"{cell!r} as {name!r}" for cell, name in zip(cells, names, strict=True) if cell != name
        )
        logger.warning(
            "%s: some %s differ only in case, spaces or form. Reading %s.",
            table.source,
            kind,
            listing(changes),
        )
    return names
