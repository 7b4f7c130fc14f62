"""A folder of recordings: with a folder per class and per partition, or with annotations."""

import logging
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from paravox.audio.clip import PARTITIONS
from paravox.corpus.layouts import Listing, annotations
from paravox.corpus.paths import list_files, spelled
from paravox.corpus.roles import is_none
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import TABLE_SUFFIXES, table_suffix
from paravox.tables.cells import is_audio_name
from paravox.tables.table import Table, find_column, template_fields
from paravox.tables.tiers import READERS, is_annotation, read_tiers
from paravox.text import count, listing

logger = logging.getLogger(__name__)


def read(folder: Path, options: CorpusOptions) -> Listing | None:
    if not folder.is_dir():
        return None
    found = list_files(
        folder, lambda name: is_audio_name(name) or name.lower().endswith((*READERS,))
    )
    names = list(filter(is_audio_name, found))
    pattern = options["pattern"] or ""
    columns = columns_from_folders(list(map(spelled, names))) if names else {}
    if "/" in pattern:  # It names the levels itself.
        columns.pop("label", None)
    if len(found) > len(names) and not is_none(options["start"]):
        given = [*columns, *template_fields(pattern)]
        if annotated := _annotated(folder, found, given, options):
            return annotated
    tables = sorted(str(path) for path in folder.iterdir() if table_suffix(path) in TABLE_SUFFIXES)
    advice = (
        f" If a table describes the corpus, give its path: {listing(tables)}." if tables else ""
    )
    if not names:
        raise InputError(f"{folder}: there are no audio files in this folder or below it.{advice}")
    prefix = "" if folder == Path() else folder.as_posix().rstrip("/") + "/"
    files = [spelled(prefix + name) for name in names]
    return Listing(
        Table(str(folder), {"file": files} | columns, files),
        roots=(),
        advice=" A folder per class gives the column 'label'; --pattern reads others from the "
        f"names, as in '{{speaker}}/{{label}}_{{}}.wav'.{advice}",
    )


def columns_from_folders(names: list[str]) -> dict[str, list[str]]:
    columns = {}
    parents = _below_shared([name.split("/")[:-1] for name in names])
    if all(parts and parts[0].lower() in PARTITIONS for parts in parents):
        columns["partition"] = [parts[0] for parts in parents]
        parents = _below_shared([parts[1:] for parts in parents])
    if max(map(len, parents)) == 1:  # With two levels, either could be the class.
        columns["label"] = [parts[0].strip() if parts else "" for parts in parents]
    return columns


def _below_shared(parents: list[list[str]]) -> list[list[str]]:
    levels = zip(*parents, strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [parts[depth:] for parts in parents]


def _annotated(
    folder: Path, found: list[str], columns: list[str], options: CorpusOptions
) -> Listing | None:
    """Read the annotations, unless the label comes from the names or only a few files have any."""
    stems = {Path(name).stem for name in found if is_audio_name(name)}
    names = [
        name for name in found if not is_audio_name(name) and is_annotation(folder / name, options)
    ]
    if not names:
        return None
    if any(name.endswith(".txt") for name in names):  # Audacity saves no labels as an empty file.
        texts = (name for name in found if name.endswith(".txt") and Path(name).stem in stems)
        names += [name for name in texts if not (folder / name).stat().st_size]
    label, annotated = options["label"], {Path(name).stem for name in names}
    files = {n: read_tiers(folder / n, options) for n in names if n.lower().endswith(".rttm")}
    turns = (turn for tiers in files.values() for tier in tiers.values() for turn in tier)
    annotated |= {stem for turn in turns for name in turn.media for stem in (name, Path(name).stem)}
    are_few = 2 * len(annotated & stems) < len(stems)
    if find_column(columns, label or "label") or (are_few and not label):
        logger.info(
            "%s: whole recordings are read. For the intervals of %s, name a tier with --label.",
            *(folder, listing(names, most=2)),
        )
        return None
    files = {name: files.get(name) or read_tiers(folder / name, options) for name in names}
    listed = annotations.listing_of(folder, files, options, str(folder))
    logger.info("%s: its annotations give the clips. --start none reads whole recordings.", folder)
    covered = [*listed.table.columns["file"], *dict(listed.without_intervals)]
    if rest := sorted(stems - {Path(file).stem for file in covered}):
        caution = f"{folder}: {count(len(rest), 'recording')} had no annotation: {listing(rest)}."
        return replace(listed, cautions=(caution,))
    return listed
