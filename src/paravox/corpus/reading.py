"""From what the user names to a corpus."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from paravox.corpus.building import Builder, KeepMissing, with_columns
from paravox.corpus.clips import Corpus, concat
from paravox.corpus.curation import Curator, check_matched
from paravox.corpus.labels import label_columns
from paravox.corpus.layouts import (
    Listing,
    annotations,
    audformat,
    compare,
    embedded,
    folder,
    kaldi,
    partitioned,
    table,
)
from paravox.corpus.own_options import merged_options, split_options
from paravox.corpus.paths import spelled
from paravox.corpus.roles import is_none
from paravox.errors import InputError
from paravox.options import CorpusOptions, ReadOptions, keywords, pick
from paravox.tables import TABLE_SUFFIXES, table_suffix
from paravox.tables.cells import is_audio_name
from paravox.tables.table import Table
from paravox.tables.tiers import READERS
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Sources: TypeAlias = "Source | Sequence[Source]"

# The first that fits is taken.
LAYOUTS: tuple[Callable[[Path, CorpusOptions], Listing | None], ...] = (
    audformat.read,
    kaldi.read,
    compare.read,
    partitioned.read,
    folder.read,
    annotations.read,
    table.read,
)
_CORPUS_SUFFIXES = {*TABLE_SUFFIXES, *READERS, ".scp", ".yaml"}


@keywords
def load_corpus(
    source: Source,
    label: str | Sequence[str] | None = None,
    *,
    keep_missing: KeepMissing = False,
    **options: Unpack[ReadOptions],
) -> Corpus:
    """Read a list of labelled recordings. No audio is decoded yet.

    `only` and `drop` also take `{"column": [values]}`, and `map` takes `{"old": "new"}`.

    Args:
        source: A table, a manifest, an annotation file, a DataFrame, or a folder in a known layout.
        label: The column or tier that holds the label, or a list with a column for each rater.
        keep_missing: Keep the rows whose files do not exist, for `check` to list and
            `skip_unreadable` to leave out. With "some", it is still an error if none exists.
    """
    label = label if label is None or isinstance(label, str) else ",".join(label)
    return load_corpora([source], keep_missing=keep_missing, label=label, **options)[0]


@keywords
def load_corpora(
    sources: Sources,
    tests: Sources = (),
    *,
    keep_missing: KeepMissing = False,
    **options: Unpack[CorpusOptions],
) -> list[Corpus]:
    """Read several corpora with the same options, and return them with `tests` at the end.

    A value of `only`, `drop` or `map` that all share need only match in one of them.

    Args:
        sources: What `load_corpus` takes, for each. A path may be followed by options of its own,
            as in "b/labels.csv --label mood --map calm=neutral".
        tests: More corpora, which may lack the label.
        keep_missing: Keep the rows whose files do not exist, for `check` to list and
            `skip_unreadable` to leave out. With "some", it is still an error if none exists.
    """
    corpora, curators = [], []
    sources, tests = _listed(sources), _listed(tests)
    for number, named in enumerate([*sources, *tests]):
        source, own = split_options(named)
        is_test = number >= len(sources)
        given = merged_options(options, own)
        if is_test and "partition" not in own:
            given["partition"] = "none" if is_none(options.get("partition")) else None
        settings = pick(CorpusOptions, given)
        if _is_recording(source) and is_audio_name(str(source)):
            raise InputError(f"{source} is one recording. A corpus is a table or a folder.")
        found, label = _read_source(source, settings), settings["label"]
        curators.append(Curator(found.table.source, settings))
        unnamed = not label or (is_test and not label_columns(found.table, label))
        if unnamed and not settings["traces"]:
            settings["label"] = found.table.find(found.label)
            if label and not settings["label"]:
                logger.warning(
                    "%s has no column %r, so it will be predicted but not scored.", source, label
                )
        corpus = Builder(found, settings, curators[-1], keep_missing, for_splitting=True).corpus()
        call = {"source": corpus.source, "label": label, **given, "keep_missing": keep_missing}
        corpora.append(replace(corpus, loaded_by=_call(call)))
    check_matched(curators)
    return corpora


@keywords
def read_inputs(inputs: Sources, **options: Unpack[CorpusOptions]) -> Corpus:
    """Read audio files, folders and corpora into one corpus, as `predict` and `extract` do.

    A missing file stays in as a clip, and there are labels only if an option asks for them.

    Args:
        inputs: Paths of recordings, and anything that `load_corpus` takes.
    """
    if not (inputs := _listed(inputs)):
        raise InputError("No input is given. Name audio files, folders or a table.")
    read: list[tuple[Listing, Any]] = []
    runs = groupby(map(split_options, inputs), lambda one: (_is_recording(one[0]), one[1]))
    for (are_recordings, own), run in runs:
        settings = pick(CorpusOptions, merged_options(options, own))
        sources = [source for source, _ in run]
        if are_recordings:
            files = [spelled(fspath(file)) for file in sources]
            loose = Listing(Table(listing(files), {"file": files}, files), roots=(), file="file")
            read.append((with_columns(loose, settings), settings))
        else:
            read += [(_read_source(source, settings), settings.copy()) for source in sources]
    parts, curators = [], []
    for found, settings in read:
        curators.append(Curator(found.table.source, settings))
        if not settings["label"] and (settings["map"] or settings["bins"] is not None):
            settings["label"] = found.table.find(found.label)
        # A column need only be in one of the inputs: loose files beside a table have no label.
        for role in ("label", "speaker", "partition", "start", "end", "duration"):
            if (name := settings[role]) and not label_columns(found.table, name):
                elsewhere = any(label_columns(other.table, name) for other, _ in read)
                settings[role] = None if elsewhere else name
        parts.append(Builder(found, settings, curators[-1], True, for_splitting=False).corpus())
    check_matched(curators)
    corpus = concat(parts)
    for caution in corpus.cautions:
        logger.warning("%s", caution)
    return _without_partial_roles(corpus) if len(parts) > 1 else corpus


def _listed(sources: Sources) -> list[Source]:
    """A path or a DataFrame is one source, and no list of letters or of columns."""
    return [sources] if isinstance(sources, str | PathLike) or _is_frame(sources) else [*sources]


def _is_frame(source: object) -> bool:
    return hasattr(source, "columns") and hasattr(source, "index")  # Without importing pandas.


def _is_recording(source: Source) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    name = fspath(source)
    is_corpus = not is_audio_name(name) and table_suffix(Path(name)) in _CORPUS_SUFFIXES
    return not is_corpus and not os.path.isdir(source)  # noqa: PTH112


def _read_source(source: Source, options: CorpusOptions) -> Listing:
    if _is_frame(source):
        return with_columns(embedded.read_frame(source, options), options)
    if not isinstance(source, str | PathLike):
        raise InputError(f"A corpus is a path or a pandas DataFrame, not {type(source).__name__}.")
    if not fspath(source):
        raise InputError("The path of the corpus is empty.")
    try:
        found = next(filter(None, (read(Path(source), options) for read in LAYOUTS)))
    except OSError as error:
        raise InputError(f"{error.filename}: it cannot be read ({error.strerror}).") from None
    as_named = replace(found.table, source=spelled(fspath(source)))
    return with_columns(replace(found, table=as_named), options)


def _call(arguments: Mapping[str, object]) -> str:
    defaults: dict[str, Any] = {**pick(CorpusOptions, {}), "keep_missing": False, "source": None}
    given: Iterable[str] = (
        f"{name}={fspath(value) if isinstance(value, PathLike) else value!r}"
        for name, value in arguments.items()
        if repr(value) != repr(defaults[name])
    )
    return f"paravox.load_corpus({', '.join(given)})"


def _without_partial_roles(corpus: Corpus) -> Corpus:
    partly: dict[str, Any] = {
        role: None
        for role in ("speaker", "partition")
        if len({getattr(clip, role) is None for clip in corpus.clips}) > 1
    }
    return corpus.with_clips(replace(clip, **partly) for clip in corpus.clips) if partly else corpus
