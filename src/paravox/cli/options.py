"""Arguments that several commands share. Nothing heavy is imported here, so `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import paravox
from paravox.cli.console import show_messages
from paravox.errors import InputError

if TYPE_CHECKING:
    from paravox.api.settings import RunOptions

CorpusPath = Annotated[
    str, Argument(metavar="CORPUS", help="A table of recordings, or a folder in a known layout.")
]
InputPaths = Annotated[
    list[str], Argument(metavar="INPUT...", help="Audio files, folders or a corpus.")
]

# Reading a corpus.
Label = Annotated[str | None, Option(metavar="COL", help="The column that holds the label.")]
File = Annotated[str | None, Option(metavar="COL", help="The column of paths, if not 'file'.")]
Speaker = Annotated[
    str | None,
    Option(
        metavar="COL",
        help="The column of speakers, if not 'speaker'; 'none' if every file is another person.",
    ),
]
Partition = Annotated[
    str | None, Option(metavar="COL", help="The column of train/devel/test, if not 'partition'.")
]
Pattern = Annotated[
    str | None, Option(help="Read a folder's file names, such as '{speaker}_{label}_{}.wav'.")
]
Encoding = Annotated[str, Option(help="The text encoding of tables.")]

# Windows along a recording.
Window = Annotated[float | None, Option(metavar="S", help="Give a row per window of S seconds.")]
Hop = Annotated[
    float | None, Option(metavar="S", help="Seconds from window to window. Default: the window.")
]

# What to learn, and how to score it.
Systems = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Systems and presets (see 'paravox systems'). Default: standard."),
]
Task = Annotated[
    str | None, Option(metavar="classification|regression", help="Classes, or ratings.")
]
Unit = Annotated[
    str | None,
    Option(
        metavar="clip|speaker",
        help="What is scored. Default: speakers if each has one label, else clips.",
    ),
]
Positive = Annotated[
    str | None, Option(metavar="CLASS", help="Add this class's sensitivity, specificity and AUC.")
]
By = Annotated[str | None, Option(metavar="COL", help="Add scores for each value of a column.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
Epochs = Annotated[int | None, Option(metavar="N", help="The most epochs for every network.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="SYSTEM.SETTING=VALUE", help="Change a setting. May be repeated."),
]
Unlabelled = Annotated[
    list[str] | None, Option(metavar="INPUT", help="More audio, for systems that pre-train.")
]
SkipUnreadable = Annotated[
    bool, Option("--skip-unreadable", help="Go on without clips that cannot be analysed.")
]

# How work runs.
Jobs = Annotated[int | None, Option(metavar="N", help="Threads in all. Default: every core.")]
CacheDir = Annotated[
    Path | None, Option("--cache", metavar="DIR", help="Where to keep finished work.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor keep finished work.")]
Device = Annotated[str, Option(help="cpu or cuda, for networks and encoders.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress and no notes.")]


def run_options(
    jobs: int | None,
    cache: Path | None,
    no_cache: bool,
    quiet: bool,
    device: str = "cpu",
    scheduler: str | None = None,
) -> "RunOptions":
    """Turn the options of how work runs into the Python API's keywords."""
    show_messages(quiet=quiet)
    return {
        "jobs": jobs,
        "cache": False if no_cache else cache or True,
        "device": device,
        "scheduler": scheduler,
        "quiet": quiet,
    }


def load(
    source: str,
    label: str | None,
    file: str | None,
    speaker: str | None,
    partition: str | None,
    pattern: str | None,
    encoding: str,
    *,
    without_audio: bool = False,
    require_label: bool = True,
) -> "paravox.Corpus":
    """Read a corpus. Missing files stay in, to be listed with the other unreadable ones."""
    return paravox.load_corpus(
        source,
        label,
        file=file,
        speaker=speaker,
        partition=partition,
        pattern=pattern,
        encoding=encoding,
        keep_missing=without_audio or "some",
        require_label=require_label,
    )


def load_test(
    source: str,
    label: str | None,
    file: str | None,
    speaker: str | None,
    pattern: str | None,
    encoding: str,
) -> "paravox.Corpus":
    """Read a second corpus like the first. Without the label's column, it is only predicted."""
    return load(source, label, file, speaker, None, pattern, encoding, require_label=False)


def parse_settings(settings: list[str] | None) -> dict[str, str]:
    if bare := [setting for setting in settings or () if "=" not in setting]:
        raise InputError(f"--set {bare[0]} gives no value. Write SYSTEM.SETTING=VALUE.")
    return dict(setting.split("=", 1) for setting in settings or ())
