"""What is predicted: one of some classes, or a rating; and the labels that stand for them."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from paravox.corpus.clips import Corpus
from paravox.corpus.curation import Curation
from paravox.corpus.raters import Raters, decide
from paravox.corpus.roles import relabelled
from paravox.errors import InputError, unknown
from paravox.tables.cells import normalise_name
from paravox.text import count, listing

logger = logging.getLogger(__name__)

MOST_CLASSES = 100
MOST_NUMBERED_CLASSES = 10  # More distinct numbers than this are probably ratings.


@dataclass(frozen=True)
class Task:
    label: str
    classes: tuple[str, ...]  # Empty for ratings.
    is_trace: bool | None = None  # Whether ratings change over time.

    @classmethod
    def of(cls, corpus: Corpus, kind: str | None = None) -> "Task":
        """Read the task from the labels. `kind` is "classification", "regression" or None."""
        if kind == "events":
            raise InputError("--task events is for check, evaluate and train. Leave it out here.")
        if kind not in (None, "classification", "regression"):
            raise unknown("task", str(kind), ("classification", "regression", "events"))
        label = corpus.label_name or "label"
        values = sorted({clip.label for clip in corpus.clips if clip.label is not None})
        where = f"{corpus.source}: column {label!r}"
        if not values:
            raise InputError(
                f"{corpus.source}: no clip has a label. Name the label's column with --label. "
                f"The columns are {listing(corpus.clips[0].columns if corpus else (), most=20)}."
            )
        if any(clip.trace is not None for clip in corpus.clips):
            untraced = (c for c in corpus.clips if c.label is not None and c.trace is None)
            if kind == "classification" or any(untraced):
                raise InputError(
                    f"{corpus.source}: traces are ratings over time, and cannot be classes or be "
                    "mixed with labels. Leave out --task, and give --traces for every corpus."
                )
            return cls(label, (), is_trace=True)
        if len(values) == 1:
            timed = any(clip.end is not None for clip in corpus.clips)
            advice = " To find such events in recordings, add --task events." if timed else ""
            raise InputError(
                f"{where} is {values[0]!r} throughout, so there is nothing to learn.{advice}"
            )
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


def for_task(corpus: Corpus, kind: str | None) -> Corpus:
    """Where raters gave numbers that are to be classes, take their majority, not their mean."""
    values = {vote for clip in corpus.clips for vote in clip.votes}
    if not values or kind == "regression" or (not kind and len(values) > MOST_NUMBERED_CLASSES):
        return corpus

    def by_majority(record: Curation) -> Curation:
        votes = [clip.votes for clip in corpus.clips if clip.corpus == record.corpus]
        was_mean = record.raters and record.raters.rule == "mean" and any(votes)
        return replace(record, raters=Raters.of(votes, "majority")) if was_mean else record

    clips = (replace(c, label=decide(c.votes, "majority")) if c.votes else c for c in corpus.clips)
    return replace(corpus.with_clips(clips), curation=tuple(map(by_majority, corpus.curation)))


def _numbers(corpus: Corpus) -> dict[str | None, float]:
    """Return each label's value if all are numbers, else nothing."""
    try:
        ratings = corpus.ratings()
    except InputError:
        return {}
    return {clip.label: rating for clip, rating in zip(corpus.clips, ratings, strict=True)}


def with_labels(corpus: Corpus, task: Task, label: str | None) -> Corpus | None:
    """Return the corpus with the labels that the model can be scored on, or None if it has none.

    They come from the column `label`, or else the corpus's own, or else the model's.
    """
    if any(clip.trace is not None for clip in corpus.clips):
        return _scorable(corpus, task)
    if task.is_trace:
        if label is not None:
            raise InputError("This model is scored against ratings over time. Give --traces too.")
        return None
    if label is not None:
        # The reader has merged raters and renamed labels, if it was given this column.
        is_read = corpus.label_name and (corpus.curation or label == corpus.label_name)
        return _scorable(corpus if is_read else relabelled(corpus, label), task)
    found = corpus if corpus.label_name else _labelled_by_guess(corpus, task)
    try:
        return _scorable(found, task) if found else None
    except InputError as error:  # Nobody asked for a score, so the predictions go ahead.
        logger.info("The predictions are not scored. %s", error)
        return None


def _labelled_by_guess(corpus: Corpus, task: Task) -> Corpus | None:
    """Try the column that the model was trained on, and then the column `label`."""
    with suppress(InputError):
        return relabelled(corpus, task.label)
    # Subfolders' names come as this column too, and they may be speakers or dates.
    with suppress(InputError):
        if all(map(task.match, set(corpus.column("label")))):
            return relabelled(corpus, "label")
    return None


def _scorable(corpus: Corpus, task: Task) -> Corpus:
    """Spell the labels as the model does, and take away those that are none of its classes."""
    if not task.classes:
        corpus.ratings()  # Refuses text that is not a number.
        return corpus
    corpus = for_task(corpus, "classification")
    labels = {clip.label for clip in corpus.clips}
    known = {label: task.match(label) for label in labels if label is not None}
    strange = {label for label, name in known.items() if name is None}
    where, names = f"{corpus.source}: column {corpus.label_name!r}", listing(sorted(strange))
    if strange and strange == set(known):
        raise InputError(f"{where} holds {names}, but the model knows {listing(task.classes)}.")
    if strange:
        unscored = count(sum(clip.label in strange for clip in corpus.clips), "clip")
        logger.warning(
            "%s has classes that the model lacks: %s. Unscored: %s.", where, names, unscored
        )
    return corpus.with_clips(
        replace(clip, label=known.get(clip.label or "")) for clip in corpus.clips
    )
