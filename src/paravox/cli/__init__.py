"""The command line: arguments and messages around the Python API."""

import io
import os
import signal
import sys
from collections.abc import Callable, Collection

import typer

import paravox
from paravox.cli import evaluate, extract, predict, statistics
from paravox.cli.console import say
from paravox.cli.parameters import StrictCommand, with_groups

COMMANDS: tuple[Callable[..., None], ...] = (
    evaluate.demo,
    evaluate.check,
    evaluate.evaluate,
    evaluate.train,
    predict.adapt,
    predict.predict,
    predict.serve,
    predict.export,
    extract.extract,
    extract.segment,
    evaluate.fuse,
    statistics.compare,
    statistics.describe,
    evaluate.systems,
    predict.info,
)


def make_app(arguments: Collection[str]) -> typer.Typer:
    """Give options only to a command among `arguments`, since Typer takes its time over each."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    for command in COMMANDS:
        text = command.__doc__ or ""
        summary = text.partition("\n")[0]  # Left to itself, Typer cuts it off.
        register = app.command(command.__name__, cls=StrictCommand, help=text, short_help=summary)
        register(with_groups(command) if command.__name__ in arguments else lambda: None)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(paravox.__version__)
        raise typer.Exit


def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Features, trained systems and a speaker-independent score from labelled recordings."""


def main() -> None:
    # Each job takes one thread, so the libraries need not start pools of their own.
    for variable in (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ):
        os.environ[variable] = "1"
    # A batch system's request to stop cleans up like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Windows gives a redirected stream its code page, which cannot hold every label.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    try:
        make_app(sys.argv[1:])()
    except paravox.InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
