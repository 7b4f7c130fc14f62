"""A model's answers to recordings: in input order, with every worker busy and memory bounded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from paravox.audio import RATE, Audio
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import Input, Inputs, profile
from paravox.features.analysis import analyse, named
from paravox.features.families import ENCODERS, assemble, family, features_of, shortest_s
from paravox.features.jobs import batches, rough_seconds
from paravox.features.profiles import require_length
from paravox.features.recordings import Recording, Signal
from paravox.features.store import Store
from paravox.features.windows import Windowing
from paravox.runtime import Runtime
from paravox.systems.saved.model import SavedModel
from paravox.systems.saved.silence import is_silent
from paravox.systems.task import Task

# Why a row has no scores.
UNREADABLE = "unreadable"
TOO_SHORT = "too short to analyse"
SILENT = "silent"


@dataclass(frozen=True, eq=False)
class Answer:
    """One row: a clip, or a window of one. Times are seconds from the start of its file."""

    clip: Clip
    start: float
    end: float  # NaN if the file could not be read that far.
    warning: str = ""
    scores: np.ndarray | None = None
    problem: str | None = None  # A message, if the input is at fault.
    digest: str = ""  # Of the samples.
    inputs: dict[Input, np.ndarray] = field(default_factory=dict)  # Until they have been scored.

    def label(self, task: Task) -> str:
        """Return the class or the rounded rating, or nothing."""
        if self.scores is None:
            return ""
        return task.classes[self.scores.argmax()] if task.classes else f"{self.scores[0]:.4g}"


class _Window(NamedTuple):
    clip: Clip
    first: int
    samples: np.ndarray


class _Piece(NamedTuple):
    subject: Recording | _Window | Answer
    seconds: float  # Of audio to work through.
    share: float = 1.0  # Of its recording.


def answers(
    model: SavedModel,
    sources: Sequence[Clip | Signal],
    windowing: Windowing | None,
    runtime: Runtime,
) -> Iterator[list[Answer]]:
    """Yield an answer per recording, or per window, batch by batch."""
    features = features_of(model.inputs)
    if windowing and windowing.window_s < (shortest := shortest_s(features)):
        raise InputError(
            f"--window is {windowing.window_s:g}. This model takes {shortest:g} s or more."
        )
    # Acoustic features are computed about as fast as they are looked up.
    costly = any(family(feature.name) is ENCODERS for feature in features)
    store = Store(runtime.cache if costly else None, device=runtime.device)
    recordings = [Recording(source, store) for source in sources]
    if windowing is None and len(recordings) == 1 and not runtime.scheduler:
        # One clip needs no pool, whose start would add much to its time.
        yield _work(model, runtime.device, [_whole(recordings[0])])[0]
        return

    pieces = (
        piece
        for recording in recordings
        for piece in (_windows(recording, windowing) if windowing else [_whole(recording)])
    )
    jobs = batches(pieces, lambda piece: piece.seconds)
    with runtime.track("Predicting", len(recordings)) as tracker:
        for batch, share in runtime.map(partial(_work, model, runtime.device), jobs):
            yield batch
            tracker.advance(share)


def _whole(recording: Recording) -> _Piece:
    source = recording.source
    seconds = rough_seconds(source) if isinstance(source, Clip) else recording.measure()[0]
    return _Piece(recording, seconds)


def _windows(recording: Recording, windowing: Windowing) -> Iterator[_Piece]:
    clip, reached_s, seconds = recording.clip, 0.0, math.inf
    try:
        seconds = recording.measure()[0] or math.inf
        for first, samples in windowing.cut(recording, RATE):
            end_s = (first + len(samples)) / RATE
            window = _Window(clip, first, samples.copy())  # A view would keep its block alive.
            yield _Piece(window, windowing.window_s, (end_s - reached_s) / seconds)
            reached_s = end_s
    except InputError as error:
        rest = Answer(clip, _time(clip, reached_s), clip.end or math.nan)
        yield _Piece(_failed(rest, UNREADABLE, error), 0.0, 1 - reached_s / seconds)


def _work(model: SavedModel, device: str, pieces: list[_Piece]) -> tuple[list[Answer], float]:
    found = [_analysed(model, device, piece.subject) for piece in pieces]
    if places := [place for place, answer in enumerate(found) if answer.inputs]:
        inputs = {
            wanted: Inputs.of([found[place].inputs[wanted] for place in places])
            for wanted in model.inputs
        }
        *_, scores = model.ensemble.scores(inputs).values()
        for place, own in zip(places, scores, strict=True):
            found[place] = replace(found[place], scores=own, inputs={})
    return found, sum(piece.share for piece in pieces)


def _analysed(model: SavedModel, device: str, subject: Recording | _Window | Answer) -> Answer:
    """Return an answer that lacks only its scores, or one that says why it gets none."""
    if isinstance(subject, Answer):
        return subject
    clip, features = subject.clip, features_of(model.inputs)
    answer = Answer(clip, clip.start, clip.end or math.nan)
    try:
        failure = UNREADABLE  # What an error at each stage means.
        if isinstance(subject, _Window):
            sound = Audio(subject.samples, RATE, RATE)
            start, end = np.array([subject.first, subject.first + len(sound.samples)]) / RATE
            answer = Answer(clip, _time(clip, start), _time(clip, end))
        else:
            sound = subject.read()
            # A segment keeps the times that the user gave, so that the tables can be joined.
            answer = replace(answer, end=clip.end or _time(clip, len(sound.samples) / RATE))

        failure = TOO_SHORT
        require_length(len(sound.samples), RATE, clip.name, shortest_s(features))
        if isinstance(subject, _Window) and is_silent(sound.samples, model.guard.limits.quiet_db):
            return replace(answer, warning=SILENT)
        failure = SILENT
        measured = profile(sound, clip.name)

        failure = UNREADABLE
        if isinstance(subject, Recording) and subject.store.cache:
            inputs = assemble(model.inputs, subject.analyse(features).arrays)
        else:
            inputs = assemble(model.inputs, analyse(sound, features, clip.name, device))
    except InputError as error:
        return _failed(answer, failure, error)
    warning = model.guard.warning(measured, inputs[model.guard.features])
    return replace(answer, warning=warning, digest=measured.digest, inputs=inputs)


def _failed(answer: Answer, warning: str, error: InputError) -> Answer:
    return replace(answer, warning=warning, problem=named(error, answer.clip.name))


def _time(clip: Clip, seconds: float) -> float:
    return round(clip.start + float(seconds), 9)  # So that 0.1 + 0.2 is written 0.3.
