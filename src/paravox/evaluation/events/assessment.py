"""Scoring an events model's rows for the recordings of a table of events."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from paravox.audio import Recording
from paravox.corpus import Corpus
from paravox.corpus.events import as_events, by_recording, events_in, is_timed
from paravox.corpus.roles import relabelled
from paravox.corpus.splits import speaker_of
from paravox.errors import InputError
from paravox.evaluation.assessment import Assessment
from paravox.inference.model import SavedModel
from paravox.inference.prediction import Prediction
from paravox.metrics.events import METRICS, Counts, Event, count_events
from paravox.text import count


def table_of_events(model: SavedModel, corpus: Corpus, label: str | None) -> Corpus | None:
    """Return the corpus as events if it lists any of the model's. Other times are segments."""
    if not corpus.label_name:
        with suppress(InputError):
            corpus = relabelled(corpus, label or model.task.label)
    known = (clip for clip in corpus.clips if model.task.match(clip.label or ""))
    return as_events(corpus) if any(map(is_timed, known)) else None


def assess(model: SavedModel, corpus: Corpus, rows: Sequence[Prediction]) -> Assessment | None:
    """Events of classes that the model lacks are background to it."""
    failed = {row.file for row in rows if row.error}
    predicted = defaultdict(list)
    for row in rows:
        if row.label:
            predicted[row.file, row.channel].append(Event(row.start, row.end, row.label))
    listed = {c: own for c, own in by_recording(corpus.clips).items() if c.file not in failed}
    speakers: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(Counts._fields)))
    for clip, own in listed.items():
        seconds = Recording.of(clip).seconds()
        named = ((one, model.task.match(one.label)) for one in events_in(own, seconds))
        truth = [one._replace(label=name) for one, name in named if name]
        speakers[speaker_of(clip)] += count_events(
            truth, predicted[clip.file, clip.channel], seconds
        )
    if not speakers:
        return None
    tallies = np.array([*speakers.values()])
    found, alarms, score = (
        METRICS[name].estimate(tallies)
        for name in ("events_found", "false_alarms_per_hour", "event_f1")
    )
    text = (
        f"Against {corpus.label_name!r}, in {count(len(listed), 'recording')} (95 % intervals): "
        f"{100 * found.value:.1f} % of the events found ({100 * found.low:.1f} to "
        f"{100 * found.high:.1f}), {alarms.value:.1f} false alarms an hour ({alarms.low:.1f} to "
        f"{alarms.high:.1f}), event F1 {score.value:.3f} ({score.low:.3f} to {score.high:.3f})."
    )
    if seen := int(model.fingerprints.has_speakers(listed).sum()):
        text += (
            f"\nThese scores are too good if {count(seen, 'recording')}, as the names say, came "
            "from training speakers."
        )
    return Assessment("event F1", score, None, len(listed), seen, text)
