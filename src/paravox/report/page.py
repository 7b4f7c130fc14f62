"""The report: one page that needs no other file, no script and no network."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache

import jinja2
import numpy as np
from markupsafe import Markup

from paravox.evaluation.results import SHORTCUT, EvaluationResults, Outcome, Row, Subgroup
from paravox.metrics import wording
from paravox.report import methods, tuning, verdict
from paravox.report.figures import draw
from paravox.report.figures.scores import MOST_NAMED_SPEAKERS, MOST_NUMBERED_CLASSES
from paravox.systems.fusion import FUSION
from paravox.text import count, printable, shorten

MOST_LISTED = 30  # Longer lists end with a pointer to results.json.
MOST_SINGLED_OUT = 8


@dataclass(frozen=True)
class Page:
    html: str
    figures: dict[str, str]  # SVG documents by file name.


def render(outcome: Outcome) -> Page:
    findings = _headline_first(outcome.findings)
    board = findings.scoreboards[-1] if findings.scoreboards else None
    figures = draw(replace(outcome, findings=findings))

    def inline(kind: str) -> dict[str, Markup]:
        return {name: _inline(name, svg) for name, svg in figures.items() if name.startswith(kind)}

    html = _template().render(
        findings=findings,
        metric=findings.metric,
        board=board,
        headline=board.row(findings.headline) if board else None,
        verdict=verdict.verdict(findings),
        sweeps=tuning.sweeps([run for run in findings.systems if run.name != SHORTCUT]),
        methods=methods.methods(findings),
        figures=inline,
    )
    return Page(printable(html), figures)


def likeliest_mistakes(row: Row) -> list[tuple[int, int, int, float]]:
    """Return (true class, predicted class, count, share of the true class), largest share first."""
    counts = np.array(row.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    mistakes = [
        (int(true), int(said), int(counts[true, said]), float(shares[true, said]))
        for true, said in np.argwhere(counts)
        if true != said
    ]
    return sorted(mistakes, key=lambda mistake: -mistake[3])[:MOST_SINGLED_OUT]


def weakest(groups: list[Subgroup]) -> list[Subgroup]:
    """Return the lowest scores and, of equal ones, those that rest on the most clips."""
    scored = (group for group in groups if math.isfinite(group.score.value))
    return sorted(scored, key=lambda group: (group.score.value, -group.clips))[:MOST_SINGLED_OUT]


def _headline_first(findings: EvaluationResults) -> EvaluationResults:
    """Put the answer where a narrow screen shows it without scrolling."""
    boards = [
        replace(board, rows=sorted(board.rows, key=lambda row: row.system != findings.headline))
        for board in findings.scoreboards
    ]
    return replace(findings, scoreboards=boards)


def _inline(name: str, svg: str) -> Markup:
    """Return a figure as an element whose ids no other figure has.

    Matplotlib has escaped `<` and `>` in all text, so only real tags are matched.
    """
    stem = name.removesuffix(".svg")

    def rename(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{stem}-", tag[0])

    return Markup(re.sub(r"<[^>]+>", rename, svg[svg.index("<svg") :]))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (
        wording.number,
        wording.score,
        wording.span,
        count,
        wording.in_percent,
        wording.setting,
        wording.settings,
        shorten,
        verdict.extent,
        methods.size,
        likeliest_mistakes,
        weakest,
    )
    environment.globals.update(
        {helper.__name__: helper for helper in helpers},
        FUSION=FUSION,
        SHORTCUT=SHORTCUT,
        EPOCH=tuning.EPOCH,
        UNSETTLED_SHARE=tuning.UNSETTLED_SHARE,
        MOST_LISTED=MOST_LISTED,
        MOST_NAMED_SPEAKERS=MOST_NAMED_SPEAKERS,
        MOST_NUMBERED_CLASSES=MOST_NUMBERED_CLASSES,
        NAN=math.nan,
    )
    environment.tests["finite"] = math.isfinite
    return environment.get_template("report.html")
