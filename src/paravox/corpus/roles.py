"""The columns that say which file, in which partition, and with which label."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from string import Formatter
from unicodedata import normalize

from paravox.audio.clip import PARTITIONS, Partition
from paravox.corpus.clips import Corpus
from paravox.corpus.paths import spelled
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables.cells import NO_NUMBER, differ_within, is_audio_name, is_quantity, one_spelling
from paravox.tables.table import (
    FILE_COLUMNS,
    ExpectedColumns,
    NoHeaderError,
    Table,
    column_key,
    template_fields,
)
from paravox.text import listing

logger = logging.getLogger(__name__)

HIDDEN = ("", "?")


def is_none(option: str | None) -> bool:
    return (option or "").casefold() == "none"


def with_files(table: Table, options: CorpusOptions) -> tuple[Table, str]:
    """Return the table and its column of files, which a template such as `{id}.wav` makes."""
    file = options["file"]
    if file and not table.find(file) and (template_fields(file) or is_audio_name(file)):
        parts = [[""] * len(table)]
        for literal, field, spec, _ in Formatter().parse(file):
            parts.append([literal] * len(table))
            if field is not None:
                cells = files_in(table, table.require(field))
                if spec and not re.fullmatch(r"0\d{1,2}d?", spec):
                    raise InputError(
                        f"--file {file}: only a width can follow a colon, as in {{n:03}}."
                    )
                parts.append([cell.zfill(int((spec or "0").rstrip("d"))) for cell in cells])
        return table.with_columns({"file": list(map("".join, zip(*parts, strict=True)))}), "file"
    if not file and not table.find(*FILE_COLUMNS):
        raise NoHeaderError(
            f"{table.source}: there is no column 'file' among {listing(table.columns, most=20)}. "
            f"{ExpectedColumns.advice}"
        )
    return table, table.require(*([file] if file else FILE_COLUMNS))


def files_in(table: Table, column: str) -> list[str]:
    cells = table.columns[column]
    if "" in cells:
        raise InputError(
            f"{table.places[cells.index('')]}: the row has no file in column {column!r}. "
            "Fill it in, or remove the row if it holds units, totals or a note."
        )
    return list(map(spelled, cells))


def labels_in(source: str, cells: Sequence[str]) -> list[str | None]:
    values = set(cells)
    marks = {value for value in values if value.lower() in NO_NUMBER}
    # Among numbers, NA is a missing label. Among names, or codes such as 01, it is a name.
    numeric = values > marks and all(map(is_quantity, values - marks))
    gaps = marks if numeric else HIDDEN
    labels = merge_spellings(source, "labels", ["" if cell in gaps else cell for cell in cells])
    return [label or None for label in labels]


def relabelled(corpus: Corpus, column: str) -> Corpus:
    """Return the corpus with another of its columns as the label."""
    labels = labels_in(corpus.source, corpus.column(column))
    audio = [(clip.path, clip.start, clip.end, clip.channel, clip.speaker) for clip in corpus.clips]
    if differ_within(labels, audio):
        raise InputError(
            f"{corpus.source}: several rows give one clip different labels, as raters do. "
            f"Read it with --label {column}, which merges them."
        )
    clips = (replace(clip, label=one) for clip, one in zip(corpus.clips, labels, strict=True))
    return replace(corpus, clips=tuple(clips), label_name=column)


def partition_column(table: Table, label: Sequence[str]) -> str | None:
    """Return the column `partition`, or else the one that holds nothing but partitions' names."""
    if column := table.find("partition"):
        return column

    def holds_partitions(name: str, cells: list[str]) -> bool:
        # Only under such a name are Test1 and a stray value partitions, and not ids or words.
        is_named = re.search("split|set|partition", column_key(name))
        first = next(filter(None, cells), "")
        if name in label or not (is_named or _first_word(first)[0] in PARTITIONS):
            return False
        words = {_first_word(cell) for cell in set(cells) if cell}
        kinds = {PARTITIONS.get(word) if is_named or not rest else None for word, rest in words}
        has_training = any(word.startswith("train") for word, _ in words)
        if re.search("split|partition", column_key(name)) and (has_training or "test" in kinds):
            return len(kinds) > 1
        return has_training and len(kinds - {None}) > 1 and bool(is_named or None not in kinds)

    found = sorted(name for name, cells in table.columns.items() if holds_partitions(name, cells))
    if any(table.columns[name] != table.columns[found[0]] for name in found):
        raise InputError(
            f"{table.source}: {listing(map(repr, found))} each hold partitions. Name one with "
            "--partition, or say --partition none."
        )
    return found[0] if found else None


def partitions_in(table: Table, column: str) -> list[tuple[Partition, str | None]]:
    """Return each row's partition, and its test set if there are several: Test1, test-clean."""
    cells = table.columns[column]
    parts = {cell: _first_word(cell) for cell in dict.fromkeys(cells)}
    words = {cell: word for cell, (word, _) in parts.items()}
    for cell, (word, rest) in parts.items():
        if word not in PARTITIONS or PARTITIONS.get(_first_word(rest)[0]):
            raise InputError(
                f"{table.places[cells.index(cell)]}: the partition is {cell!r}, but it must be "
                f"train, devel or test. Leave such rows out with --drop '{column}={cell}', or use "
                f"no partitions with --partition none. If {column!r} holds folds, add --folds too."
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
    names: dict[str, str] = {}
    for cell in sorted(cell for cell in parts if meaning[cell] == "test"):
        names.setdefault(parts[cell][1], cell)
    sets = {cell: names.get(parts[cell][1]) for cell in parts if meaning[cell] == "test"}
    return [(meaning[cell], sets.get(cell) if len(names) > 1 else None) for cell in cells]


def _first_word(cell: str) -> tuple[str, str]:
    """Split a partition's name.

    >>> _first_word("Test1"), _first_word("train_set"), _first_word("test-clean")
    (('test', '1'), ('train', ''), ('test', 'clean'))
    """
    word, *rest = re.findall(r"[^\W\d_]+|\d+", normalize("NFKC", cell).casefold()) or [""]
    word = word.removesuffix("set")
    if word not in PARTITIONS and word[:-1] == "test":  # TestA.
        word, rest = "test", [word[-1], *rest]
    return word, " ".join(part for part in rest if part != "set")


def merge_spellings(source: str, kind: str, cells: list[str]) -> list[str]:
    """Give each name its commonest spelling, and say so."""
    names = one_spelling(cells)
    if len(set(names)) < len(set(cells)):
        changes = dict.fromkeys(
            f"{cell!r} as {name!r}" for cell, name in zip(cells, names, strict=True) if cell != name
        )
        logger.warning(
            "%s: some %s differ only in case, spaces or form. Reading %s.",
            source,
            kind,
            listing(changes),
        )
    return names
