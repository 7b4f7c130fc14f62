"""The report of an evaluation."""

from dataclasses import replace

from paravox.evaluation import sweeps
from paravox.evaluation.audit import ONE_CORPUS
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES, CROSS_CORPUS, SHORTCUT, EvaluationResults
from paravox.report import document, methods, references, tables, verdict
from paravox.report.figures import MOST_NAMED_SPEAKERS, MOST_NUMBERED_CLASSES, draw
from paravox.systems.fusion import FUSION

_KNOWN_TO_TEMPLATES = {
    "tables": tables,
    "extent": verdict.extent,
    "cues": verdict.cues,
    "size": methods.size,
    "curation": methods.curation,
    "FUSION": FUSION,
    "BASELINES": BASELINES,
    "SHORTCUT": SHORTCUT,
    "CROSS_CORPUS": CROSS_CORPUS,
    "ONE_CORPUS": ONE_CORPUS,
    "EPOCH": sweeps.EPOCH,
    "UNSETTLED_SHARE": sweeps.UNSETTLED_SHARE,
    "MOST_NAMED_SPEAKERS": MOST_NAMED_SPEAKERS,
    "MOST_NUMBERED_CLASSES": MOST_NUMBERED_CLASSES,
}


def render(evaluation: Evaluation, *, pdf: bool = False) -> document.Document:
    results = _headline_first(evaluation.results)
    scoreboard = results.primary
    return document.render(
        "report.html",
        draw(replace(evaluation, results=results)),
        pdf=pdf,
        cite=references.cited(results),
        results=results,
        metric=results.metric,
        scoreboard=scoreboard,
        headline=scoreboard.row(results.headline) if scoreboard else None,
        verdict=verdict.verdict(results),
        sweeps=sweeps.sweeps([run for run in results.systems if run.name not in BASELINES]),
        methods=methods.methods(results),
        **_KNOWN_TO_TEMPLATES,
    )


def _headline_first(results: EvaluationResults) -> EvaluationResults:
    """Put the answer where a narrow screen shows it without scrolling."""
    boards = [
        replace(
            scoreboard, rows=sorted(scoreboard.rows, key=lambda row: row.system != results.headline)
        )
        for scoreboard in results.scoreboards
    ]
    return replace(results, scoreboards=boards)
