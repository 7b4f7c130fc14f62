"""What `evaluate` and `fuse` return."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from paravox.api.findings import frame, in_iframe, write_columns
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import EvaluationResults
from paravox.metrics.wording import number, span
from paravox.outputs.prediction_table import score_names
from paravox.report.data import prediction_tables, save, score_table
from paravox.report.verdict import answer
from paravox.runtime.outputs import from_home

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """The scores and predictions of an evaluation. In a notebook it shows its report."""

    def __init__(self, evaluation: Evaluation, inputs: Sequence[Path] = ()) -> None:
        self._evaluation = evaluation
        self._inputs = inputs  # No output may replace them.

    @property
    def findings(self) -> EvaluationResults:
        """Everything that `results.json` holds, as dataclasses."""
        return self._evaluation.results

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each system on each scoreboard, with its 95 % interval. 0.8 means 80 %.

        With `repeats`, these are of the first seed, and further columns give the mean over seeds,
        its interval over speakers, and the standard deviation between seeds.
        """
        return frame(score_table(self.findings))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each system and held-out clip, as in `predictions.csv`."""
        import pandas as pd

        names = score_names(self.findings.classes)
        systems = (
            pd.DataFrame(about | dict(zip(names, scores.T, strict=True)))
            for about, scores in prediction_tables(self._evaluation)
        )
        return pd.concat(systems, ignore_index=True)

    @property
    def verdict(self) -> str:
        """The report's answer, in a sentence or two."""
        return answer(self.findings)

    def score_lines(self) -> list[tuple[str, ...]]:
        """Return a header, then each score and its interval as the report rounds them."""
        metric, boards = self.findings.metric, self.findings.listed()
        rows = [(board.name, row.system, row.score) for board in boards for row in board.rows]
        if repeats := self.findings.repeats:
            rows += [(f"mean of {len(row.scores)}", row.system, row.mean) for row in repeats.rows]
        return [("", "system", metric, "95 % interval")] + [
            (name, system, number(score.value, metric), span(score, metric))
            for name, system, score in rows
        ]

    def print_scores(self) -> None:
        """Write `scores` to standard output as CSV."""
        write_columns(score_table(self.findings), None)

    def save(
        self,
        folder: str | PathLike[str],
        *,
        pdf: bool = False,
        embed_audio: bool = False,
        force: bool = False,
    ) -> Path:
        """Write the report, its figures and its tables, and return the report's path.

        Args:
            folder: Where they go. Earlier results there are replaced.
            pdf: Write each figure as PDF too.
            embed_audio: Put the clips to hear into the report, so that it plays them anywhere.
            force: Replace a file that Paravox did not write, but never an input.
        """
        return save(
            self._evaluation,
            from_home(folder),
            self._inputs,
            force=force,
            pdf=pdf,
            embed_audio=embed_audio,
        )

    def __repr__(self) -> str:
        return f"<Result: {self.verdict}>"

    def _repr_html_(self) -> str:
        from paravox.report.page import render

        return in_iframe(render(self._evaluation).html)
