"""The commands that learn from a corpus, and those that judge it."""

import csv
import sys
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Exit, Option

import paravox
from paravox.cli.console import print_table, say
from paravox.cli.parameters import CorpusPaths, Folder, output_option, typed_command
from paravox.errors import InputError
from paravox.options import (
    CorpusOptions,
    DemoOptions,
    EvaluateOptions,
    FuseOptions,
    JoinOptions,
    MessageOptions,
    OutputOptions,
    ReportOptions,
    RunOptions,
    TrainOptions,
)
from paravox.text import printable

Systems = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Systems and presets (see 'paravox systems'). Default: standard."),
]
Features = Annotated[
    list[str] | None,
    Option(
        metavar="TABLE|SET",
        help="Make a system named 'own' of a table of features, with a row per clip, or of a "
        "feature set. May be repeated, to join them.",
    ),
]
LearnerName = Annotated[
    str | None,
    Option(metavar="NAME", help="For --features: lda, svm, boaw or a system's. Default: lda."),
]


def demo(
    options: DemoOptions,
    write: ReportOptions,
    run: RunOptions,
    output: Folder = Path("paravox-demo"),
) -> None:
    """Make a small synthetic corpus, and evaluate systems on it.

    With PyTorch it runs the preset su2018, whose network trains for 20 epochs unless --epochs says
    otherwise. Without PyTorch it runs the preset standard.
    """
    _show(paravox.run_demo(output, command=typed_command(), **options, **write, **run), output)
    say("The voices are synthetic, so this score says nothing about real speech.")


def check(corpora: CorpusPaths, read: CorpusOptions, labels: JoinOptions, run: RunOptions) -> None:
    """List what would make a result on this corpus untrustworthy.

    The exit status is 3 if there is a fault, which would stop 'evaluate'.
    """
    loaded = paravox.load_corpora(corpora, keep_missing=True, **read)
    issues = paravox.check(loaded, **labels, **run)
    for issue in issues:
        print(printable(issue.text()))
    faults = sum(issue.severity == "fault" for issue in issues)
    clips = sum(map(len, loaded))
    print(f"Checked {clips:,} clips. Faults: {faults}. Cautions: {len(issues) - faults}.")
    if faults:
        raise Exit(3)


def evaluate(
    corpora: CorpusPaths,
    output: Folder,
    read: CorpusOptions,
    options: EvaluateOptions,
    write: ReportOptions,
    run: RunOptions,
    systems: Systems = None,
    features: Features = None,
    learner: LearnerName = None,
    test: Annotated[
        list[str] | None,
        Option(
            metavar="CORPUS",
            help="A corpus to predict and score, never learnt from. May be repeated.",
        ),
    ] = None,
) -> None:
    """Score systems on unseen speakers, and write a report."""
    chosen = _with_own(systems, features, learner, read)
    loaded = paravox.load_corpora(corpora, test or (), keep_missing="some", **read)
    learnt, tests = loaded[: len(corpora)], loaded[len(corpora) :] or None
    result = paravox.evaluate(
        learnt,
        chosen,
        test=tests,
        output=output,
        command=typed_command(),
        **options,
        **write,
        **run,
    )
    _show(result, output)


def train(
    corpora: CorpusPaths,
    output: Annotated[Path, output_option("MODEL", "The file to write.")],
    read: CorpusOptions,
    options: TrainOptions,
    write: OutputOptions,
    run: RunOptions,
    systems: Systems = None,
    features: Features = None,
    learner: LearnerName = None,
) -> None:
    """Train a model on the whole corpus, except any test partition, and save it."""
    chosen = _with_own(systems, features, learner, read)
    loaded = paravox.load_corpora(corpora, keep_missing="some", **read)
    paravox.train(loaded, chosen, output=output, **options, **write, **run)
    if not run["quiet"]:
        say(f"Model: {output}")


def fuse(
    predictions: Annotated[
        list[str],
        Argument(metavar="PREDICTIONS...", help="Tables or ARFF files, ours or anyone's."),
    ],
    corpus: Annotated[
        str, Option("--corpus", metavar="CORPUS", help="The corpus with the true labels.")
    ],
    output: Folder,
    read: CorpusOptions,
    options: FuseOptions,
    write: ReportOptions,
    messages: MessageOptions,
) -> None:
    """Score prediction files, and their fusion."""
    clips = paravox.load_corpus(corpus, keep_missing=True, **read)
    result = paravox.fuse(
        predictions,
        clips,
        encoding=read["encoding"],
        output=output,
        command=typed_command(),
        **options,
        **write,
    )
    _show(result, output)


def systems() -> None:
    """List every system and preset, with its source, its settings and what it needs."""
    rows = paravox.list_systems()
    if not sys.stdout.isatty():
        csv.writer(sys.stdout, lineterminator="\n").writerows([rows[0]._fields, *rows])
        return
    for name, kind, *details in rows:
        print(f"{name} ({kind})")
        for title, text in zip(("", "Source: ", "Needs: ", "Settings: "), details, strict=True):
            if text:
                print(fill(title + text, 100, initial_indent="    ", subsequent_indent="    "))


def _with_own(
    systems: list[str] | None, features: list[str] | None, learner: str | None, read: CorpusOptions
) -> "list[str | paravox.System] | None":
    if features:
        own = paravox.System("own", features, learner or "lda", encoding=read["encoding"])
        return [own, *(systems or ())]
    if learner:
        raise InputError("--learner is for --features. Add those, or choose with --systems.")
    return [*systems] if systems else None


def _show(result: "paravox.Result | paravox.EventResult", folder: Path) -> None:
    if sys.stdout.isatty():
        header, *rows = result.score_lines()
        print_table(header, rows)
    else:
        result.print_scores()
    say(f"\n{result.verdict}\nReport: {folder / 'report.html'}")
