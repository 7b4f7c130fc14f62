"""A model's answers to recordings: in input order, with every worker busy and memory bounded."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from paravox.audio import RATE, Audio
from paravox.audio.windows import Windowing
from paravox.corpus import Clip
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.features import FeatureBatch, FeatureSpec, profile
from paravox.features.analysis import analyse, named
from paravox.features.cache import FeatureCache
from paravox.features.jobs import Piece, Step, pieces_along, rough_seconds, share_out
from paravox.features.recordings import Recording, Signal
from paravox.features.registry import ENCODERS, assemble, family, features_of, shortest_s
from paravox.features.stats import require_length
from paravox.inference.model import SavedModel
from paravox.inference.silence import is_silent
from paravox.runtime import Runtime

# Why a row has no scores.
UNREADABLE = "unreadable"
TOO_SHORT = "too short to analyse"
SILENT = "silent"


@dataclass(frozen=True, eq=False)
class Prediction:
    """One row: a clip, or a window of one. Times are seconds from the start of its file."""

    clip: Clip
    start: float
    end: float  # NaN if the file could not be read that far.
    warning: str = ""
    scores: np.ndarray | None = None
    problem: str | None = None  # A message, if the input is at fault.
    digest: str = ""  # Of the samples.
    inputs: dict[FeatureSpec, np.ndarray] = field(
        default_factory=dict
    )  # Until they have been scored.

    def label(self, task: Task) -> str:
        """Return the class or the rounded rating, or nothing."""
        if self.scores is None:
            return ""
        return task.classes[self.scores.argmax()] if task.classes else f"{self.scores[0]:.4g}"


class _Window(NamedTuple):
    clip: Clip
    first: int
    samples: np.ndarray


# What a worker is given. An `Prediction` stands for audio that is already known to be unreadable.
_Subject = Recording | _Window | Prediction


def answers(
    model: SavedModel,
    sources: Sequence[Clip | Signal],
    windowing: Windowing | None,
    runtime: Runtime,
) -> Iterator[list[Prediction]]:
    """Yield an answer per recording, or per window, batch by batch."""
    features = features_of(model.inputs)
    if windowing and windowing.window_s < (shortest := shortest_s(features)):
        raise InputError(
            f"--window is {windowing.window_s:g}. This model takes {shortest:g} s or more."
        )
    # Acoustic features are computed about as fast as they are looked up.
    costly = any(family(feature.name) is ENCODERS for feature in features)
    store = FeatureCache(runtime.cache if costly else None, device=runtime.device)
    recordings = [Recording(source, store) for source in sources]
    work = partial(_scored, model, runtime.device)
    if windowing is None and len(recordings) == 1 and not runtime.scheduler:
        yield work([recordings[0]])  # Starting a pool would add much to the time of one clip.
        return

    pieces = (
        piece
        for recording in recordings
        for piece in (_windows(recording, windowing) if windowing else [_whole(recording)])
    )
    yield from share_out(work, pieces, runtime, title="Predicting", recordings=len(recordings))


def _whole(recording: Recording) -> Piece[_Subject]:
    source = recording.source
    seconds = rough_seconds(source) if isinstance(source, Clip) else recording.measure()[0]
    return Piece(recording, recording.clip, seconds)


def _windows(recording: Recording, windowing: Windowing) -> Iterable[Piece[_Subject]]:
    clip = recording.clip

    def unreadable(error: InputError, from_s: float = 0.0) -> _Subject:
        rest = Prediction(clip, clip.file_time(from_s), clip.end or math.nan)
        return _failed(rest, UNREADABLE, error)

    def steps() -> Iterator[Step[_Subject]]:
        for first, samples in windowing.cut(recording, RATE):
            window = _Window(clip, first, samples.copy())  # A view would keep its block alive.
            yield window, windowing.window_s, (first + len(samples)) / RATE

    try:
        seconds, _ = recording.measure()
    except InputError as error:
        return [Piece(unreadable(error), clip, 0.0)]
    return pieces_along(clip, seconds or math.inf, steps(), unreadable)


def _scored(model: SavedModel, device: str, subjects: list[_Subject]) -> list[Prediction]:
    """Analyse each subject, and then score together all that could be analysed."""
    found = [_analysed(model, device, subject) for subject in subjects]
    if places := [place for place, answer in enumerate(found) if answer.inputs]:
        inputs = {
            wanted: FeatureBatch.of([found[place].inputs[wanted] for place in places])
            for wanted in model.inputs
        }
        *_, scores = model.ensemble.scores(inputs).values()  # The fusion's, or the one member's.
        for place, own in zip(places, scores, strict=True):
            found[place] = replace(found[place], scores=own, inputs={})
    return found


def _analysed(model: SavedModel, device: str, subject: _Subject) -> Prediction:
    """Return an answer that lacks only its scores, or one that says why it gets none."""
    if isinstance(subject, Prediction):
        return subject
    clip, features = subject.clip, features_of(model.inputs)
    answer = Prediction(clip, clip.start, clip.end or math.nan)
    try:
        failure = UNREADABLE  # The row's warning, if the next step raises an error.
        if isinstance(subject, _Window):
            sound = Audio(subject.samples, RATE, RATE)
            start, end = np.array([subject.first, subject.first + len(sound.samples)]) / RATE
            answer = Prediction(clip, clip.file_time(start), clip.file_time(end))
        else:
            sound = subject.read()
            answer = replace(answer, end=clip.end_time(len(sound.samples) / RATE))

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


def _failed(answer: Prediction, warning: str, error: InputError) -> Prediction:
    return replace(answer, warning=warning, problem=named(error, answer.clip.name))
