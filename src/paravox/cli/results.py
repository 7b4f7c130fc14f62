"""Handing over an evaluation's result."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paravox.cli.console import print_csv, print_table, say

if TYPE_CHECKING:
    from paravox import Result


def check_output_folder(folder: Path, inputs: Sequence[str] = ()) -> None:
    """Refuse a folder that will not do before the long work, and note the command for it."""
    from paravox.api.arguments import typed_command
    from paravox.report.folder import check_folder
    from paravox.runtime.outputs import refuse_overwriting

    check_folder(folder)
    refuse_overwriting(folder / "predictions.csv", inputs)
    typed_command.set(shlex.join(["paravox", *sys.argv[1:]]))


def publish(result: "Result", folder: Path) -> None:
    """Save the result, print its scores, and name its report."""
    from paravox.metrics.wording import number, span
    from paravox.report.exports import score_table
    from paravox.report.verdict import answer

    report, findings = result.save(folder), result.findings
    if sys.stdout.isatty():
        metric = findings.metric
        rows = [
            (board.name, row.system, number(row.score.value, metric), span(row.score, metric))
            for board in findings.scoreboards
            for row in board.rows
        ]
        print_table(("", "system", metric, "95 % interval"), rows)
    else:
        table = score_table(findings)
        print_csv(list(table), zip(*table.values(), strict=True))
    say(f"\n{answer(findings)}\nReport: {report}")
