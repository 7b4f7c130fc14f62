"""Asking what is different about the voices."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.arguments import Corpora, call_text, corpus_list, files_read
from paravox.api.findings import Findings, frame
from paravox.description import run as description
from paravox.description.run import Described, DescriptionResults
from paravox.options import DescribeOptions, PageOptions, RunOptions, keywords, pick
from paravox.report import description as report
from paravox.report.verdict import Verdict
from paravox.runtime import Runtime
from paravox.runtime.outputs import from_home

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document


class Description(Findings[DescriptionResults]):
    """What `describe` found. In a notebook it shows its page."""

    _folder, _table = report.DESCRIPTION, report.EFFECTS

    def __init__(self, described: Described, inputs: Sequence[Path] = ()) -> None:
        super().__init__(described.results, inputs)
        self._described = described

    def _judged(self) -> Verdict:
        return report.verdict(self.findings)

    def _page(self, *, pdf: bool = False) -> "Document":
        return report.render(self._described, pdf=pdf)

    def _rows(self) -> list[dict[str, Any]]:
        return report.effect_rows(self.findings)

    @property
    def effects(self) -> "pd.DataFrame":
        """A row for each measure and class, the clearest first, as in `effects.csv`."""
        return frame(self._rows())


class _Describe(DescribeOptions, PageOptions, RunOptions): ...


@keywords
def describe(
    corpus: Corpora,
    *,
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[_Describe],
) -> Description:
    """Find the measures of the voice that differ between classes, or vary with a rating.

    Args:
        corpus: A corpus from `load_corpus`, or a list of them. A test partition is left out.
        output: The folder in which to save the page, its figures and its tables.
        command: What the page records as the way to repeat it. Default: this call.
    """
    corpora = corpus_list(corpus)
    inputs, force = files_read(corpora, {}), options.get("force", False)
    if output is not None:
        report.DESCRIPTION.check(from_home(output), inputs, force=force)
    described = description.describe(corpora, pick(DescribeOptions, options), Runtime.of(options))
    command = command or call_text("describe", corpus=corpus, **options)
    results = replace(described.results, command=command)
    found = Description(replace(described, results=results), inputs)
    if output is not None:
        found.save(output, **pick(PageOptions, options))
    return found
