"""The commands that measure recordings, and need neither labels nor a model."""

import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import paravox
from paravox.cli.console import print_table, say
from paravox.cli.parameters import InputPaths, output_option
from paravox.options import (
    CorpusOptions,
    FeatureOptions,
    OutputOptions,
    ReadOptions,
    RunOptions,
    TaskOptions,
)

# The most that a preview shows.
_ROWS, _COLUMNS = 3, 88


def extract(
    inputs: InputPaths,
    what: FeatureOptions,
    read: CorpusOptions,
    labels: TaskOptions,
    write: OutputOptions,
    run: RunOptions,
    output: Annotated[
        Path | None,
        output_option(
            "FILE",
            "A .csv, .tsv, .parquet, .npz or .arff file; for one clip's voice, a picture (.png, "
            ".svg, .pdf). Default: CSV on standard output.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The format, whatever the extension; 'opensmile' is its CSV with semicolons.",
        ),
    ] = None,
) -> None:
    """Write acoustic features: a row per clip, per window or per frame."""
    corpus = paravox.read_inputs(inputs, **read)
    if output is None and format is None and sys.stdout.isatty():
        problems = _preview(paravox.iter_extract(corpus, **what, **run))
    else:
        problems = paravox.extract_to(
            output, corpus, format=format, **what, **labels, **write, **run
        )
    if problems:
        say(f"Error: {len(problems)} of {len(corpus)} clips could not be analysed, and are empty.")
        raise Exit(2)


def segment(
    inputs: InputPaths,
    read: ReadOptions,
    write: OutputOptions,
    run: RunOptions,
    output: Annotated[
        Path | None,
        output_option(
            "FILE",
            "A table or a timeline, as for 'paravox predict'. Default: CSV on standard output.",
        ),
    ] = None,
) -> None:
    """Find where there is speech: file, start and end."""
    corpus = paravox.read_inputs(inputs, **read)
    if problems := paravox.segment_to(output, corpus, **write, **run):
        say(f"Error: {len(problems):,} of {len(corpus):,} inputs could not be read.")
        raise Exit(2)


def _preview(made: Iterable["paravox.FeatureRows"]) -> list[str]:
    """Show the first rows on their side, since a terminal is too narrow for any set."""
    first = list(islice(((rows, i) for rows in made for i in range(len(rows.values))), _ROWS + 1))
    columns = first[0][0].columns
    shown, names = first[:_ROWS], columns[:_COLUMNS]
    lines = [
        ["start", *(f"{rows.starts[i]:g}" for rows, i in shown)],
        ["end", *(f"{rows.ends[i]:g}" for rows, i in shown)],
    ]
    for column, name in enumerate(names):
        lines.append([name, *(f"{rows.values[i, column]:.4g}" for rows, i in shown)])
    print_table(["file", *(rows.recording.file for rows, _ in shown)], lines)
    if len(first) > _ROWS or len(columns) > _COLUMNS:
        say(
            f"This is a preview: {len(names)} of {len(columns)} features, "
            f"{_ROWS} rows at most. Add -o features.csv, or a pipe, for the whole table."
        )
    return [str(rows.error) for rows, _ in shown if rows.error]
