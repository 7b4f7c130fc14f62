"""An evaluation of events as a verdict, tables and figures."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paravox.corpus.events import BACKGROUND
from paravox.evaluation.events.results import EventResults, EventScoreboard
from paravox.evaluation.events.scoring import Outcome
from paravox.metrics import Estimate, wording
from paravox.metrics.events import APART_S, COLLAR_S, METRICS, SEGMENT_S, Counts
from paravox.outputs.prediction_table import score_names
from paravox.report import references
from paravox.report.columns import Column, Table, scores
from paravox.report.verdict import Remark, Verdict
from paravox.tables.cells import as_text
from paravox.text import count, duration

if TYPE_CHECKING:
    from paravox.report.document import Document

TITLES = {
    "events_found": "Events found (%)",
    "episodes_found": "Episodes found (%)",
    "false_alarms_per_hour": "False alarms an hour",
    "background_alarms_per_hour": "False alarms an hour of background",
    "event_f1": "Event F1",
    "segment_f1": "Segment F1",
}
_ENOUGH_BACKGROUND_H = 0.5


def render(results: EventResults, outcomes: Sequence[Outcome], *, pdf: bool = False) -> "Document":
    from paravox.report import document
    from paravox.report.event_figures import draw

    board = results.primary
    cited = {key for run in results.systems for key in references.of_system(run)}
    return document.render(
        "events.html",
        draw(board, [one for one in outcomes if one.fold in board.folds], results.classes),
        pdf=pdf,
        cite=cited | {"mesaros2016", "miller1974"},
        results=results,
        board=board,
        extent=_extent(board),
        verdict=verdict(results),
        scores=_scores({one.name: one.scores for one in results.scoreboards}, "scores"),
        by_class=_scores(board.by_class, "classes"),
        trade_off=_trade_off(board),
        speakers=_speakers(board),
        detections=_detections(results),
        limits={"apart": APART_S, "collar": COLLAR_S, "segment": SEGMENT_S},
    )


def written_as(metric: str) -> str:
    """Return the metric of `wording` that has this one's unit and digits."""
    if METRICS[metric].is_rate:
        return wording.ALARM_RATE
    return "events found" if metric.endswith("found") else metric


def verdict(results: EventResults) -> Verdict:
    board = results.primary

    def said(metric: str, unit: str = "") -> str:
        estimate, kind = board.scores[metric], written_as(metric)
        return f"{wording.score(estimate.value, kind)}{unit} ({wording.span(estimate, kind)})"

    counts = Counts(**board.counts)
    alarms = said("false_alarms_per_hour", " false alarms an hour")
    sentence = f"On {_extent(board)}, there were {alarms}, and no true events to find."
    remarks = []
    if counts.events:
        sentence = f"On {_extent(board)}, {said('events_found')} of the events were found, "
        sentence += f"with {alarms}. The ranges are 95 % intervals."
        text = (
            f"Of the episodes, {said('episodes_found')} were found. Event F1 is "
            f"{said('event_f1')}, and segment F1 {said('segment_f1')}."
        )
        remarks.append(Remark(text, warns=False))
    background = duration(3600 * counts.background_hours)
    if counts.background_hours:
        alarms = said("background_alarms_per_hour", " false alarms an hour")
        text = f"In {background} of background, over {APART_S:g} s from any event: {alarms}."
        remarks.append(Remark(text, warns=False))
    if counts.background_hours < _ENOUGH_BACKGROUND_H:
        text = (
            "These recordings hold too little background to tell how often other sounds set the "
            "detector off. List more in the table, each as a row without times and label."
        )
        remarks.append(Remark(text))
    return Verdict(sentence, [*remarks, *map(Remark, results.notes)])


def score_rows(results: EventResults) -> list[dict[str, Any]]:
    return [
        {"scoreboard": board.name, "system": results.headline, "class": name, "metric": metric}
        | {"score": one.value, "low": one.low, "high": one.high}
        for board in results.scoreboards
        for name, estimates in [("all", board.scores), *board.by_class.items()]
        for metric, one in estimates.items()
    ]


def prediction_rows(results: EventResults, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Return a row for each predicted event, and an empty one for a recording that has none."""
    names, rows = score_names([BACKGROUND, *results.classes]), []
    nothing: list[Any] = [None]
    by_channel = any(one.recording.clip.channel is not None for one in outcomes)
    for one in outcomes:
        clip, events = one.recording.clip, one.recording.events
        spans = np.array([event[:2] for event in events]).reshape(-1, 2)
        for row in [*one.rows()] or nothing:
            start, end = (row.start, row.end) if row else (math.nan, math.nan)
            shared = np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)
            given = row.scores if row and row.scores is not None else [math.nan] * len(names)
            rows.append(
                {"system": results.headline, "file": clip.file, "start": start, "end": end}
                | {"speaker": clip.speaker, "fold": one.fold}
                | {"truth": events[shared.argmax()].label if (shared > 0).any() else None}
                | {"prediction": row.label if row else None}
                | ({"channel": as_text(clip.channel) or None} if by_channel else {})
                | dict(zip(names, map(float, given), strict=True))
            )
    return rows


def _extent(board: EventScoreboard) -> str:
    hours = duration(3600 * board.counts["hours"])
    people = count(board.people, "unseen speaker")
    return f"{count(board.recordings, 'recording')} ({hours}) of {people}"


def _threshold(value: float) -> str:
    """Near 1 it takes more digits to tell thresholds apart."""
    return f"{value:.{2 - math.floor(math.log10(max(1 - value, 1e-12)))}f}"


def _columns(rows: Sequence[dict[str, Any]]) -> Iterator[Column]:
    for metric, title in TITLES.items():
        yield scores(title, [row[metric] for row in rows], written_as(metric))


def _scores(rows: dict[str, dict[str, Estimate]], name: str) -> Table:
    first = Column("Class" if name == "classes" else "Held out", list(rows))
    return Table(name, [first, *_columns([*rows.values()])])


def _trade_off(board: EventScoreboard) -> Table:
    thresholds = Column("Threshold", [one.threshold for one in board.trade_off], _threshold)
    return Table("trade-off", [thresholds, *_columns([one.scores for one in board.trade_off])])


def _speakers(board: EventScoreboard) -> Table:
    """Those with the most errors first."""
    counts = {name: Counts(*own) for name, own in board.speakers.items()}
    names = sorted(
        counts, key=lambda n: counts[n].found - counts[n].events - counts[n].false_alarms
    )
    own = [counts[name] for name in names]
    return Table(
        "speakers",
        [
            Column("Speaker", names),
            Column("Minutes", [60 * one.hours for one in own]),
            Column("Events", [int(one.events) for one in own]),
            Column("Missed", [int(one.events - one.found) for one in own]),
            Column("False alarms", [int(one.false_alarms) for one in own]),
        ],
    )


def _detections(results: EventResults) -> Table:
    own = results.detections.values()
    return Table(
        "thresholds",
        [
            Column("Fold", list(results.detections)),
            Column("Threshold", [one.threshold for one in own], _threshold),
            Column("Shortest pause (s)", [one.pause_s for one in own]),
            Column("Shortest event (s)", [one.shortest_s for one in own]),
        ],
    )
