"""Setting evaluations side by side."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.events import EventResult
from paravox.api.findings import Findings, frame
from paravox.api.result import Result
from paravox.comparison import events as event_comparison
from paravox.comparison import run as comparison
from paravox.comparison.run import ComparisonResults
from paravox.errors import InputError
from paravox.evaluation.corpora import numbered, short_names
from paravox.evaluation.events.results import EventResults
from paravox.evaluation.record import Evaluation
from paravox.options import CompareOptions, PageOptions, keywords, names_in, pick
from paravox.report import comparison as report
from paravox.report.saved import read_run, results_folder
from paravox.report.verdict import Verdict
from paravox.runtime.outputs import from_home
from paravox.text import listing

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document

Made = Result | EventResult
Run = Made | str | PathLike[str]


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
    runs = _named(results)
    folders = [run for run in runs.values() if isinstance(run, Path)]
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("A folder of results is given twice. Name each once.")
    inputs = [file.absolute() for folder in folders for file in folder.glob("*")]
    if output is not None:
        report.COMPARISON.check(from_home(output), inputs, force=options.get("force", False))
    read = {name: _read(run) for name, run in runs.items()}
    systems, reference = names_in(options.get("systems")), options.get("reference")
    compared = Comparison(_compared(read, systems, reference), inputs)
    if output is not None:
        compared.save(output, **pick(PageOptions, options))
    return compared


def _named(results: Run | Sequence[Run] | Mapping[str, Run]) -> dict[str, Made | Path]:
    """Name a folder by what sets its path apart, and a result by its headline."""
    given = [*results.values()] if isinstance(results, Mapping) else results
    listed: list[Any] = list(given) if isinstance(given, list | tuple | Iterator) else [given]
    if not listed or not all(isinstance(run, Made | str | PathLike) for run in listed):
        raise InputError("compare takes what evaluate or fuse returned, or their folders.")
    runs = [run if isinstance(run, Made) else results_folder(from_home(run)) for run in listed]
    if isinstance(results, Mapping):
        return dict(zip(map(str, results), runs, strict=True))
    short = iter(short_names([fspath(run.resolve()) for run in runs if isinstance(run, Path)]))
    names = [next(short) if isinstance(run, Path) else run.findings.headline for run in runs]
    return dict(zip(numbered(names), runs, strict=True))


def _read(run: Made | Path) -> Evaluation | EventResults:
    if isinstance(run, Path):
        return read_run(run)
    return run._evaluation if isinstance(run, Result) else run.findings


def _compared(
    runs: Mapping[str, Evaluation | EventResults], systems: list[str], reference: str | None
) -> ComparisonResults:
    on_clips = {name: run for name, run in runs.items() if isinstance(run, Evaluation)}
    on_events = {name: run for name, run in runs.items() if isinstance(run, EventResults)}
    if not on_events:
        return comparison.compare(on_clips, systems, reference)
    if on_clips:
        raise InputError(
            f"Events ({listing(on_events)}) cannot be paired with clips ({listing(on_clips)})."
        )
    if systems:
        raise InputError("--systems does not apply to events, where a run has one detector.")
    return event_comparison.compare(on_events, reference)
