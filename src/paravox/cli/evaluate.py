"""The commands that judge: `check`, `evaluate`, `fuse` and `demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import paravox
from paravox.cli import options
from paravox.cli.console import say
from paravox.cli.results import check_output_folder, publish
from paravox.errors import installed
from paravox.text import printable

Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="Where the report and the tables go.")
]

# A corpus this small gives one batch an epoch at the paper's settings: too few steps to learn from.
DEMO_SETTINGS = {"blstm-modattn.batch": 32, "blstm-modattn.learning_rate": 0.003}
DEMO_EPOCHS = 20


def demo(
    output: Folder = Path("paravox-demo"),
    seed: options.Seed = 0,
    epochs: options.Epochs = DEMO_EPOCHS,
    jobs: options.Jobs = None,
    cache: options.CacheDir = None,
    no_cache: options.NoCache = False,
    quiet: options.Quiet = False,
) -> None:
    """Run the main job on a small synthetic corpus, made on the spot."""
    from paravox.demo import write_corpus

    how = options.run_options(jobs, cache, no_cache, quiet)
    check_output_folder(output)
    table = write_corpus(output / "synthetic", seed=seed)
    deep = installed("torch")
    if not deep:
        say("PyTorch is not installed, so the demo runs 'standard' in place of 'su2018'.")
    if not quiet:
        say(f"Made a synthetic corpus: {table}")
    result = paravox.evaluate(
        paravox.load_corpus(table, "style"),
        "su2018" if deep else None,
        seed=seed,
        epochs=epochs,
        settings=DEMO_SETTINGS if deep else None,
        **how,
    )
    publish(result, output)


def check(
    corpus: options.CorpusPath,
    label: options.Label = None,
    task: options.Task = None,
    file: options.File = None,
    speaker: options.Speaker = None,
    partition: options.Partition = None,
    pattern: options.Pattern = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    cache: options.CacheDir = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """List what would make a result on this corpus untrustworthy.

    The exit status is 3 if there is a fault, which would stop 'evaluate'.
    """
    how = options.run_options(jobs, cache, no_cache, quiet, scheduler=scheduler)
    clips = options.load(
        corpus, label, file, speaker, partition, pattern, encoding, without_audio=True
    )
    findings = paravox.check(clips, task=task, **how)
    for finding in findings:
        print(printable(finding.text()))
    faults = sum(finding.severity == "fault" for finding in findings)
    print(f"Checked {len(clips):,} clips. Faults: {faults}. Cautions: {len(findings) - faults}.")
    if faults:
        raise Exit(3)


def evaluate(
    corpus: options.CorpusPath,
    output: Folder,
    label: options.Label = None,
    systems: options.Systems = None,
    folds: Annotated[
        str | None,
        Option(metavar="N|loso|COL", help="Default: whatever suits the speakers and partitions."),
    ] = None,
    test: Annotated[
        str | None, Option(metavar="CORPUS", help="Train on all of CORPUS and predict this one.")
    ] = None,
    task: options.Task = None,
    unit: options.Unit = None,
    positive: options.Positive = None,
    by: options.By = None,
    scale_per_speaker: Annotated[
        bool,
        Option("--scale-per-speaker", help="Standardise within each speaker: another protocol."),
    ] = False,
    seed: options.Seed = 0,
    epochs: options.Epochs = None,
    settings: options.Settings = None,
    unlabelled: options.Unlabelled = None,
    skip_unreadable: options.SkipUnreadable = False,
    file: options.File = None,
    speaker: options.Speaker = None,
    partition: options.Partition = None,
    pattern: options.Pattern = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    cache: options.CacheDir = None,
    no_cache: options.NoCache = False,
    device: options.Device = "cpu",
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Score systems on unseen speakers, and write a report."""
    how = options.run_options(jobs, cache, no_cache, quiet, device, scheduler)
    check_output_folder(output, inputs=[corpus, test or corpus])
    result = paravox.evaluate(
        options.load(corpus, label, file, speaker, partition, pattern, encoding),
        systems,
        folds=folds,
        test=options.load_test(test, label, file, speaker, pattern, encoding) if test else None,
        task=task,
        unit=unit,
        positive=positive,
        by=by,
        seed=seed,
        epochs=epochs,
        settings=options.parse_settings(settings),
        unlabelled=unlabelled,
        skip_unreadable=skip_unreadable,
        scale_per_speaker=scale_per_speaker,
        **how,
    )
    publish(result, output)


def fuse(
    predictions: Annotated[
        list[str],
        Argument(metavar="PREDICTIONS...", help="Tables or ARFF files, ours or anyone's."),
    ],
    corpus: Annotated[str, Option("--corpus", metavar="CORPUS", help="What holds the labels.")],
    output: Folder,
    label: options.Label = None,
    rule: Annotated[
        str | None,
        Option(metavar="sum|vote|product", help="Default: sum, if every file has scores."),
    ] = None,
    subsets: Annotated[
        bool, Option("--subsets", help="Also rank the fusion of every subset (optimistic).")
    ] = False,
    task: options.Task = None,
    unit: options.Unit = None,
    positive: options.Positive = None,
    by: options.By = None,
    file: options.File = None,
    speaker: options.Speaker = None,
    partition: options.Partition = None,
    pattern: options.Pattern = None,
    encoding: options.Encoding = "utf-8",
    quiet: options.Quiet = False,
) -> None:
    """Score prediction files, and their fusion."""
    options.run_options(None, None, True, quiet)
    check_output_folder(output, inputs=[corpus, *predictions])
    result = paravox.fuse(
        predictions,
        options.load(
            corpus, label, file, speaker, partition, pattern, encoding, without_audio=True
        ),
        rule=rule,
        subsets=subsets,
        task=task,
        unit=unit,
        positive=positive,
        by=by,
        encoding=encoding,
    )
    publish(result, output)
