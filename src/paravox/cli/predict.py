"""`paravox predict` and `paravox info`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from paravox.cli import options
from paravox.cli.console import printable, say

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model that 'paravox train' saved.")]


def predict(
    model: ModelPath,
    inputs: options.InputPaths,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A table (.csv, .tsv, .parquet, .npz, .arff) or, for one recording, Audacity "
            "labels (.txt), a .TextGrid or a picture (.png, .svg, .pdf). "
            "Default: CSV on standard output.",
        ),
    ] = None,
    window: options.Window = None,
    hop: options.Hop = None,
    label: Annotated[
        str | None,
        Option(metavar="COL", help="Score against this column. Default: the one trained on."),
    ] = None,
    file: options.File = None,
    speaker: options.Speaker = None,
    pattern: options.Pattern = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    cache: options.CacheDir = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Apply a model: a row per clip, or a timeline along a recording."""
    from paravox.api.model import load_model
    from paravox.corpus import read_inputs
    from paravox.report.tables import refuse_overwriting
    from paravox.report.wording import count

    run = options.run_options(jobs, cache, no_cache, quiet, scheduler=scheduler)
    refuse_overwriting(output, [model])
    loaded = load_model(model)
    corpus = read_inputs(
        inputs, label=label, file=file, speaker=speaker, pattern=pattern, encoding=encoding
    )
    destination = None if output == Path("-") else output
    summary = loaded.predict_to(destination, corpus, window=window, hop=hop, label=label, **run)

    if summary.warnings and not quiet:
        found = (f"{warning} ({rows:,})" for warning, rows in summary.warnings.most_common())
        say(f"Warnings in {count(summary.rows, 'row')}: {', '.join(found)}.")
    if summary.assessment:
        say(summary.assessment.text)
    if summary.problems:
        say(f"Error: {len(summary.problems):,} of {len(corpus):,} inputs could not be analysed.")
        raise Exit(2)


def info(model: ModelPath) -> None:
    """Say what a model predicts, from what, trained on what, and what it will download."""
    from paravox.api.model_card import describe
    from paravox.systems.saved.file import read

    print(printable(describe(read(model))))
