"""`paravox predict` and `paravox info`"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from paravox.cli import options
from paravox.cli.console import say
from paravox.text import printable

if TYPE_CHECKING:
    from paravox.corpus import Corpus
    from paravox.corpus.task import Task
    from paravox.inference.predict import Prediction

_LONGEST_NAME = 45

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
            "Default: standard output, as CSV when piped.",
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
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Apply a model: a row per clip, or a timeline along a recording."""
    from paravox.api.model import load_model
    from paravox.api.prediction import PredictionRun
    from paravox.api.settings import runtime
    from paravox.api.sources import Sources
    from paravox.audio.windows import Windowing
    from paravox.corpus import read_inputs
    from paravox.runtime.outputs import refuse_overwriting
    from paravox.text import count

    run = options.run_options(jobs, cache, no_cache, quiet, device, scheduler)
    refuse_overwriting(output, [model])
    windowing = Windowing.of(window, hop)
    saved = load_model(model).saved
    corpus = read_inputs(
        inputs, label=label, file=file, speaker=speaker, pattern=pattern, encoding=encoding
    )
    call = PredictionRun(saved, Sources.of(corpus), windowing, label, runtime(**run))
    if output is None and sys.stdout.isatty():
        _show(call.batches(), saved.task, corpus)
    else:
        call.write(output)

    summary = call.summary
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
    from paravox.inference.file import read
    from paravox.report.model_card import describe

    print(describe(read(model)))


def _show(batches: Iterable[list["Prediction"]], task: "Task", corpus: "Corpus") -> None:
    """Print rows for a person as they come, with the predicted class's score alone."""
    from paravox.text import shorten

    file_width = max(len("file"), *(len(shorten(c.file, _LONGEST_NAME)) for c in corpus.clips))
    class_width = max(map(len, ["prediction", *task.classes]))

    def line(file: str, start: str, end: str, prediction: str, score: str, warning: str) -> None:
        cells = f"{file:{file_width}} {start:>8} {end:>8}  {prediction:{class_width}}"
        print(printable(f"{cells}{score:>7}  {warning}".rstrip()), flush=True)

    line("file", "start", "end", "prediction", "score" if task.classes else "", "warning")
    for answer in chain.from_iterable(batches):
        start, end = (f"{time:.2f}".replace("nan", "") for time in (answer.start, answer.end))
        scores = answer.scores if task.classes else None
        score = "" if scores is None else f"{scores.max():.2f}"
        file = shorten(answer.clip.file, _LONGEST_NAME)
        line(file, start, end, answer.label(task), score, answer.warning)
