"""`paravox extract`"""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from paravox.cli import options
from paravox.cli.console import print_table, say

if TYPE_CHECKING:
    from paravox.corpus import Corpus
    from paravox.features.extraction import ExtractionConfig
    from paravox.runtime import Runtime

# The most that a preview shows.
_ROWS, _COLUMNS = 3, 88


def extract(
    inputs: options.InputPaths,
    features: Annotated[
        str,
        Option(
            metavar="A,B",
            help="compare, egemaps, gemaps, voc, lin, mel or a pretrained encoder.",
        ),
    ] = "compare",
    level: Annotated[
        str | None,
        Option(
            metavar="functionals|frames|deltas",
            help="Default: functionals, a row per clip, where the set has them.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .parquet, .npz or .arff file. Default: CSV on standard output.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The format, whatever the extension; 'opensmile' is its CSV with semicolons.",
        ),
    ] = None,
    window: options.Window = None,
    hop: options.Hop = None,
    sample_rate: Annotated[
        str, Option(metavar="16000|native", help="'native' leaves each file at its own rate.")
    ] = "16000",
    channel: Annotated[
        int | None, Option(metavar="N", help="One channel, counted from 0. Default: their mean.")
    ] = None,
    label: options.Label = None,
    task: options.Task = None,
    file: options.File = None,
    pattern: options.Pattern = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    cache: options.CacheDir = None,
    no_cache: options.NoCache = False,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Write acoustic features: a row per clip, per window or per frame."""
    from paravox.api.extraction import extract_to
    from paravox.api.settings import runtime
    from paravox.corpus import read_inputs
    from paravox.features.extraction import ExtractionConfig

    run = options.run_options(jobs, cache, no_cache, quiet, device, scheduler)
    request = ExtractionConfig.of(features, level, window, hop, sample_rate, channel)
    corpus = read_inputs(inputs, label=label, file=file, pattern=pattern, encoding=encoding)
    if output is None and format is None and sys.stdout.isatty():
        problems = _preview(corpus, request, runtime(**run))
    else:
        problems = extract_to(
            output,
            corpus,
            features=features,
            level=level,
            window=window,
            hop=hop,
            sample_rate=sample_rate,
            channel=channel,
            format=format,
            task=task,
            **run,
        )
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
