"""`paravox segment`"""

from pathlib import Path
from typing import Annotated

from typer import Exit

import paravox
from paravox.cli.console import say
from paravox.cli.parameters import InputPaths, output_option
from paravox.options import OutputOptions, ReadOptions, RunOptions


def segment(
    inputs: InputPaths,
    read: ReadOptions,
    write: OutputOptions,
    run: RunOptions,
    output: Annotated[
        Path | None,
        output_option(
            "FILE",
            "A table or a timeline, as for 'paravox predict'. Default: CSV on standard output.",
        ),
    ] = None,
) -> None:
    """Find where there is speech: file, start and end."""
    corpus = paravox.read_inputs(inputs, **read)
    if problems := paravox.segment_to(output, corpus, **write, **run):
        say(f"Error: {len(problems):,} of {len(corpus):,} inputs could not be read.")
        raise Exit(2)
