"""Scoring a model's answers to a corpus that has labels."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus import Corpus
from paravox.corpus.cells import folded
from paravox.corpus.roles import labels_in
from paravox.corpus.table import Table
from paravox.errors import InputError, listing
from paravox.metrics import Estimate
from paravox.report import wording
from paravox.systems.saved.answers import Answer
from paravox.systems.saved.model import SavedModel
from paravox.systems.task import Task

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assessment:
    metric: str
    score: Estimate
    unseen: Estimate | None  # Without what the model was trained on, if that leaves a part.
    clips: int
    seen_clips: int  # Of training speakers.
    text: str


def with_labels(corpus: Corpus, task: Task, label: str | None) -> Corpus | None:
    """Return the corpus with the labels that the model can be scored on, or None if it has none.

    They come from the column `label`, or else the corpus's own, or else the model's.
    """
    if label is not None:
        return _scorable(_relabelled(corpus, label), task)
    found = corpus if corpus.label_name else _unasked(corpus, task)
    try:
        return _scorable(found, task) if found else None
    except InputError as error:  # Nobody asked for a score, so the predictions go ahead.
        logger.info("The predictions are not scored. %s", error)
        return None


def assess(model: SavedModel, corpus: Corpus, answers: Sequence[Answer]) -> Assessment | None:
    """Score an answer per clip, as `evaluate` would. Returns None if no labelled clip has one."""
    task, clips = model.task, corpus.clips
    labelled = np.array([clip.label is not None for clip in clips])
    scored = labelled & [answer.scores is not None for answer in answers]
    if not scored.any():
        return None
    named = scored & model.roster.has_speakers(clips)
    heard = scored & model.roster.has_audio(answer.digest for answer in answers)
    # A training clip under another speaker's name gives that whole speaker away.
    voices = {clips[row].speaker for row in np.flatnonzero(heard)} - {None}
    seen = named | heard | (scored & [clip.speaker in voices for clip in clips])

    score, said = _score(task, corpus, answers, scored)
    lines, unseen = [f"Against {corpus.label_name!r}: {said}."], None
    if left_out := int(np.sum(labelled & ~scored)):
        lines.append(f"Left out of it: {wording.count(left_out, 'clip')} without a prediction.")
    if seen.any():
        lines.append(_caution(corpus, seen, heard))
        if (scored & ~seen).any():
            unseen, said = _score(task, corpus, answers, scored & ~seen)
            lines.append(f"Without those: {said}.")
    clip_counts = int(scored.sum()), int(seen.sum())
    return Assessment(task.metric, score, unseen, *clip_counts, "\n".join(lines))


def _unasked(corpus: Corpus, task: Task) -> Corpus | None:
    with suppress(InputError):
        return _relabelled(corpus, task.label)
    # Subfolders' names come as this column too, and they may be speakers or dates.
    with suppress(InputError):
        if set(map(folded, corpus.column("label"))) <= set(map(folded, task.classes)):
            return _relabelled(corpus, "label")
    return None


def _relabelled(corpus: Corpus, name: str) -> Corpus:
    labels = labels_in(Table(corpus.source, {name: corpus.column(name)}, ()), name)
    clips = (replace(clip, label=one) for clip, one in zip(corpus.clips, labels, strict=True))
    return replace(corpus, clips=tuple(clips), label_name=name)


def _scorable(corpus: Corpus, task: Task) -> Corpus:
    """Spell the labels as the model does, and take away those that are none of its classes."""
    if not task.classes:
        corpus.ratings()  # Refuses text that is not a number.
        return corpus
    known = {folded(name): name for name in task.classes}
    labels = {clip.label for clip in corpus.clips if clip.label is not None}
    strange = {label for label in labels if folded(label) not in known}
    where, names = f"{corpus.source}: column {corpus.label_name!r}", listing(sorted(strange))
    if strange and strange == labels:
        raise InputError(f"{where} holds {names}, but the model knows {listing(task.classes)}.")
    if strange:
        count = wording.count(sum(clip.label in strange for clip in corpus.clips), "clip")
        logger.warning(
            "%s has classes that the model lacks: %s. Unscored: %s.", where, names, count
        )
    clips = (replace(clip, label=known.get(folded(clip.label or ""))) for clip in corpus.clips)
    return replace(corpus, clips=tuple(clips))


def _score(
    task: Task, corpus: Corpus, answers: Sequence[Answer], chosen: np.ndarray
) -> tuple[Estimate, str]:
    # Imported here, since most predictions have no labels and these take long to load.
    from paravox.evaluation.findings import Predictions
    from paravox.evaluation.protocol import Board
    from paravox.evaluation.scoring import Scorer

    rows = np.flatnonzero(chosen)
    scores = np.array([answers[row].scores for row in rows.tolist()])
    folds, kept = np.full(len(rows), "all"), scores if task.classes else None
    output = Predictions(np.arange(len(rows)), folds, task.decide(scores), kept)
    scorer = Scorer.of(corpus.take(rows), task, None, None, None)
    (board,), *_ = scorer.scoreboards([Board("all", ["all"])], {"model": output}, "model")

    score, metric = board.rows[0].score, task.metric
    basis = wording.count(board.clips, "clip")
    if board.speakers:
        basis += f" of {wording.count(board.speakers, 'speaker')}"
    remarks = [f"95 % interval over {board.intervals_over}: {wording.span(score, metric)}"]
    if (board.speakers or board.clips) == 1:
        remarks = [f"one {board.intervals_over[:-1]} gives no interval"]
    if board.unit == "speaker":
        remarks.append("one decision per speaker")
    if task.classes:
        present = round(1 / board.chance)
        remarks.append(
            f"chance: {wording.score(1 / len(task.classes))}"
            if present == len(task.classes)
            else f"the labels hold {present} of the {len(task.classes)} classes"
        )
    return score, f"{metric} {wording.score(score.value, metric)} on {basis} ({'; '.join(remarks)})"


def _caution(corpus: Corpus, seen: np.ndarray, heard: np.ndarray) -> str:
    speakers = {corpus.clips[row].speaker for row in np.flatnonzero(seen)} - {None}
    count = wording.count(int(seen.sum()), "clip")
    if not speakers:
        return f"The score is too high: the model was trained on {count} of this corpus."
    who = f"{listing(sorted(map(str, speakers)))} ({count})"
    if not heard.any():
        return (
            f"The corpus holds training speakers, going by their names: {who}. "
            "If they are the same people, the score is too high."
        )
    return f"The score is too high: the corpus holds training speakers, {who}."
