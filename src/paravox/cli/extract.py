"""`paravox extract`"""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from paravox.cli.console import print_table, say
from paravox.cli.parameters import InputPaths, output_option
from paravox.options import CorpusOptions, FeatureOptions, RunOptions, TaskOptions, pick

if TYPE_CHECKING:
    from paravox.corpus import Corpus
    from paravox.features.extraction import ExtractionConfig
    from paravox.runtime import Runtime

# The most that a preview shows.
_ROWS, _COLUMNS = 3, 88


def extract(
    inputs: InputPaths,
    what: FeatureOptions,
    read: CorpusOptions,
    labels: TaskOptions,
    run: RunOptions,
    output: Annotated[
        Path | None,
        output_option(
            "FILE", "A .csv, .tsv, .parquet, .npz or .arff file. Default: CSV on standard output."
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
    from paravox.api.extraction import extract_to
    from paravox.api.settings import runtime
    from paravox.corpus import read_inputs
    from paravox.features.extraction import ExtractionConfig

    given = pick(FeatureOptions, what)
    request = ExtractionConfig.of(
        given["features"],
        given["level"],
        given["window"],
        given["hop"],
        given["sample_rate"],
        given["channel"],
    )
    corpus = read_inputs(inputs, **read)
    if output is None and format is None and sys.stdout.isatty():
        problems = _preview(corpus, request, runtime(**run))
    else:
        problems = extract_to(output, corpus, format=format, **what, **labels, **run)
    if problems:
        say(f"Error: {len(problems)} of {len(corpus)} clips could not be analysed, and are empty.")
        raise Exit(2)


def _preview(corpus: "Corpus", request: "ExtractionConfig", runtime: "Runtime") -> list[str]:
    """Show the first rows on their side, since a terminal is too narrow for any set."""
    from paravox.features.extraction import extract_rows

    made = extract_rows(corpus.clips, request, runtime)
    first = list(islice(((rows, i) for rows in made for i in range(len(rows.values))), _ROWS + 1))
    shown, names = first[:_ROWS], request.columns[:_COLUMNS]
    lines = [
        ["start", *(f"{rows.starts[i]:g}" for rows, i in shown)],
        ["end", *(f"{rows.ends[i]:g}" for rows, i in shown)],
    ]
    for column, name in enumerate(names):
        lines.append([name, *(f"{rows.values[i, column]:.4g}" for rows, i in shown)])
    print_table(["file", *(rows.clip.file for rows, _ in shown)], lines)
    if len(first) > _ROWS or len(request.columns) > _COLUMNS:
        say(
            f"This is a preview: {len(names)} of {len(request.columns)} features, "
            f"{_ROWS} rows at most. Add -o features.csv, or a pipe, for the whole table."
        )
    problems = [rows.problem for rows, _ in shown if rows.problem]
    for problem in problems:
        say(problem)
    return problems
