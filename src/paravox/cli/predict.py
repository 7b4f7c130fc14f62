"""`paravox predict` and `paravox info`"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from paravox.cli.console import say
from paravox.cli.parameters import InputPaths, ModelPath, output_option
from paravox.options import ReadOptions, RunOptions, WindowOptions
from paravox.text import printable

if TYPE_CHECKING:
    from paravox.corpus import Corpus
    from paravox.corpus.task import Task
    from paravox.inference.predict import Prediction

_LONGEST_NAME = 45


def predict(
    model: ModelPath,
    inputs: InputPaths,
    windows: WindowOptions,
    read: ReadOptions,
    run: RunOptions,
    output: Annotated[
        Path | None,
        output_option(
            "FILE",
            "A table (.csv, .tsv, .parquet, .npz, .arff) or, for one recording, Audacity "
            "labels (.txt), a .TextGrid or a picture (.png, .svg, .pdf). "
            "Default: standard output, as CSV when piped.",
        ),
    ] = None,
    label: Annotated[
        str | None,
        Option(metavar="COL", help="Score against this column. Default: the one trained on."),
    ] = None,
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

    refuse_overwriting(output, [model])
    windowing = Windowing.of(windows.get("window"), windows.get("hop"))
    saved = load_model(model).saved
    corpus = read_inputs(inputs, label=label, **read)
    call = PredictionRun(saved, Sources.of(corpus), windowing, label, runtime(**run))
    if output is None and sys.stdout.isatty():
        _show(call.batches(), saved.task, corpus)
    else:
        call.write(output)

    summary = call.summary
    if summary.warnings and not run["quiet"]:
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
