"""A folder of recordings, which may have a folder per class, inside a folder per partition."""

from itertools import takewhile
from pathlib import Path

from paravox.corpus.layouts import Listing
from paravox.corpus.paths import list_audio
from paravox.corpus.roles import PARTITIONS
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import TABLE_SUFFIXES
from paravox.tables.table import Table
from paravox.text import listing


def read(folder: Path, options: CorpusOptions) -> Listing:
    names = list_audio(folder)
    tables = sorted(str(path) for path in folder.iterdir() if path.suffix.lower() in TABLE_SUFFIXES)
    advice = (
        f" If a table describes the corpus, give its path: {listing(tables)}." if tables else ""
    )
    if not names:
        raise InputError(f"{folder}: there are no audio files in this folder or below it.{advice}")
    prefix = "" if folder == Path() else folder.as_posix().rstrip("/") + "/"
    files = [prefix + name for name in names]
    columns = {"file": files} | _columns_from_folders(names, options)
    return Listing(
        Table(str(folder), columns, files),
        roots=(),
        advice=" A folder per class gives the column 'label'; --pattern reads others from the "
        f"names, as in '{{speaker}}/{{label}}_{{}}.wav'.{advice}",
    )


def _columns_from_folders(names: list[str], options: CorpusOptions) -> dict[str, list[str]]:
    columns = {}
    parents = _below_shared([name.split("/")[:-1] for name in names])
    if all(parts and parts[0].lower() in PARTITIONS for parts in parents):
        columns["partition"] = [parts[0] for parts in parents]
        parents = _below_shared([parts[1:] for parts in parents])
    # With two levels, either could be the class. A pattern with a slash names the levels itself.
    if max(map(len, parents)) == 1 and "/" not in (options["pattern"] or ""):
        columns["label"] = [parts[0].strip() if parts else "" for parts in parents]
    return columns


def _below_shared(parents: list[list[str]]) -> list[list[str]]:
    levels = zip(*parents, strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [parts[depth:] for parts in parents]
