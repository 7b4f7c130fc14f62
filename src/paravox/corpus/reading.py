"""From what the user names to a corpus."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, Unpack

from paravox.corpus.clips import Clip, Corpus, concat
from paravox.corpus.layouts import Listing, audformat, compare, folder, kaldi
from paravox.corpus.paths import AUDIO_SUFFIXES, locate, suffix_of
from paravox.corpus.pattern import columns_from_names
from paravox.corpus.roles import files_in, labels_in, partitions_in, speakers_in
from paravox.errors import InputError
from paravox.options import CorpusOptions, ReadOptions, keywords, pick
from paravox.tables import TABLE_SUFFIXES, read_table
from paravox.tables.table import END_COLUMNS, START_COLUMNS, ExpectedColumns, Table, column_key
from paravox.tables.typed import from_frame
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

T = TypeVar("T")
KeepMissing = bool | Literal["some"]
Source: TypeAlias = "str | PathLike[str] | pd.DataFrame"

# How to recognise a layout, and how to read it. The first that fits is taken.
LAYOUTS: tuple[tuple[Callable[[Path], bool], Callable[[Path, CorpusOptions], Listing]], ...] = (
    (audformat.recognise, audformat.read),
    (kaldi.recognise, kaldi.read),
    (compare.recognise, compare.read),
    (Path.is_dir, folder.read),
)


@keywords
def load_corpus(
    source: Source,
    label: str | None = None,
    *,
    keep_missing: KeepMissing = False,
    require_label: bool = True,
    **options: Unpack[ReadOptions],
) -> Corpus:
    """Read a table, a DataFrame, or a folder in a known layout.

    `options` are those of the commands. Files that do not exist are an error, unless
    `keep_missing` is set: then `check` lists them, and `skip_unreadable` leaves them out.
    With `keep_missing="some"`, it is still an error if none exists.
    Without `require_label`, a corpus that lacks the column `label` is read as unlabelled.
    """
    settings = pick(CorpusOptions, {**options, "label": label})
    if _is_recording(source) and suffix_of(str(source)) in AUDIO_SUFFIXES:
        raise InputError(f"{source} is one recording. A corpus is a table or a folder.")
    found = _with_pattern(_read_source(source, settings), settings)
    if not label or not (require_label or found.table.find(label)):
        settings["label"] = found.table.find(found.label)
        if label and not settings["label"]:
            logger.warning(
                "%s has no column %r, so it will be predicted but not scored.", source, label
            )
    corpus = _corpus(found, settings, keep_missing=keep_missing, for_splitting=True)
    given = {"source": corpus.source, "label": label, **options, "keep_missing": keep_missing}
    call = ", ".join(f"{name}={value!r}" for name, value in given.items() if value)
    return replace(corpus, loaded_by=f"paravox.load_corpus({call})")


def read_inputs(inputs: Sequence[Source], **options: Unpack[CorpusOptions]) -> Corpus:
    """Read audio files, folders and corpora into one list, with `load_corpus`'s options.

    A missing file stays in as a clip, and there are labels only if `label` names them.
    """
    if not inputs:
        raise InputError("No input is given. Name audio files, folders or a table.")
    settings = pick(CorpusOptions, options)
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
        if (name := str(options.get(role) or ""))
        and any(found.table.find(name) for found in listings)
    }
    parts = []
    for found in listings:
        absent: Any = {role: None for role in asked if not found.table.find(asked[role])}
        parts.append(_corpus(found, settings | absent, keep_missing=True, for_splitting=False))
    return _without_partial_roles(concat(parts))


def _is_recording(source: Source) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    is_table = suffix_of(fspath(source)) in (*TABLE_SUFFIXES, ".scp", ".yaml")
    return not is_table and not os.path.isdir(source)  # noqa: PTH112


def _read_source(source: Source, options: CorpusOptions) -> Listing:
    if hasattr(source, "columns") and hasattr(source, "index"):
        return Listing(from_frame(source), roots=(Path(),))
    if not isinstance(source, str | PathLike):
        raise InputError(f"A corpus is a path or a pandas DataFrame, not {type(source).__name__}.")
    if not fspath(source):
        raise InputError("The path of the corpus is empty.")
    try:
        read = next((read for recognise, read in LAYOUTS if recognise(Path(source))), _read_table)
        found = read(Path(source), options)
    except OSError as error:
        raise InputError(f"{error.filename}: it cannot be read ({error.strerror}).") from None
    return replace(found, table=replace(found.table, source=fspath(source)))


def _read_table(path: Path, options: CorpusOptions) -> Listing:
    return Listing(read_table(path, options), roots=(path.parent,), files=(path,))


def _with_pattern(found: Listing, options: CorpusOptions) -> Listing:
    if not options["pattern"]:
        return found
    files = files_in(found.table, found.table.require(*ExpectedColumns.of(options).one_of))
    columns = columns_from_names(options["pattern"], files)
    return replace(found, table=found.table.with_columns(columns))


def _corpus(
    found: Listing, options: CorpusOptions, *, keep_missing: KeepMissing, for_splitting: bool
) -> Corpus:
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

    label = required(options["label"]) if options["label"] else None
    files = files_in(table, required(*ExpectedColumns.of(options).one_of))
    starts, ends = table.segments()
    _check_times_are_found(table, files)
    paths, missing = locate(files, found.roots)
    none_found = len(missing) == len(paths)  # Then the paths are wrong as a whole.
    if missing and (not keep_missing or (keep_missing == "some" and none_found)):
        raise _missing_files(found, files, missing)
    speakers: Sequence[str | None]
    if (options["speaker"] or "").casefold() == "none":
        first_spelling: dict[Path, str] = {}
        speakers = [first_spelling.setdefault(paths[file], file) for file in files]
    else:
        speakers = role(speakers_in, options["speaker"], "speaker")
    partitions = role(partitions_in, options["partition"], "partition")
    labels = labels_in(table, label) if label else nothing
    located = [paths[file] for file in files]
    cells = files, located, starts, ends, speakers, partitions, labels, table.rows()
    clips = map(partial(Clip, corpus=table.source), *cells)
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


def _without_partial_roles(corpus: Corpus) -> Corpus:
    partly: dict[str, Any] = {
        role: None
        for role in ("speaker", "partition")
        if len({getattr(clip, role) is None for clip in corpus.clips}) > 1
    }
    return corpus.with_clips(replace(clip, **partly) for clip in corpus.clips) if partly else corpus
