"""A corpus's rows as events in recordings, whose rest is background."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from paravox.audio.clip import Clip
from paravox.corpus.clips import Corpus
from paravox.corpus.roles import relabelled
from paravox.corpus.task import MOST_CLASSES, Task
from paravox.errors import InputError
from paravox.metrics.events import Event
from paravox.tables.cells import normalise_name
from paravox.tables.table import find_column
from paravox.text import listing

EVENTS = "events"
BACKGROUND = "background"  # Always class 0.
UNNAMED = "event"  # The class of a table that has times alone.
_LABEL_COLUMNS = "event_label", "event", "class"
_ANNOTATIONS = ".TextGrid", ".textgrid", ".eaf", ".txt"


def as_events(corpus: Corpus) -> Corpus:
    """Give each row the class of its event, or `BACKGROUND` if it only lists a recording."""
    if any(clip.trace is not None for clip in corpus.clips):
        raise InputError("Traces are ratings over time, not events. Leave out --task or --traces.")
    timed = any(map(is_timed, corpus.clips))
    if not timed and not corpus.tables:
        _refuse_unread_annotations(corpus)
    if timed and corpus.label_name is None:
        corpus = _with_usual_label(corpus)

    def label(clip: Clip) -> str:
        if corpus.label_name is None and is_timed(clip):
            return UNNAMED
        return str(clip.label) if is_event(clip.label) else BACKGROUND

    clips = (*corpus.clips, *corpus.without_intervals)
    return corpus.with_clips(replace(clip, label=label(clip)) for clip in clips)


def _with_usual_label(corpus: Corpus) -> Corpus:
    columns = corpus.clips[0].columns
    if found := [column for name in _LABEL_COLUMNS for column in find_column(columns, name)]:
        return relabelled(corpus, found[0])
    caution = (
        f"{corpus.source} has no column 'label', so all its events are of one class, {UNNAMED!r}. "
        f"If one of {listing(columns, most=20)} holds their classes, name it with --label."
    )
    return replace(corpus, cautions=(*corpus.cautions, caution))


def _refuse_unread_annotations(corpus: Corpus) -> None:
    """In a folder with subfolders, their names win over annotation files."""
    beside = (clip.path.with_suffix(one) for clip in corpus.clips for one in _ANNOTATIONS)
    if found := next((path for path in beside if path.is_file()), None):
        raise InputError(
            f"{corpus.source} was read as whole recordings, so the events in {found.name} and its "
            "like would be lost. Say what its subfolders are, as in --pattern '{speaker}/{}'."
        )


def is_event(label: str | None) -> bool:
    return normalise_name(label or BACKGROUND) != BACKGROUND


def is_timed(clip: Clip) -> bool:
    return bool(clip.start) or clip.end is not None


def event_task(corpus: Corpus) -> Task:
    label = corpus.label_name or "label"
    classes = sorted({str(clip.label) for clip in corpus.clips} - {BACKGROUND})
    if not classes:
        raise InputError(
            f"{corpus.source} lists no event to learn from. Give each one a row with its file, "
            f"start, end and label. The columns are {listing(corpus.clips[0].columns, most=20)}."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{corpus.source}: column {label!r} has {len(classes)} different values, and the limit "
            f"is {MOST_CLASSES} classes. Check that --label names the right column."
        )
    return Task(label, (BACKGROUND, *classes))


def events_in(rows: Sequence[Clip], seconds: float) -> list[Event]:
    """Return the events among the rows of a recording that lasts so long."""
    own = (row for row in rows if row.label != BACKGROUND)
    return sorted({Event(row.start, row.end or seconds, str(row.label)) for row in own})


def by_recording(clips: Sequence[Clip]) -> dict[Clip, list[Clip]]:
    """Return each whole recording, as background, with its rows."""
    rows = defaultdict(list)
    for clip in clips:
        rows[clip.path, clip.channel].append(clip)
    return {replace(own[0], start=0.0, end=None, label=BACKGROUND): own for own in rows.values()}
