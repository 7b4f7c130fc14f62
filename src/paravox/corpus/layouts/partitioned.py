"""A folder with a table per partition, as Hugging Face's audio folders and many corpora have."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from paravox.audio.clip import PARTITIONS
from paravox.corpus.layouts import Listing, table
from paravox.corpus.layouts.folder import columns_from_folders
from paravox.corpus.paths import Located, list_files, locate
from paravox.corpus.roles import files_in, with_files
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.tables import TABLE_SUFFIXES, table_suffix
from paravox.tables.head import read_head
from paravox.tables.table import FILE_COLUMNS, NoHeaderError, Table
from paravox.text import count, listing

_SHARD = re.compile(r"-\d{5}-of-\d{5}.*|\b\d{4}(?=\.parquet$)")
_WIDE = 30  # Columns. A table of segments with more holds features.
_NOT_SOUGHT = (".txt", ".arff", ".npz", ".pkl", ".numbers")


def read(folder: Path, options: CorpusOptions) -> Listing | None:
    if not folder.is_dir():
        return None
    if named := options["tables"]:
        names = _named(folder, named.split(",") if isinstance(named, str) else list(named))
    elif (options["pattern"] and not options["file"]) or not (names := _usual(folder)):
        return None
    try:
        parts = {name: _part(folder, name, options) for name in names}
    except NoHeaderError:
        if named or options["file"]:
            raise
        return None  # The tables are about something else.
    if not named:
        _check_one_each(folder, names)
    found = _joined(folder, parts)
    assert found.located is not None
    listed = set(found.located.paths.values())
    here = {} if named else locate(list_files(folder), [folder]).paths
    if rest := [name for name, path in here.items() if path not in listed]:
        caution = (
            f"{folder}: its tables leave out {count(len(rest), 'recording')}: {listing(rest)}."
        )
        return replace(found, cautions=(caution,))
    return found


def _named(folder: Path, patterns: list[str]) -> list[str]:
    names = []
    for pattern in patterns:
        is_inside = pattern.strip() and not Path(pattern).is_absolute()
        if not (found := sorted(folder.glob(pattern.strip())) if is_inside else []):
            raise InputError(f"--tables: there is no {pattern!r} in {folder}.")
        names += [path.relative_to(folder).as_posix() for path in found]
    return list(dict.fromkeys(names))


def _usual(folder: Path) -> list[str]:
    """Return the tables called `metadata`, or else those of two partitions or more."""
    tops = [path for path in (folder, folder / "data") if path.is_dir()]
    inside = [path for top in tops for path in top.iterdir() if _set_name(path.name)]
    names = sorted(
        path.relative_to(folder).as_posix()
        for parent in (*tops, *filter(Path.is_dir, inside))
        for path in parent.glob("[!.]*.*")
        if (suffix := table_suffix(path)) in TABLE_SUFFIXES
        and suffix not in _NOT_SOUGHT
        and not _is_output(path)
    )
    if metadata := [name for name in names if _stem(name).lower() == "metadata"]:
        return metadata
    names = [name for name in names if _set_of(name) and "recordings" not in name]
    is_sharded = any(map(_SHARD.search, names))
    return names if is_sharded or len(set(map(_partition_of, names))) > 1 else []


def _is_output(path: Path) -> bool:
    """Features or predictions that were saved as train.csv must not change what the folder is."""
    names = read_head(path)[0] if path.is_file() else []
    return names[:3] == ["file", "start", "end"] and ("warning" in names or len(names) > _WIDE)


def _check_one_each(folder: Path, names: list[str]) -> None:
    """Only shards, and test sets of different names, are sure to belong together."""
    by_set = defaultdict(set)
    for name in names:
        kind = _partition_of(name)
        is_test = PARTITIONS.get(kind) == "test"
        by_set[_set_of(name) if is_test else kind].add(_SHARD.sub("", name))
    if rivals := next((own for own in by_set.values() if len(own) > 1), None):
        raise InputError(
            f"{folder}: {listing(sorted(rivals))} are tables of one partition. Name all the tables "
            f"to read, as in --tables {','.join(min(own) for own in by_set.values())}."
        )


def _stem(name: str) -> str:
    return _SHARD.sub("", PurePosixPath(name.removesuffix(".gz")).stem)


def _set_name(name: str) -> str:
    """Return the partition that a name holds, and after a space what else it says."""
    words = re.findall(r"[a-z]+|\d+", name.lower())
    known = [word for word in words if word in PARTITIONS and (len(word) > 2 or words == [word])]
    return " ".join([*known, *(w for w in words if w not in known)]) if len(known) == 1 else ""


def _set_of(name: str) -> str:
    return _set_name(_stem(name)) or _set_name(PurePosixPath(name).parent.name)


def _partition_of(name: str) -> str:
    return _set_of(name).partition(" ")[0]


def _part(folder: Path, name: str, options: CorpusOptions) -> Listing:
    """Read one table, with its recordings in the column `file`."""
    path = folder / name
    part = table.read(path, options)
    own = part.table
    takes_partition = _set_of(name) and not own.find("partition")
    if takes_partition:  # The bare word, as a template for paths would use it.
        own = own.with_columns({"partition": [_partition_of(name)] * len(own)})
    own, column = (own, part.file) if part.file else with_files(own, options)
    files = files_in(own, column)
    if takes_partition:  # With the rest, which tells several test sets apart.
        own = own.with_columns({"partition": [_set_of(name)] * len(own)})
    beside = [path.with_name(_stem(name))] if path.with_name(_stem(name)).is_dir() else []
    located = part.located or locate(files, [*beside, *part.roots], options["audio_root"])
    columns = {n: cells for n, cells in own.columns.items() if n != column or n not in FILE_COLUMNS}
    own = replace(own, columns=columns).with_columns({"file": files})
    return replace(part, table=own, located=located)


def _joined(folder: Path, parts: dict[str, Listing]) -> Listing:
    """A recording goes by its name in its table, after as much as tells it from the others."""
    found = {name: part.located or Located({}, []) for name, part in parts.items()}
    pairs = {pair for paths, _ in found.values() for pair in paths.items()}
    clash = len(dict(pairs)) < len(pairs)
    paths: dict[str, Path] = {}
    tables, missing = [], []
    for name, part in parts.items():
        prefix = ""
        if _stem(name) == "metadata":
            prefix = str(PurePosixPath(name).parent)
        elif clash:
            prefix = str(PurePosixPath(name).with_suffix(""))
        own = found[name]
        full = {file: str(PurePosixPath(prefix, file)) if prefix else file for file in own.paths}
        renamed = [full[file] for file in part.table.columns["file"]]
        tables.append(part.table.with_columns({"file": renamed}))
        paths |= {full[file]: path for file, path in own.paths.items()}
        missing += [full[file] for file in own.missing]
    whole = Table.concat(str(folder), tables)
    by_folder = columns_from_folders(whole.columns["file"]) if not clash else {}
    whole = whole.with_columns({n: cells for n, cells in by_folder.items() if not whole.find(n)})
    files = tuple(file for part in parts.values() for file in part.files)
    return Listing(whole, (folder,), files, file="file", located=Located(paths, missing))
