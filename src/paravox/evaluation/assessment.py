"""Scoring a model's predictions for a corpus that has labels."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.splits import named_speaker
from paravox.corpus.traces import ratings_at
from paravox.evaluation.scoring import ScoreGroup, Scorer, pool_folds
from paravox.evaluation.steps import step_of
from paravox.inference.model import SavedModel
from paravox.inference.prediction import Prediction
from paravox.metrics import Estimate, wording
from paravox.text import count, listing


@dataclass(frozen=True)
class Assessment:
    metric: str
    score: Estimate
    unseen: Estimate | None  # Without what the model was trained on, if that leaves a part.
    clips: int
    seen_clips: int  # Of training speakers.
    text: str


def assess(
    model: SavedModel, corpus: Corpus, predictions: Sequence[Prediction]
) -> Assessment | None:
    """Score a prediction per clip, as `evaluate` would. None if no labelled clip has one."""
    if model.task.is_trace:
        corpus = corpus.with_clips(_steps(corpus, predictions))
    task, clips = model.task, corpus.clips
    labelled = np.array([clip.label is not None for clip in clips])
    scored = labelled & [bool(one.label) for one in predictions]
    if not scored.any():
        return None
    heard = scored & model.fingerprints.has_audio(one.digest for one in predictions)
    seen = scored & model.fingerprints.seen(clips, heard)

    score, text = _score(model, corpus, predictions, scored)
    lines, unseen = [f"Against {corpus.label_name!r}: {text}."], None
    if left_out := int(np.sum(labelled & ~scored)):
        lines.append(f"Left out of it: {count(left_out, 'clip')} without a prediction.")
    if seen.any():
        amount = count(int(seen.sum()), "step" if task.is_trace else "clip")
        lines.append(caution(corpus.take(np.flatnonzero(seen)), amount, heard))
        if (scored & ~seen).any():
            unseen, text = _score(model, corpus, predictions, scored & ~seen)
            lines.append(f"Without those: {text}.")
    text = "\n".join(lines)
    return Assessment(task.metric, score, unseen, int(scored.sum()), int(seen.sum()), text)


def _steps(corpus: Corpus, predictions: Sequence[Prediction]) -> Iterator[Clip]:
    """Yield each row of a trace as a clip, with its true rating."""
    listed = defaultdict(list)
    for clip in sorted(corpus.clips, key=lambda clip: clip.start):
        listed[clip.file, clip.channel].append(clip)
    for row in predictions:
        own = listed[row.file, row.channel]
        clip = own[max(bisect(own, row.start, key=lambda clip: clip.start) - 1, 0)]
        yield step_of(clip, row.start, row.end, ratings_at(clip, np.array([row.end]))[0])


def _score(
    model: SavedModel, corpus: Corpus, predictions: Sequence[Prediction], chosen: np.ndarray
) -> tuple[Estimate, str]:
    task, rows = model.task, np.flatnonzero(chosen)
    scores = np.array([predictions[row].scores for row in rows.tolist()])
    system = model.ensemble.output
    part = "all", np.arange(len(rows)), {system: scores}
    outputs = pool_folds([part], task, {"all": model.ensemble})
    scorer = Scorer(corpus.take(rows), task, {})
    board = scorer.scoreboard(outputs, ScoreGroup("all", ["all"]), system)

    score, metric = board.rows[0].score, task.metric
    basis = count(board.clips, "step" if task.is_trace else "clip")
    if board.speakers:
        basis += f" of {count(board.speakers, 'speaker')}"
    remarks = [f"95 % interval over {board.intervals_over}: {wording.span(score, metric)}"]
    if len(set(scorer.groups)) == 1:
        remarks = [f"one {'speaker' if board.speakers == 1 else 'recording'} gives no interval"]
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


def caution(seen: Corpus, amount: str, heard: np.ndarray) -> str:
    speakers = {*map(named_speaker, seen.clips)} - {None}
    if not speakers:
        return f"The score is too high: the model was trained on {amount} of this corpus."
    who = f"{listing(sorted(map(str, speakers)))} ({amount})"
    if not heard.any():
        return (
            f"The corpus holds training speakers, going by their names: {who}. "
            "If they are the same people, the score is too high."
        )
    return f"The score is too high: the corpus holds training speakers, {who}."
