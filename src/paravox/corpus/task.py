"""What is predicted: one of some classes, or a rating."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from paravox.corpus.clips import Corpus
from paravox.errors import InputError, unknown
from paravox.tables.cells import normalise_name
from paravox.text import listing

MOST_CLASSES = 100
MOST_NUMBERED_CLASSES = 10  # More distinct numbers than this are probably ratings.


@dataclass(frozen=True)
class Task:
    label: str
    classes: tuple[str, ...]  # Empty for ratings.

    @classmethod
    def of(cls, corpus: Corpus, kind: str | None = None) -> "Task":
        """Read the task from the labels. `kind` is "classification", "regression" or None."""
        if kind not in (None, "classification", "regression"):
            raise unknown("task", str(kind), ("classification", "regression"))
        label = corpus.label_name or "label"
        values = sorted({clip.label for clip in corpus.clips if clip.label is not None})
        where = f"{corpus.source}: column {label!r}"
        if not values:
            raise InputError(
                f"{corpus.source}: no clip has a label. Name the label's column with --label. "
                f"The columns are {listing(corpus.clips[0].columns if corpus else (), most=20)}."
            )
        if len(values) == 1:
            raise InputError(f"{where} is {values[0]!r} throughout, so there is nothing to learn.")
        if kind == "regression":
            corpus.ratings()  # Refuses text that is not a number.
            return cls(label, ())
        if numbers := _numbers(corpus):
            values.sort(key=numbers.__getitem__)
            if kind is None and len(values) > MOST_NUMBERED_CLASSES:
                raise InputError(
                    f"{where} holds {len(values)} different numbers, from {values[0]} to "
                    f"{values[-1]}. Are they ratings? Then add --task regression. If each is a "
                    "class, add --task classification."
                )
        if len(values) > MOST_CLASSES:
            raise InputError(
                f"{where} has {len(values)} different values ({listing(values)}), and the limit "
                f"is {MOST_CLASSES} classes. Check that --label names the right column."
            )
        return cls(label, tuple(values))

    @property
    def metric(self) -> Literal["UAR", "CCC"]:
        return "UAR" if self.classes else "CCC"

    def truth(self, corpus: Corpus) -> np.ndarray:
        """Return each clip's class number or rating as a float, or NaN if it has no label."""
        if not self.classes:
            return corpus.ratings()
        return np.array(
            [
                np.nan if clip.label is None else self.number(clip.label, where=corpus.source)
                for clip in corpus.clips
            ]
        )

    def match(self, label: str) -> str | None:
        """Return the class that a label names, whatever its case, spaces or final full stop."""
        if label in self.classes:
            return label
        key = normalise_name(label)
        return next((name for name in self.classes if normalise_name(name) == key), None)

    def number(self, label: str, *, where: str) -> int:
        """Return the number of the class that a label names."""
        if (name := self.match(label)) is None:
            raise unknown("class", label, self.classes, where=where)
        return self.classes.index(name)

    def targets(self, truth: np.ndarray) -> np.ndarray:
        """Return labelled clips' `truth` as learners and metrics take it."""
        return truth.astype(np.int64) if self.classes else truth

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1) if self.classes else scores[:, 0]


def _numbers(corpus: Corpus) -> dict[str | None, float]:
    """Return each label's value if all are numbers, else nothing."""
    try:
        ratings = corpus.ratings()
    except InputError:
        return {}
    return {clip.label: rating for clip, rating in zip(corpus.clips, ratings, strict=True)}
