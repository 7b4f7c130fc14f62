"""From what the user names to a corpus."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from paravox.corpus.clips import Clip, Corpus
from paravox.corpus.layouts import read_layout
from paravox.corpus.layouts.contract import Listing, Options
from paravox.corpus.paths import locate
from paravox.corpus.pattern import columns_from_names
from paravox.corpus.roles import files_in, labels_in, partitions_in, speakers_in
from paravox.errors import InputError
from paravox.tables import TABLE_SUFFIXES
from paravox.tables.files import AUDIO_SUFFIXES, suffix_of
from paravox.tables.table import END_COLUMNS, START_COLUMNS, Table, column_key
from paravox.tables.typed import from_frame
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Source: TypeAlias = "str | PathLike[str] | pd.DataFrame"


def read_corpus(
    source: Source,
    *,
    label: str | None = None,
    file: str | None = None,
    speaker: str | None = None,
    partition: str | None = None,
    pattern: str | None = None,
    encoding: str = "utf-8",
    keep_missing: bool = False,
) -> Corpus:
    """Read a table, a DataFrame, or a folder in a known layout.

    `label`, `file`, `speaker` and `partition` name columns; left out, they mean the columns of
    those names, if any. `speaker="none"` makes each file another person. `pattern` adds columns
    from the file names. Files that do not exist are an error, unless `keep_missing` is set.
    """
    options = Options(label, file, speaker, partition, pattern, encoding)
    if _is_recording(source) and suffix_of(str(source)) in AUDIO_SUFFIXES:
        raise InputError(f"{source} is one recording. A corpus is a table or a folder.")
    found = _with_pattern(_read_source(source, options), options)
    options = replace(options, label=label or found.table.find(found.label))
    return _corpus(found, options, keep_missing=keep_missing, for_splitting=True)


def read_inputs(inputs: Sequence[Source], **options: Any) -> Corpus:
    """Read audio files, folders and corpora into one list, with `read_corpus`'s options.

    A missing file stays in as a clip, and there are labels only if `label` names them.
    """
    if not inputs:
        raise InputError("No input is given. Name audio files, folders or a table.")
    settings = Options(**options)
    listings = []
    for are_recordings, group in groupby(inputs, _is_recording):
        if are_recordings:
            files = [fspath(file) for file in group]
            listings.append(Listing(Table(listing(files), {"file": files}, files), roots=()))
        else:
            listings += [_read_source(source, settings) for source in group]
    listings = [_with_pattern(found, settings) for found in listings]
    # A column need only be in one of the inputs: loose files beside a table have no label.
    asked = {
        role: name
        for role in ("label", "file", "speaker", "partition")
        if (name := options.get(role)) and any(found.table.find(name) for found in listings)
    }
    parts = []
    for found in listings:
        absent: dict[str, Any] = {role: None for role in asked if not found.table.find(asked[role])}
        parts.append(
            _corpus(found, replace(settings, **absent), keep_missing=True, for_splitting=False)
        )
    return parts[0] if len(parts) == 1 else _joined(parts)


def _is_recording(source: Source) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    is_table = suffix_of(fspath(source)) in (*TABLE_SUFFIXES, ".scp", ".yaml")
    return not is_table and not os.path.isdir(source)  # noqa: PTH112


def _read_source(source: Source, options: Options) -> Listing:
    if hasattr(source, "columns") and hasattr(source, "index"):
        return Listing(from_frame(source), roots=(Path(),))
    if not isinstance(source, str | PathLike):
        raise InputError(f"A corpus is a path or a pandas DataFrame, not {type(source).__name__}.")
    if not fspath(source):
        raise InputError("The path of the corpus is empty.")
    try:
        found = read_layout(Path(source), options)
    except OSError as error:
        raise InputError(f"{error.filename}: it cannot be read ({error.strerror}).") from None
    return replace(found, table=replace(found.table, source=fspath(source)))


def _with_pattern(found: Listing, options: Options) -> Listing:
    if not options.pattern:
        return found
    files = files_in(found.table, found.table.require(*options.expected.one_of))
    columns = columns_from_names(options.pattern, files)
    return replace(found, table=found.table.with_columns(columns))


def _corpus(found: Listing, options: Options, *, keep_missing: bool, for_splitting: bool) -> Corpus:
    table = found.table
    nothing = [None] * len(table)

    def required(*names: str) -> str:
        try:
            return table.require(*names)
        except InputError as error:
            raise InputError(f"{error}{found.advice}") from None

    def role(
        read: Callable[[Table, str], Sequence[T]], named: str | None, usual: str
    ) -> Sequence[T | None]:
        column = required(named) if named else table.find(usual)
        try:
            return read(table, column) if column else nothing
        except InputError:
            # A gap in who speaks matters to a split, but should not stop an extraction.
            if for_splitting or named:
                raise
            return nothing

    label = required(options.label) if options.label else None
    files = files_in(table, required(*options.expected.one_of))
    starts, ends = table.segments()
    _check_times_are_found(table, files)
    paths, missing = locate(files, found.roots)
    if missing and not keep_missing:
        raise _missing_files(found, files, missing)
    speakers: Sequence[str | None]
    if (options.speaker or "").casefold() == "none":
        first_spelling: dict[Path, str] = {}
        speakers = [first_spelling.setdefault(paths[file], file) for file in files]
    else:
        speakers = role(speakers_in, options.speaker, "speaker")
    partitions = role(partitions_in, options.partition, "partition")
    labels = labels_in(table, label) if label else nothing
    located = [paths[file] for file in files]
    clips = map(Clip, files, located, starts, ends, speakers, partitions, labels, table.rows())
    return Corpus(tuple(clips), table.source, label, found.challenge, found.files)


def _check_times_are_found(table: Table, files: list[str]) -> None:
    """Segments under other column names would each be read up to the end of the file."""
    repeated = len(set(files)) < len(files)
    advice = "Name the columns 'start' and 'end', and give seconds."
    if not table.find(*START_COLUMNS):
        for name in table.columns if repeated else ():
            if column_key(name).startswith(("start", "begin", "onset", "offset", "xmin")):
                raise InputError(
                    f"{table.source}: files are listed more than once, and {name!r} looks like "
                    f"the start of a segment. {advice}"
                )
    elif not table.find(*END_COLUMNS, "duration"):
        likely = ("end", "stop", "offset", "dur", "length", "xmax")
        if repeated or any(column_key(name).startswith(likely) for name in table.columns):
            raise InputError(f"{table.source}: no column says where the segments end. {advice}")


def _missing_files(found: Listing, files: list[str], missing: list[str]) -> InputError:
    where = " and in ".join(str(root.absolute()) for root in found.roots)
    first = found.table.places[files.index(missing[0])]
    return InputError(
        f"{found.table.source}: {len(missing)} of {len(set(files))} audio files cannot be found: "
        f"{listing(missing, most=20)}. The first is named in {first}. Relative paths were looked "
        f"for in {where}. Correct the paths, or keep these clips with keep_missing=True."
    )


def _joined(parts: list[Corpus]) -> Corpus:
    clips = [clip for part in parts for clip in part.clips]
    partly: dict[str, Any] = {
        role: None
        for role in ("speaker", "partition")
        if len({getattr(part.clips[0], role) is None for part in parts}) > 1
    }
    if partly:
        clips = [replace(clip, **partly) for clip in clips]
    label = next((part.label_name for part in parts if part.label_name), None)
    tables = tuple(path for part in parts for path in part.tables)
    return Corpus(tuple(clips), listing(part.source for part in parts), label, tables=tables)
