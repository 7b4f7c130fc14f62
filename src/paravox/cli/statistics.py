"""The commands that test differences."""

import sys
from typing import Annotated

from typer import Argument

import paravox
from paravox.cli.console import say
from paravox.cli.parameters import CorpusPaths, Folder, typed_command
from paravox.options import (
    CompareOptions,
    CorpusOptions,
    DescribeOptions,
    PageOptions,
    RunOptions,
)


def compare(
    results: Annotated[
        list[str],
        Argument(metavar="RESULTS...", help="Folders that 'evaluate' or 'fuse' wrote."),
    ],
    output: Folder,
    options: CompareOptions,
    write: PageOptions,
) -> None:
    """Set runs side by side, and test their differences on the clips that they share."""
    _show(paravox.compare(results, output=output, **options, **write), output)


def describe(
    corpora: CorpusPaths,
    output: Folder,
    read: CorpusOptions,
    options: DescribeOptions,
    write: PageOptions,
    run: RunOptions,
) -> None:
    """Find the measures of the voice that tell the classes apart."""
    loaded = paravox.load_corpora(corpora, keep_missing="some", **read)
    found = paravox.describe(
        loaded, output=output, command=typed_command(), **options, **write, **run
    )
    _show(found, output)


def _show(found: "paravox.Comparison | paravox.Description", folder: Folder) -> None:
    if not sys.stdout.isatty():
        found.print_table()
    say(f"{found.verdict}\nReport: {folder / 'report.html'}")
