"""Parquet files and DataFrames that hold their recordings, as Hugging Face's do.

Parquet gives no quick way to one cell, so the recordings are copied out once, a few at a time, to
a folder that lasts as long as the process. From there on they are files like any other.
"""

import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TYPE_CHECKING, Any

import numpy as np
import soundfile

from paravox.corpus.layouts import Listing
from paravox.corpus.paths import Located
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.runtime import atomic_path
from paravox.tables import PARQUET_SUFFIXES
from paravox.tables.table import FILE_COLUMNS, ExpectedColumns, find_column
from paravox.tables.typed import declared_columns, from_frame, open_parquet, read_parquet
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 8


def read(path: Path, options: CorpusOptions) -> Listing | None:
    if path.suffix.lower() not in PARQUET_SUFFIXES or not path.is_file():
        return None
    with open_parquet(path) as file:
        schema = file.schema_arrow
        holding = [
            field.name
            for field in schema
            if "binary" in str(field.type) or "sampling_rate" in str(field.type)
        ]
        # Beside declared audio, a column of paths only tells where the recordings once were.
        declared = [name for name in holding if name in declared_columns(schema, "Audio")]
        known = declared or schema.names
        if not (column := _audio_column(str(path), known, declared or holding, options)):
            return None
        batches = file.iter_batches(_BATCH_ROWS, columns=[column], use_threads=False)
        cells = (cell for batch in batches for cell in batch.column(0).to_pylist())
        names, located = _unpack(cells, path.stem, path.parent)
    table = read_parquet(path, {column: names})
    return Listing(table, (path.parent,), (path,), file=column, located=located)


def read_frame(frame: "pd.DataFrame", options: CorpusOptions) -> Listing:
    """Read any DataFrame."""
    holding = [
        name
        for name, cells in frame.items()
        if cells.dtype == object
        and any(isinstance(cell, bytes | dict) for cell in cells.iloc[:100])
    ]
    known = [str(name) for name in (*frame.index.names, *frame.columns)]
    column = _audio_column("the DataFrame", known, list(map(str, holding)), options)
    if column is None:
        return Listing(from_frame(frame.drop(columns=holding)), roots=(Path(),))
    names, located = _unpack(frame[column], "row", Path())
    table = from_frame(frame.drop(columns=holding).assign(**{column: names}))
    return Listing(table, (Path(),), file=column, located=located)


def _audio_column(
    source: str, known: Sequence[str], holding: list[str], options: CorpusOptions
) -> str | None:
    wanted = ExpectedColumns.of(options).one_of
    found = [column for name in wanted for column in find_column(holding, name)]
    if not (found or options["file"] or any(find_column(known, name) for name in FILE_COLUMNS)):
        found = holding
    if len(found) > 1:
        raise InputError(
            f"{source}: {listing(map(repr, found))} could hold the audio. Name one with --file."
        )
    return found[0] if found else None


def _unpack(cells: Iterable[Any], stem: str, folder: Path) -> tuple[list[str], Located]:
    """Return each row's name for its recording, and each name's file."""
    names: list[str] = []
    paths: dict[str, Path] = {}
    for row, (name, content) in enumerate(_contents(cells), 1):
        path = (folder / name).absolute() if name and content is None else _stored(content or b"")
        if not name or paths.get(name, path) != path:
            name = f"{stem}-{row}/{name}" if name else f"{stem}-{row}"
        names.append(name)
        paths[name] = path
    return names, Located(paths, [name for name, path in paths.items() if not path.exists()])


def _contents(cells: Iterable[Any]) -> Iterator[tuple[str, bytes | None]]:
    """Yield each cell's own name, and its file's bytes. Of a damaged cell, there are none."""
    for cell in cells:
        parts = cell if isinstance(cell, dict) else {"bytes": cell}
        name, content = str(parts.get("path") or ""), parts.get("bytes")
        if parts.get("array") is not None:
            try:
                samples, file = np.asarray(parts["array"]), io.BytesIO()
                if samples.dtype.kind != "f":
                    raise TypeError("Whole numbers do not tell their full scale.")
                soundfile.write(file, samples.T, parts["sampling_rate"], "FLOAT", format="WAV")
                content = file.getvalue()
            except (KeyError, TypeError, ValueError, RuntimeError):
                content = b""
        yield name, content if isinstance(content, bytes) else None


def _stored(content: bytes) -> Path:
    """Named by its content, one recording is one file, whichever rows and tables hold it."""
    path = Path(_folder().name, hashlib.sha256(content).hexdigest()[:32])
    try:
        if not path.exists():
            with atomic_path(path) as partial:
                partial.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"The recordings in the table cannot be copied to {gettempdir()} ({error.strerror}). "
            "Set TMPDIR to a folder with room for them."
        ) from None
    return path


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="paravox-", ignore_cleanup_errors=True)
