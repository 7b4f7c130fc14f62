"""The report: one page that needs no other file, no script and no network."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache

import jinja2
from markupsafe import Markup

from paravox.evaluation import sweeps
from paravox.evaluation.audit import ONE_CORPUS
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES, CROSS_CORPUS, SHORTCUT, EvaluationResults
from paravox.metrics import wording
from paravox.report import methods, verdict
from paravox.report.figures import MOST_NAMED_SPEAKERS, MOST_NUMBERED_CLASSES, draw
from paravox.systems.fusion import FUSION
from paravox.text import count, printable, shorten, significant

MOST_LISTED = 30  # Longer lists end with a pointer to results.json.
MOST_SINGLED_OUT = 8


@dataclass(frozen=True)
class Page:
    html: str
    figures: dict[str, str]  # SVG documents by file name.


def render(evaluation: Evaluation) -> Page:
    results = _headline_first(evaluation.results)
    scoreboard = results.primary
    figures = draw(replace(evaluation, results=results))

    def inline(kind: str) -> dict[str, Markup]:
        return {name: _inline(name, svg) for name, svg in figures.items() if name.startswith(kind)}

    html = _template().render(
        results=results,
        metric=results.metric,
        scoreboard=scoreboard,
        headline=scoreboard.row(results.headline) if scoreboard else None,
        verdict=verdict.verdict(results),
        sweeps=sweeps.sweeps([run for run in results.systems if run.name not in BASELINES]),
        methods=methods.methods(results),
        figures=inline,
    )
    return Page(printable(html), figures)


def _headline_first(results: EvaluationResults) -> EvaluationResults:
    """Put the answer where a narrow screen shows it without scrolling."""
    boards = [
        replace(
            scoreboard, rows=sorted(scoreboard.rows, key=lambda row: row.system != results.headline)
        )
        for scoreboard in results.scoreboards
    ]
    return replace(results, scoreboards=boards)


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
        verdict.cues,
        methods.curation,
    )
    environment.globals.update(
        {helper.__name__: helper for helper in helpers},
        FUSION=FUSION,
        BASELINES=BASELINES,
        SHORTCUT=SHORTCUT,
        significant=significant,
        CROSS_CORPUS=CROSS_CORPUS,
        ONE_CORPUS=ONE_CORPUS,
        EPOCH=sweeps.EPOCH,
        UNSETTLED_SHARE=sweeps.UNSETTLED_SHARE,
        MOST_LISTED=MOST_LISTED,
        MOST_SINGLED_OUT=MOST_SINGLED_OUT,
        MOST_NAMED_SPEAKERS=MOST_NAMED_SPEAKERS,
        MOST_NUMBERED_CLASSES=MOST_NUMBERED_CLASSES,
        NAN=math.nan,
    )
    environment.tests["finite"] = math.isfinite
    return environment.get_template("report.html")
