"""Setting evaluations side by side."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.findings import Findings, frame
from paravox.api.result import Result
from paravox.errors import InputError
from paravox.evaluation import comparison
from paravox.evaluation.comparison import ComparisonResults
from paravox.evaluation.corpora import numbered, short_names
from paravox.options import CompareOptions, PageOptions, keywords, names_in, pick
from paravox.report import comparison as report
from paravox.report.saved import read_evaluation, results_folder
from paravox.report.verdict import Verdict
from paravox.runtime.outputs import from_home

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document

Run = Result | str | PathLike[str]


class Comparison(Findings[ComparisonResults]):
    """What `compare` found. In a notebook it shows its page."""

    _folder = report.COMPARISON
    _table = "differences.csv"

    def _judged(self) -> Verdict:
        return report.verdict(self.findings)

    def _page(self, *, pdf: bool = False) -> "Document":
        return report.render(self.findings, pdf=pdf)

    def _rows(self) -> list[dict[str, Any]]:
        return report.difference_rows(self.findings)

    @property
    def scores(self) -> "pd.DataFrame":
        """A row for each system on the shared clips, with its 95 % interval. 0.8 means 80 %."""
        return frame(report.score_rows(self.findings))

    @property
    def differences(self) -> "pd.DataFrame":
        """A row for each pair: the first's score less the second's, with `p` and `p_holm`."""
        return frame(self._rows())

    @property
    def settings(self) -> "pd.DataFrame":
        """A row for each setting that differs, and a column for each run."""
        return frame(self.findings.settings).reindex([*self.findings.commands]).T


class _Compare(CompareOptions, PageOptions): ...


@keywords
def compare(
    results: Run | Sequence[Run] | Mapping[str, Run],
    *,
    output: str | PathLike[str] | None = None,
    **options: Unpack[_Compare],
) -> Comparison:
    """Set runs side by side, and test their differences on the clips that they share.

    Args:
        results: What `evaluate` or `fuse` returned, or the folders that they wrote. A dict gives
            each run a name. A single run has its own systems compared.
        output: The folder in which to save the page and its tables.
    """
    runs = {
        name: run if isinstance(run, Result) else results_folder(from_home(run))
        for name, run in _named(results).items()
    }
    folders = [run for run in runs.values() if isinstance(run, Path)]
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("A folder of results is given twice. Name each once.")
    inputs = [file.absolute() for folder in folders for file in folder.glob("*")]
    if output is not None:
        report.COMPARISON.check(from_home(output), inputs, force=options.get("force", False))
    evaluations = {
        name: read_evaluation(run) if isinstance(run, Path) else run._evaluation
        for name, run in runs.items()
    }
    systems, reference = names_in(options.get("systems")), options.get("reference")
    compared = Comparison(comparison.compare(evaluations, systems, reference), inputs)
    if output is not None:
        compared.save(output, **pick(PageOptions, options))
    return compared


def _named(results: Run | Sequence[Run] | Mapping[str, Run]) -> dict[str, Run]:
    """Name a folder by what sets its path apart, and a `Result` by its headline."""
    given = results.values() if isinstance(results, Mapping) else results
    runs = [given] if isinstance(given, Result | str | PathLike) else list(given)
    if not runs or not all(isinstance(run, Result | str | PathLike) for run in runs):
        raise InputError("compare takes what evaluate or fuse returned, or their folders.")
    if isinstance(results, Mapping):
        return dict(zip(map(str, results), runs, strict=True))
    paths = [results_folder(from_home(run)) for run in runs if not isinstance(run, Result)]
    short = iter(short_names([fspath(path.resolve()) for path in paths]))
    names = [run.findings.headline if isinstance(run, Result) else next(short) for run in runs]
    return dict(zip(numbered(names), runs, strict=True))
