"""The commands that take a trained model."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import paravox
from paravox.cli.console import say
from paravox.cli.parameters import InputPaths, ModelPath, output_option
from paravox.options import (
    AdaptOptions,
    OutputOptions,
    ReadOptions,
    RowOptions,
    RunOptions,
    ServeOptions,
)
from paravox.text import count, printable, shorten

_LONGEST_NAME = 45


def predict(
    model: ModelPath,
    inputs: InputPaths,
    rows: RowOptions,
    read: ReadOptions,
    write: OutputOptions,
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
    loaded, corpus = paravox.load_model(model), paravox.read_inputs(inputs, label=label, **read)
    if output is None and sys.stdout.isatty():
        without_bar: RunOptions = {**run, "quiet": True}  # It would be drawn among the rows.
        predictions = loaded.iter_predict(corpus, label=label, **rows, **without_bar)
        _show(predictions, loaded.classes, corpus)
        summary = predictions.summary
    else:
        summary = loaded.predict_to(output, corpus, label=label, **rows, **write, **run)

    if summary.warnings and not run["quiet"]:
        found = (f"{warning} ({times:,})" for warning, times in summary.warnings.most_common())
        say(f"Warnings in {count(summary.rows, 'row')}: {', '.join(found)}.")
    if summary.assessment:
        say(summary.assessment.text)
    if summary.problems:
        say(f"Error: {len(summary.problems):,} of {len(corpus):,} inputs could not be analysed.")
        raise Exit(2)


def adapt(
    model: ModelPath,
    inputs: InputPaths,
    output: Annotated[Path, output_option("MODEL", "The new model to write.")],
    options: AdaptOptions,
    write: OutputOptions,
) -> None:
    """Carry a model over to another language, room or microphone, with or without labels."""
    paravox.adapt(model, inputs, output=output, **options, **write)
    if not options["quiet"]:
        say(f"Model: {output}")


def serve(model: ModelPath, options: ServeOptions) -> None:
    """Put a model behind HTTP, with a page for files and the microphone."""
    paravox.serve(model, **options)


def export(
    model: ModelPath,
    output: Annotated[Path, output_option("FILE.onnx", "The graph to write.")],
    write: OutputOptions,
) -> None:
    """Write a whisper-lda or whisper-robust model as an ONNX graph, to run without Python."""
    path = paravox.export(model, output, **write)
    say(f"Wrote {path}: 16 kHz samples in, scores out.")


def info(model: ModelPath) -> None:
    """Say what a model predicts, from what, trained on what, and what it will download."""
    print(paravox.info(model))


def _show(
    predictions: Iterable["paravox.Prediction"], classes: Sequence[str], corpus: "paravox.Corpus"
) -> None:
    """Print rows for a person as they come, with the predicted class's score alone."""
    file_width = max(len("file"), *(len(shorten(c.file, _LONGEST_NAME)) for c in corpus.clips))
    class_width = max(map(len, ["prediction", *classes]))

    def line(file: str, start: str, end: str, prediction: str, score: str, warning: str) -> None:
        cells = f"{file:{file_width}} {start:>8} {end:>8}  {prediction:{class_width}}"
        print(printable(f"{cells}{score:>7}  {warning}".rstrip()), flush=True)

    line("file", "start", "end", "prediction", "score" if classes else "", "warning")
    for row in predictions:
        start, end = (f"{time:.2f}".replace("nan", "") for time in (row.start, row.end))
        scores = row.scores if classes else None
        score = "" if scores is None else f"{scores.max():.2f}"
        file = shorten(row.file, _LONGEST_NAME)
        line(file, start, end, row.label, score, row.warning)
