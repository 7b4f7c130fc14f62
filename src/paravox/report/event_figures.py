"""The figures of an evaluation of events: the trade-off, and truth against prediction."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from paravox.evaluation.events.prepare import AnnotatedRecording
from paravox.evaluation.events.results import EventScoreboard
from paravox.evaluation.events.scoring import Outcome
from paravox.metrics.events import Event, overlapped, spans_of
from paravox.outputs.canvas import BLUE, GREY, INK, PALE, blank
from paravox.text import shorten

_WORST, _TYPICAL = 6, 4  # Recordings in the timeline.
_LONGEST_SHOWN_S = 120
_WRONG = "#d55e00"


class _Marked(NamedTuple):
    """A recording's events, each with whether one on the other side overlaps it."""

    recording: AnnotatedRecording
    truth: dict[Event, bool]
    predicted: dict[Event, bool]
    errors: list[float]  # The starts of those that none does.


def draw(
    board: EventScoreboard, outcomes: Sequence[Outcome], classes: Sequence[str]
) -> Iterator[tuple[str, Figure]]:
    if board.counts["events"]:
        yield "trade-off", trade_off(board)
    yield "timeline", timeline(outcomes, name_classes=len(classes) > 1)


def trade_off(board: EventScoreboard) -> Figure:
    figure = blank(2.9)
    axes = figure.add_subplot(xlabel="False alarms an hour", ylabel="Found (%)")
    alarms = "false_alarms_per_hour"
    for metric, name, colour in (
        ("events_found", "events", BLUE),
        ("episodes_found", "episodes", GREY),
    ):
        points = [(one.scores[alarms], 100 * one.scores[metric]) for one in board.trade_off]
        axes.plot(*np.transpose(points), color=colour, label=name, clip_on=False)
        used = board.scores[alarms].value, 100 * board.scores[metric].value
        axes.plot(*used, "o", color=colour, clip_on=False)
    axes.set(xlim=(0, max(1, axes.get_xlim()[1])), ylim=(0, 100))
    axes.legend(loc="lower right")
    return figure


def timeline(outcomes: Sequence[Outcome], *, name_classes: bool) -> Figure:
    """Draw the recordings with the most errors, and then some from all over the rest."""
    marked = sorted(map(_marked, outcomes), key=lambda one: -len(one.errors))
    rest = marked[_WORST:]
    shown = marked[:_WORST] + rest[:: len(rest) // _TYPICAL + 1]
    span_s = min(_LONGEST_SHOWN_S, max(one.recording.seconds for one in shown))
    figure = blank(0.9 + 0.42 * len(shown), 7.1)
    axes = figure.add_subplot(xlabel="Seconds", xlim=(0, span_s), ylim=(len(shown) - 0.5, -0.5))
    names = []
    for row, (recording, truth, predicted, errors) in enumerate(shown):
        seconds = recording.seconds
        start = _busiest(errors or [event.start for event in truth], span_s, seconds)
        axes.hlines(row, 0, min(seconds, span_s), color=PALE, linewidth=0.8)
        for events, top, right in (truth, row - 0.34, INK), (predicted, row + 0.04, BLUE):
            seen = [e for e in events if start < e.end and e.start < start + span_s]
            bars = [(event.start - start, event.end - event.start) for event in seen]
            axes.broken_barh(bars, (top, 0.3), color=[right if events[e] else _WRONG for e in seen])
            for event in seen if name_classes else ():
                place = max(event.start - start, 0), top + 0.15
                axes.annotate(event.label[:2], place, color="white", size=5, va="center")
        since = f"\nfrom {start:,} s" if start else ""
        names.append(shorten(PurePath(recording.clip.file).name, 24) + since)
    axes.set_yticks(range(len(shown)), names)
    key = {"true (above)": INK, "predicted (below)": BLUE, "missed or false": _WRONG}
    handles = [Patch(color=colour, label=name) for name, colour in key.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=3)
    return figure


def _marked(outcome: Outcome) -> _Marked:
    def met(events: Sequence[Event], others: Sequence[Event]) -> dict[Event, bool]:
        marks: dict[Event, bool] = {}
        for label in sorted({event.label for event in events}):
            own = sorted(event for event in events if event.label == label)
            spans = spans_of(other for other in others if other.label == label)
            marks |= dict(zip(own, overlapped(spans_of(own), spans).tolist(), strict=True))
        return marks

    truth, predicted = outcome.recording.events, outcome.events()
    both = met(truth, predicted), met(predicted, truth)
    errors = [event.start for marks in both for event in marks if not marks[event]]
    return _Marked(outcome.recording, *both, errors)


def _busiest(times: Sequence[float], span_s: float, seconds: float) -> int:
    """Return the start of the stretch that holds most of these times."""
    if not (ordered := np.sort(times)).size:
        return 0
    held = ordered.searchsorted(ordered + 0.9 * span_s) - np.arange(len(ordered))
    return int(np.clip(ordered[held.argmax()] - 0.05 * span_s, 0, max(0, seconds - span_s)))
