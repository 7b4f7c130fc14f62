"""The report of an evaluation."""

from dataclasses import replace
from pathlib import Path

from paravox.evaluation.audit import ONE_CORPUS
from paravox.evaluation.findings import listening, sweeps
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import (
    BASELINES,
    CROSS_CORPUS,
    DEMOGRAPHICS,
    SHORTCUT,
    EvaluationResults,
)
from paravox.report import document, methods, references, tables, verdict
from paravox.report.figures import MOST_NAMED_SPEAKERS, MOST_NUMBERED_CLASSES, draw
from paravox.report.listening import Playlists
from paravox.systems.fusion import FUSION

_KNOWN_TO_TEMPLATES = {
    "tables": tables,
    "extent": verdict.extent,
    "trained_on": verdict.trained_on,
    "cues": verdict.cues,
    "size": methods.size,
    "curation": methods.curation,
    "FUSION": FUSION,
    "DEMOGRAPHICS": DEMOGRAPHICS,
    "SHORTCUT": SHORTCUT,
    "CROSS_CORPUS": CROSS_CORPUS,
    "ONE_CORPUS": ONE_CORPUS,
    "SUSPECT_ODDS": listening.SUSPECT_ODDS,
    "SUSPECT_DEVIATIONS": listening.SUSPECT_DEVIATIONS,
    "EPOCH": sweeps.EPOCH,
    "UNSETTLED_SHARE": sweeps.UNSETTLED_SHARE,
    "MOST_NAMED_SPEAKERS": MOST_NAMED_SPEAKERS,
    "MOST_NUMBERED_CLASSES": MOST_NUMBERED_CLASSES,
}


def render(
    evaluation: Evaluation,
    folder: Path | None = None,
    *,
    pdf: bool = False,
    embed_audio: bool = False,
) -> document.Document:
    """`folder` is where the page will lie, from which its players find the recordings."""
    results = _headline_first(evaluation.results)
    return document.render(
        "report.html",
        draw(replace(evaluation, results=results)),
        pdf=pdf,
        cite=references.cited(results),
        results=results,
        metric=results.metric,
        scoreboard=results.primary,
        headline=results.headline_row,
        verdict=verdict.verdict(results),
        sweeps=sweeps.sweeps([run for run in results.systems if run.name not in BASELINES]),
        methods=methods.methods(results),
        playlists=Playlists(evaluation.scorer.corpus.clips, folder, embed_audio),
        **_KNOWN_TO_TEMPLATES,
    )


def _headline_first(results: EvaluationResults) -> EvaluationResults:
    """Put the answer where a narrow screen shows it without scrolling."""
    boards = [
        replace(board, rows=sorted(board.rows, key=lambda row: row.system != results.headline))
        for board in results.scoreboards
    ]
    return replace(results, scoreboards=boards)
