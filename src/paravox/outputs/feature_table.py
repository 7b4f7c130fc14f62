"""Rows of features as a table: for a file, or as a DataFrame."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from paravox.corpus import Corpus
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.features.base import Feature
from paravox.features.extraction import ExtractionConfig, FeatureRows, joined_columns
from paravox.tables.cells import as_text
from paravox.tables.writers import Batch, Column, Matrix, Number, Text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class FeatureColumns:
    """The columns of a file of features, which depend on its format and on the corpus."""

    shown: Mapping[str, Column]  # By what they show: file, start, end, values, label, ....
    ratings: Mapping[str | None, float]  # Each label's value, where the labels are numbers.

    @classmethod
    def of(
        cls,
        config: ExtractionConfig,
        format: str,
        corpus: Corpus | None,
        task: str | None,
        *,
        by_channel: bool = False,
    ) -> "FeatureColumns":
        features = Matrix("features", config.columns)
        measured: dict[str, Column] = {"channel": Text("channel")} if by_channel else {}
        measured["values"] = features
        shown: dict[str, Column]
        if format in ("arff", "opensmile"):
            shown = {"file": Text("name"), "start": Number("frameTime"), **measured}
            whole_files = not (corpus and any(clip.start or clip.end for clip in corpus.clips))
            timed = config.level != "functionals" or config.cutting or not whole_files
            if format == "arff" and not timed:
                del shown["start"]
            label_name = "class"
        else:
            shown = {"file": Text("file"), "start": Number("start"), "end": Number("end")}
            shown |= measured
            label_name = (corpus and corpus.label_name) or "label"
            if label_name in {*shown.keys() - {"values"}, "features", "columns", *features.columns}:
                label_name = "label"

        ratings: dict[str | None, float] = {}
        if corpus and corpus.label_name:
            labels = [clip.label for clip in corpus.clips]
            classes = _classes(corpus, task) if task or format == "arff" else None
            if classes == ():
                shown["label"] = Number(label_name)
                ratings = dict(zip(labels, corpus.ratings(), strict=True))
            else:
                shown["label"] = Text(label_name, classes or ())
        elif format == "arff":  # openSMILE always ends in a class, and its readers drop it.
            shown["label"] = Number(label_name)
        return cls(shown, ratings)

    def batch(self, made: list[FeatureRows]) -> Batch:
        counts = [len(rows.values) for rows in made]
        labels: list = [rows.recording.clip and rows.recording.clip.label for rows in made]
        if isinstance(self.shown.get("label"), Number):
            labels = [self.ratings.get(label, np.nan) for label in labels]
        cells = {
            "file": np.array([rows.recording.file for rows in made], object)
            .repeat(counts)
            .tolist(),
            "start": np.concatenate([rows.starts for rows in made]),
            "end": np.concatenate([rows.ends for rows in made]),
            "values": np.concatenate([rows.values for rows in made]),
            "label": np.array(labels, object).repeat(counts).tolist(),
        }
        if "channel" in self.shown:
            channels = [as_text(rows.recording.channel) or None for rows in made]
            cells["channel"] = np.array(channels, object).repeat(counts).tolist()
        return [cells[part] for part in self.shown]


def _classes(corpus: Corpus, task: str | None) -> tuple[str, ...]:
    """Return the classes to declare, or none for ratings."""
    labels = sorted({clip.label for clip in corpus.clips if clip.label is not None})
    try:
        corpus.ratings()
        numbered = True
    except InputError:
        numbered = False
    # Numbers may be classes or ratings. Words skip `Task`'s limit, since nothing is learned here.
    if len(labels) > 1 and (numbered or task not in (None, "classification")):
        return Task.of(corpus, task).classes
    return () if numbered and task == "regression" else tuple(labels)


def data_frame(
    config: ExtractionConfig, made: Iterable[FeatureRows], label: str | None = None
) -> "pd.DataFrame":
    """`label` names a last column, which holds the clips' labels."""
    import pandas as pd

    buffer = bytearray()  # It grows in place, where np.concatenate would hold everything twice.
    files, counts, starts, ends = [], [], [np.empty(0)], [np.empty(0)]
    labels, channels = [], []
    for rows in made:
        labels.append(rows.recording.clip and rows.recording.clip.label)
        channels.append(rows.recording.channel)
        buffer += np.ascontiguousarray(rows.values).data
        files.append(rows.recording.file)
        counts.append(len(rows.values))
        starts.append(rows.starts)
        ends.append(rows.ends)
    values = np.frombuffer(buffer, np.float32).reshape(-1, len(config.columns))
    index = _index(files, counts, np.concatenate(starts), np.concatenate(ends))
    table = pd.DataFrame(values, index, _column_index(config.features).view(), copy=False)
    if len(set(channels)) > 1:
        level = pd.Index(channels, "Int64", name="channel").repeat(counts)
        table = table.set_index(level, append=True)
    if label:
        table[label] = np.array(labels, object).repeat(counts)
    return table


def _index(
    files: list[str], counts: list[int], starts: np.ndarray, ends: np.ndarray
) -> "pd.MultiIndex":
    """Build the index from levels and codes, since `from_arrays` would need a name per frame."""
    import pandas as pd

    names, file_codes = _file_level(tuple(files))
    parts = (names, file_codes.repeat(counts)), _time_level(starts), _time_level(ends)
    levels, codes = zip(*parts, strict=True)
    return pd.MultiIndex(levels, codes, names=("file", "start", "end"), verify_integrity=False)


@lru_cache(maxsize=1)  # Every lone signal has the same name.
def _file_level(files: tuple[str, ...]) -> tuple["pd.Index", np.ndarray]:
    import pandas as pd

    codes, names = pd.factorize(np.array(files, object), sort=True)
    return pd.Index(names), codes


def _time_level(times: np.ndarray) -> tuple["pd.Index", np.ndarray]:
    """Like `pd.factorize`, which would take a tenth as long as computing a clip's frames."""
    import pandas as pd

    if len(times) == 1 and not math.isnan(times[0]):
        return _one_time(times[0])
    level = np.sort(times[~(missing := np.isnan(times))])
    level = np.concatenate([level[:1], level[1:][level[1:] > level[:-1]]])
    codes = level.searchsorted(times)
    codes[missing] = -1
    return pd.Index(level, copy=False), codes


@lru_cache(maxsize=2)  # Every lone signal starts at 0.
def _one_time(seconds: float) -> tuple["pd.Index", np.ndarray]:
    import pandas as pd

    return pd.Index(np.array([seconds]), copy=False), np.zeros(1, np.int8)


@lru_cache(maxsize=32)
def _column_index(features: tuple[Feature, ...]) -> "pd.Index":
    import pandas as pd

    return pd.Index(joined_columns(features))
