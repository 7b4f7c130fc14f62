"""What `evaluate` returns for events."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paravox.api.findings import Findings, frame
from paravox.evaluation.events.results import EventResults
from paravox.evaluation.events.scoring import Outcome
from paravox.metrics.wording import number, span
from paravox.report import events as report
from paravox.report.data import PREDICTIONS, RESULTS
from paravox.report.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd

    from paravox.report.document import Document


class EventResult(Findings[EventResults]):
    """The scores and predicted events of `evaluate`. In a notebook it shows its report."""

    _folder, _table = RESULTS, PREDICTIONS

    def __init__(
        self, findings: EventResults, outcomes: Sequence[Outcome], inputs: Sequence[Path] = ()
    ) -> None:
        super().__init__(findings, inputs)
        self._outcomes = outcomes

    def _judged(self) -> Verdict:
        return report.verdict(self.findings)

    def _page(self, *, pdf: bool = False) -> Document:
        return report.render(self.findings, self._outcomes, pdf=pdf)

    def _rows(self) -> list[dict[str, Any]]:
        return report.score_rows(self.findings)

    def _saved_rows(self) -> list[dict[str, Any]]:
        return report.prediction_rows(self.findings, self._outcomes)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each measure, of all classes and of each, with its 95 % interval."""
        return frame(self._rows())

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each event predicted in a held-out recording, as in `predictions.csv`."""
        return frame(self._saved_rows())

    def score_lines(self) -> list[tuple[str, ...]]:
        """Return a header, then each score and its interval as the report rounds them."""
        lines: list[tuple[str, ...]] = [("", "measure", "score", "95 % interval")]
        for board in self.findings.scoreboards:
            for name, title in report.TITLES.items():
                score, kind = board.scores[name], report.written_as(name)
                lines.append((board.name, title, number(score.value, kind), span(score, kind)))
        return lines

    def print_scores(self) -> None:
        """Write `scores` to standard output as CSV."""
        self.print_table()
