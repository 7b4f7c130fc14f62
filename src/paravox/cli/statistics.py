"""The commands that test differences."""

import sys
from typing import Annotated

from typer import Argument

import paravox
from paravox.cli.console import say
from paravox.cli.evaluate import Folder
from paravox.options import CompareOptions, OutputOptions


def compare(
    results: Annotated[
        list[str],
        Argument(metavar="RESULTS...", help="Folders that 'evaluate' or 'fuse' wrote."),
    ],
    output: Folder,
    options: CompareOptions,
    write: OutputOptions,
) -> None:
    """Set runs side by side, and test their differences on the clips that they share."""
    _show(paravox.compare(results, output=output, **options, **write), output)


def _show(found: "paravox.Comparison", folder: Folder) -> None:
    if not sys.stdout.isatty():
        found.print_table()
    say(f"{found.verdict}\nReport: {folder / 'report.html'}")
