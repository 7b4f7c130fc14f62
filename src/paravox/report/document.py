"""A page with its tables and figures. It needs no script and no network.

A template extends `page.html`. Each table that it shows with `parts.table` is also written as CSV
and LaTeX, each figure as SVG and on request as PDF, and the works that it cites as BibTeX.
"""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import count as numbers_from
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from paravox.metrics import wording
from paravox.outputs import canvas
from paravox.report import latex
from paravox.report.columns import Table, with_unit, write_csv
from paravox.report.folder import FIGURES, REFERENCES, REPORT, TABLES
from paravox.report.references import bibtex
from paravox.text import count, printable, shorten, significant

MOST_LISTED = 30  # A page ends longer lists with a pointer to a file.
LONGEST_FILE_NAME = 60


@dataclass
class Document:
    """Its tables and figures are kept under the stems of their files."""

    html: str = ""
    tables: dict[str, tuple[Table, str]] = field(default_factory=dict)  # With their captions.
    svgs: dict[str, str] = field(default_factory=dict)
    pdfs: dict[str, bytes] = field(default_factory=dict)
    cited: Collection[str] = ()

    def write(self, folder: Path) -> None:
        texts = {REPORT: self.html} | ({REFERENCES: bibtex(self.cited)} if self.cited else {})
        texts |= {f"{FIGURES}/{name}.svg": svg for name, svg in self.svgs.items()}
        for name, (table, caption) in self.tables.items():
            write_csv(table, folder / TABLES / f"{name}.csv")
            texts[f"{TABLES}/{name}.tex"] = latex.floats(name, table, caption)
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        for name, pdf in self.pdfs.items():
            (folder / FIGURES / f"{name}.pdf").write_bytes(pdf)

    def keep(self, table: Table, caption: str) -> str:
        """Record a table that the page shows, and return the stem of its files."""
        name = _file_stem(table.name, self.tables)
        for_paper = re.sub(r'<span class="file">.*?</span>', "", caption)
        self.tables[name] = table, Markup(for_paper).striptags()
        return name

    def panels(self, kind: str) -> dict[str, Markup]:
        """Return the figures named `kind` or `kind-...`, as elements of the page."""
        own = (name for name in self.svgs if f"{name}-".startswith(f"{kind}-"))
        return {name: _inline(name, self.svgs[name]) for name in own}


def render(
    template: str,
    figures: Iterable[tuple[str, Figure]],
    *,
    pdf: bool = False,
    cite: Collection[str] = (),
    **context: object,
) -> Document:
    """Fill in a template. `figures` should be a generator, so that they are drawn in our style."""
    document = Document(cited=sorted(set(cite)))
    with canvas.styled():
        for name, figure in figures:
            stem = _file_stem(name, document.svgs)
            document.svgs[stem] = canvas.to_svg(figure)
            if pdf:
                document.pdfs[stem] = canvas.to_pdf(figure)
    context |= {"keep": document.keep, "figures": document.panels, "cited": document.cited}
    page = _environment().get_template(template)
    document.html = printable(page.render(context))
    return document


def _file_stem(name: str, taken: Collection[str]) -> str:
    """Return a name that any file system takes, and that differs in more than its case."""
    stem = re.sub(r"[^\w-]", "_", name)[:LONGEST_FILE_NAME]
    used = {one.casefold() for one in taken}
    stems = (f"{stem}-{n}" if n > 1 else stem for n in numbers_from(1))
    return next(one for one in stems if one.casefold() not in used)


def _inline(name: str, svg: str) -> Markup:
    """Return a figure as an element whose ids no other figure has.

    Matplotlib has escaped `<` and `>` in all text, so only real tags are matched.
    """

    def rename(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", tag[0])

    return Markup(re.sub(r"<[^>]+>", rename, svg[svg.index("<svg") :]))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    words = wording.number, wording.score, wording.span, wording.settings
    helpers = (*words, count, shorten, significant, with_unit)
    environment.globals.update({one.__name__: one for one in helpers}, MOST_LISTED=MOST_LISTED)
    environment.tests["finite"] = math.isfinite
    return environment
