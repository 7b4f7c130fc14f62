"""The figures that an outcome calls for."""

import math
import re
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from paravox.evaluation.results import EvaluationResults, Outcome, Scoreboard
from paravox.outputs.canvas import styled, to_svg
from paravox.report.figures import networks, scores


def draw(outcome: Outcome) -> dict[str, str]:
    """Return SVG documents by file name. A name starts with the figure's kind."""
    with styled():
        figures = (*_of_scores(outcome), *_of_networks(outcome))
        return {re.sub(r"[^\w-]", "_", name) + ".svg": to_svg(figure) for name, figure in figures}


def _of_scores(outcome: Outcome) -> Iterator[tuple[str, Figure]]:
    findings = outcome.findings
    for board in findings.scoreboards:
        if (row := board.row(findings.headline)) is None:
            continue
        if findings.classes:
            figure = scores.confusion(np.array(row.confusion), findings.classes)
        else:
            figure = scores.scatter(*_ratings(outcome, board), findings.label)
        if len(findings.scoreboards) > 1:
            figure.axes[0].set_title(board.name)
        yield f"{'confusion' if findings.classes else 'scatter'}-{board.name}", figure
    if findings.scoreboards:
        yield from _of_answer(findings, findings.scoreboards[-1])
    if findings.importance and findings.importance.loss:
        loss = dict(sorted(findings.importance.loss.items(), key=lambda item: -item[1].value))
        yield "importance", scores.intervals(loss, findings.metric, "{} lost", mark=0)


def _of_answer(findings: EvaluationResults, board: Scoreboard) -> Iterator[tuple[str, Figure]]:
    estimates = {row.system: row.score for row in board.rows}
    yield "scores", scores.intervals(estimates, findings.metric, "{}", mark=board.chance)
    if (row := board.row(findings.headline)) is None:
        return
    if scored := [group for group in row.speakers if math.isfinite(group.score.value)]:
        yield "speakers", scores.speakers(scored, findings.metric, row.score.value)
    if row.calibration:
        yield "calibration", scores.calibration(row.calibration)


def _of_networks(outcome: Outcome) -> Iterator[tuple[str, Figure]]:
    for system in outcome.findings.systems:
        if any(run.training_loss for run in system.folds):
            yield f"training-{system.name}", networks.training(system, outcome.findings.metric)
    for name, kernels in outcome.filters.items():
        yield f"filters-{name}", networks.filters(name, kernels)
    for number, example in enumerate(outcome.attention, 1):
        yield f"attention-{number}", networks.attention(example)


def _ratings(outcome: Outcome, board: Scoreboard) -> tuple[np.ndarray, np.ndarray]:
    """Return the true and the headline's ratings of the clips, or speakers, on a scoreboard."""
    predictions = outcome.predictions[outcome.findings.headline]
    scored = np.isin(predictions.folds, board.folds) & ~np.isnan(outcome.truth[predictions.rows])
    rows = predictions.rows[scored]
    truth, predicted = outcome.truth[rows], predictions.predicted[scored]
    if board.unit == "clip":
        return truth, predicted
    names = [str(outcome.corpus.clips[row].speaker) for row in rows]
    _, speaker, clips = np.unique(names, return_inverse=True, return_counts=True)
    return np.bincount(speaker, truth) / clips, np.bincount(speaker, predicted) / clips
