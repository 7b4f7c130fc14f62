"""Rows of features as a table: for a file, or as a DataFrame."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from paravox.corpus import Corpus
from paravox.errors import InputError
from paravox.features.feature import Feature
from paravox.features.request import Request, joined_columns
from paravox.features.rows import Rows
from paravox.report.tables import Batch, Column, Matrix, Number, Text
from paravox.systems.task import Task

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Layout:
    """The columns of a file of features, each under the part of a row that it shows."""

    shown: Mapping[str, Column]
    ratings: Mapping[str | None, float]  # Each label's value, where the labels are numbers.

    @classmethod
    def of(cls, request: Request, format: str, corpus: Corpus | None, task: str | None) -> "Layout":
        features = Matrix("features", request.columns)
        shown: dict[str, Column]
        if format in ("arff", "opensmile"):
            shown = {"file": Text("name"), "start": Number("frameTime"), "values": features}
            whole_files = not (corpus and any(clip.start or clip.end for clip in corpus.clips))
            timed = request.level != "functionals" or request.windowing or not whole_files
            if format == "arff" and not timed:
                del shown["start"]
            label_name = "class"
        else:
            shown = {"file": Text("file"), "start": Number("start"), "end": Number("end")}
            shown["values"] = features
            label_name = (corpus and corpus.label_name) or "label"
            if label_name in {"file", "start", "end", "features", "columns", *features.columns}:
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
        elif format == "arff":  # openSMILE always ends in a class, and its readers cut it off.
            shown["label"] = Number(label_name)
        return cls(shown, ratings)

    @property
    def columns(self) -> list[Column]:
        return list(self.shown.values())

    def batch(self, made: list[Rows]) -> Batch:
        counts = [len(rows.values) for rows in made]
        labels: list = [rows.clip.label for rows in made]
        if isinstance(self.shown.get("label"), Number):
            labels = [self.ratings.get(label, np.nan) for label in labels]
        cells = {
            "file": np.array([rows.clip.file for rows in made], object).repeat(counts).tolist(),
            "start": np.concatenate([rows.starts for rows in made]),
            "end": np.concatenate([rows.ends for rows in made]),
            "values": np.concatenate([rows.values for rows in made]),
            "label": np.array(labels, object).repeat(counts).tolist(),
        }
        return [cells[part] for part in self.shown]


def _classes(corpus: Corpus, task: str | None) -> tuple[str, ...]:
    """Return the classes to declare, or none for ratings."""
    labels = sorted({clip.label for clip in corpus.clips if clip.label is not None})
    numbered = False
    with suppress(InputError):
        numbered = corpus.ratings() is not None
    # Only numbers can be either. Words may be any number of classes, since nothing is learned here.
    if len(labels) > 1 and (numbered or task not in (None, "classification")):
        return Task.of(corpus, task).classes
    return () if numbered and task == "regression" else tuple(labels)


def data_frame(request: Request, made: Iterable[Rows]) -> "pd.DataFrame":
    import pandas as pd

    buffer = bytearray()  # It grows in place, where np.concatenate would hold everything twice.
    files: dict[str, int] = {}
    codes, starts, ends = [np.empty(0, int)], [np.empty(0)], [np.empty(0)]
    for rows in made:
        buffer += np.ascontiguousarray(rows.values).data
        codes.append(np.full(len(rows.values), files.setdefault(rows.clip.file, len(files))))
        starts.append(rows.starts)
        ends.append(rows.ends)

    # From levels and codes: `MultiIndex.from_arrays` takes half as long as a clip's features.
    start_level, start_codes = _factorize(np.concatenate(starts))
    end_level, end_codes = _factorize(np.concatenate(ends))
    index = pd.MultiIndex(
        [list(files), start_level, end_level],
        [np.concatenate(codes), start_codes, end_codes],
        names=("file", "start", "end"),
        verify_integrity=False,
    )
    values = np.frombuffer(buffer, np.float32).reshape(-1, len(request.columns))
    return pd.DataFrame(values, index, _column_index(request.features).view(), copy=False)


def _factorize(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times in order, and each time's place among them: -1 for NaN."""
    known = ~np.isnan(times)
    level = times[known] if len(times) == 1 else np.unique(times[known])
    return level, np.where(known, level.searchsorted(times), -1)


@lru_cache(maxsize=32)
def _column_index(features: tuple[Feature, ...]) -> "pd.Index":
    import pandas as pd

    return pd.Index(joined_columns(features))
