"""Scoring an events model's rows for the recordings of a table of events."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from paravox.audio import Recording
from paravox.corpus import Clip, Corpus
from paravox.corpus.events import UNNAMED, as_events, by_recording, events_in, is_event, is_timed
from paravox.corpus.roles import relabelled
from paravox.corpus.splits import speaker_of
from paravox.errors import InputError
from paravox.evaluation.assessment import Assessment, caution
from paravox.evaluation.events.prepare import excerpt_of, misplaced, seconds_of
from paravox.features.stats import measure
from paravox.inference.model import SavedModel
from paravox.inference.prediction import Prediction
from paravox.metrics.events import METRICS, Counts, Event, count_events
from paravox.text import count, listing


def table_of_events(model: SavedModel, corpus: Corpus, label: str | None) -> Corpus | None:
    """Return the corpus as events if it lists any of the model's. Other times are segments."""
    for column in [label] if label else [model.task.label, "label"]:
        with suppress(InputError):
            corpus = corpus if corpus.label_name else relabelled(corpus, column)
    events = as_events(corpus) if any(map(is_timed, corpus.clips)) else corpus
    if not any(is_timed(c) and is_event(model.task.match(c.label or "")) for c in events.clips):
        if label:
            raise InputError(
                f"{corpus.source}: no row has times and, in the column {label!r}, one of this "
                f"model's events ({listing(model.task.classes[1:])}). Leave --label out."
            )
        return None
    lengths = ((rows, seconds_of(clip)) for clip, rows in by_recording(events.clips).items())
    readable = [(row, seconds) for rows, seconds in lengths if seconds for row in rows]
    for issue in misplaced(readable):
        if issue.severity == "fault":
            raise InputError(f"{corpus.source} cannot be scored as it is.\n{issue.text(most=5)}")
    return events


def assess(model: SavedModel, corpus: Corpus, rows: Sequence[Prediction]) -> Assessment | None:
    """Events of classes that the model lacks are background to it."""
    failed = {row.file for row in rows if row.error}
    predicted = defaultdict(list)
    for row in rows:
        if row.label:
            predicted[row.file, row.channel].append(Event(row.start, row.end, row.label))
    listed = {c: own for c, own in by_recording(corpus.clips).items() if c.file not in failed}
    speakers: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(Counts._fields)))
    digests = []
    for clip, own in listed.items():
        seconds = Recording.of(clip).seconds()
        digests += [_digest(excerpt_of(clip, own, seconds))] * len(own)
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
    label = corpus.label_name or UNNAMED
    text = (
        f"Against {label!r}, in {count(len(listed), 'recording')} (95 % intervals): "
        f"{100 * found.value:.1f} % of the events found ({100 * found.low:.1f} to "
        f"{100 * found.high:.1f}), {alarms.value:.1f} false alarms an hour ({alarms.low:.1f} to "
        f"{alarms.high:.1f}), event F1 {score.value:.3f} ({score.low:.3f} to {score.high:.3f})."
    )
    # By rows, since a recording may hold several speakers.
    scored = corpus.with_clips(row for own in listed.values() for row in own)
    heard = model.fingerprints.has_audio(digests)
    seen = scored.take(np.flatnonzero(model.fingerprints.seen(scored.clips, heard)))
    if known := len(by_recording(seen.clips)):
        text += f"\n{caution(seen, count(known, 'recording'), heard)}"
    return Assessment("event F1", score, None, len(listed), known, text)


def _digest(clip: Clip) -> str:
    try:
        return measure(Recording.of(clip).read()).digest
    except InputError:
        return ""  # Silence is searched like any sound, but never trained on.
