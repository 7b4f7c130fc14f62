"""`--traces`: ratings over time, in a table for each recording."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from paravox.audio.clip import Clip
from paravox.audio.recording import OVERSHOOT_S
from paravox.corpus.clips import Corpus
from paravox.corpus.labels import label_columns
from paravox.corpus.paths import list_files
from paravox.corpus.probes import read_header
from paravox.corpus.time_columns import unit_in_name
from paravox.errors import InputError
from paravox.options import CorpusOptions
from paravox.runtime.outputs import from_home
from paravox.tables import TABLE_SUFFIXES, read_table, table_suffix
from paravox.tables.cells import NO_NUMBER, as_text, normalise_name, number, seconds
from paravox.tables.table import ExpectedColumns, Table, column_key, find_column
from paravox.text import listing

_UNITS = "", "_s", "_sec", "_seconds", "_ms", " (ms)", " [ms]"
_TIMES = (
    *(name + unit for unit in _UNITS for name in ("time", "frameTime", "timestamp")),
    "seconds",
)
_HEADER = ExpectedColumns(
    _TIMES, advice="A trace needs a header, such as 'time,arousal', and a row for each moment."
)
_NO_RATER = re.compile(
    r"(instance|file)?name|file|id|index|unnamed:\d+|"
    r"(row|frame|segment|recording|session|speaker|subject|participant)(id|index|number|no)?"
)
_LONGEST_RISE = 11  # Rows in which a rater might go up by 1 each time, as from 0 to 10.


def with_traces(corpus: Corpus, options: CorpusOptions) -> Corpus:
    """Give each clip its recording's trace, and as its label the mean within the clip."""
    if options["map"] or options["bins"] is not None:
        raise InputError("--map and --bins change labels, not traces. Leave them out.")
    folder = from_home(options["traces"] or "")
    files = _files(corpus, folder)

    @cache
    def read(recording: Path) -> np.ndarray:
        trace = read_trace(files[recording], options)
        length_s = header.seconds if (header := read_header(recording)) else None
        if length_s and trace[0, -1] > length_s + max(OVERSHOOT_S, 0.05 * length_s):
            raise InputError(
                f"{files[recording]}: its times run to {trace[0, -1]:g} s, but {recording.name} "
                f"lasts {length_s:g} s. If they are milliseconds, name their column time_ms."
            )
        return trace

    def traced(clip: Clip) -> Clip:
        if clip.path not in files:
            return clip
        times, ratings = trace = read(clip.path)
        own = ratings[(times >= clip.start) & (times <= (clip.end or np.inf)) & ~np.isnan(ratings)]
        return replace(clip, trace=trace, label=as_text(own.mean())) if len(own) else clip

    label = options["label"] or "*"
    return replace(
        corpus,
        clips=tuple(map(traced, corpus.clips)),
        label_name=folder.resolve().name if "*" in label or "," in label else label,
        tables=(*corpus.tables, *files.values()),
    )


def read_trace(path: Path, options: CorpusOptions) -> np.ndarray:
    """Return the times in seconds above the mean of the raters, which is NaN where none rated."""
    table = read_table(path, options, _HEADER)
    time = table.require(*_TIMES)
    per_second = 1000 if unit_in_name(time) == "ms" else 1
    read = [seconds(cell, per_second) for cell in table.columns[time]]
    table.check_read(time, read, frozenset())
    times = np.array(read)
    if len(back := np.flatnonzero(np.diff(times) < 0)):
        raise InputError(
            f"{table.places[back[0] + 1]}: the time goes back, from {times[back[0]]:g} to "
            f"{times[back[0] + 1]:g} s. A trace is of one recording, in the order of time."
        )
    values = np.array([table.numbers(c) for c in _raters(table, time, options["label"])], float)
    with np.errstate(invalid="ignore"):
        return np.stack([times, np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)])


def ratings_at(clip: Clip, times_s: np.ndarray) -> np.ndarray:
    """Interpolate a clip's trace at times of its file. Outside it, or beside a gap, give NaN."""
    if clip.trace is None:
        return np.full(len(times_s), np.nan)
    times, ratings = clip.trace
    return np.interp(times_s.round(6), times.round(6), ratings, left=np.nan, right=np.nan)


def _raters(table: Table, time: str, label: str | None) -> list[str]:
    numeric = {
        name: cells for name, cells in table.columns.items() if name != time and not _is_text(cells)
    }
    columns = label_columns(replace(table, columns=numeric), label or "*")
    if "*" in (label or "*"):
        columns = [name for name in columns if _may_be_rater(name, numeric[name])]
    if not columns or (len(columns) > 1 and not label):
        lacking = f"--label {label} finds no ratings, and " if label else ""
        raise InputError(
            f"{table.source}: {lacking}its columns of numbers are "
            f"{listing(numeric, most=12) or 'none'}. "
            "Name that of the ratings with --label. To average several raters, write "
            "--label 'r1,r2', or --label '*' for all."
        )
    return columns


def _may_be_rater(name: str, cells: list[str]) -> bool:
    """Another clock, an identifier or a count of the rows must not enter the raters' mean."""
    if find_column(_TIMES, name) or _NO_RATER.fullmatch(column_key(name)):
        return False
    counts = len(cells) > _LONGEST_RISE and all(map(str.isdecimal, cells))
    return not (counts and (np.diff([*map(int, cells)]) == 1).all())


def _is_text(cells: list[str]) -> bool:
    """Tell remarks from a rater's column, which may be empty."""
    return all(number(cell) is None for cell in cells) and not {*map(str.lower, cells)} <= NO_NUMBER


def _files(corpus: Corpus, folder: Path) -> dict[Path, Path]:
    """Return the table of each recording that has one: it has the same name."""
    if not folder.is_dir():
        raise InputError(f"--traces {folder}: there is no such folder.")
    tables, recordings = defaultdict(list), defaultdict(list)
    for name in list_files(folder, lambda name: table_suffix(Path(name)) in TABLE_SUFFIXES):
        tables[normalise_name(Path(name.removesuffix(".gz")).stem)].append(folder / name)
    for path in dict.fromkeys(clip.path for clip in corpus.clips):
        recordings[normalise_name(path.stem)].append(path)
    if not (shared := [name for name in recordings if name in tables]):
        raise InputError(
            f"--traces {folder}: no table there has the name of a recording of {corpus.source}, "
            f"such as {corpus.clips[0].path.stem}.csv."
        )
    for name in shared:
        if len(alike := max(tables[name], recordings[name], key=len)) > 1:
            raise InputError(
                f"A trace is matched to its recording by name, but {listing(map(str, alike))} "
                "share one. Rename them, or give --traces the folder of one kind of rating."
            )
    return {recordings[name][0]: tables[name][0] for name in shared}
