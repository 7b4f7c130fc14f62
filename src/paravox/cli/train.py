"""The commands `train` and `systems`."""

import sys
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Option

import paravox
from paravox.cli import options
from paravox.cli.console import print_csv, say
from paravox.errors import EXTRAS


def train(
    corpus: options.CorpusPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    label: options.Label = None,
    systems: options.Systems = None,
    task: options.Task = None,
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
    """Train a model on the whole corpus, less any test partition, and save it."""
    from paravox.runtime import require_writable
    from paravox.runtime.outputs import refuse_overwriting

    how = options.run_options(jobs, cache, no_cache, quiet, device, scheduler)
    clips = options.load(corpus, label, file, speaker, partition, pattern, encoding)
    refuse_overwriting(output, [*clips.tables, *(clip.path for clip in clips.clips)])
    require_writable(output)
    model = paravox.train(
        clips,
        systems,
        task=task,
        seed=seed,
        epochs=epochs,
        settings=options.parse_settings(settings),
        unlabelled=unlabelled,
        skip_unreadable=skip_unreadable,
        **how,
    )
    model.save(output)
    if not quiet:
        say(f"Model: {output}")


def systems() -> None:
    """List every system and preset, with its source, its settings and what it needs."""
    from paravox.systems.catalog import PRESETS, SYSTEMS
    from paravox.systems.settings import settings_of
    from paravox.systems.system import System

    def needs(*members: System) -> str:
        extras = sorted({EXTRAS[module] for system in members for module in system.needs})
        return " ".join(f"paravox[{extra}]" for extra in extras)

    def settings(system: System) -> str:
        return " ".join(
            f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in settings_of(system.learner).items()
        )

    header = "name", "kind", "description", "source", "needs", "settings"
    rows = [
        (
            name,
            "preset",
            f"{preset.description}: {', '.join(s.name for s in members)}",
            preset.source,
            needs(*members),
            "",
        )
        for name, preset in PRESETS.items()
        if (members := preset.recipe.systems)
    ] + [
        (s.name, "system", s.description, s.source, needs(s), settings(s)) for s in SYSTEMS.values()
    ]
    if not sys.stdout.isatty():
        print_csv(header, rows)
        return
    for name, kind, *details in rows:
        print(f"{name} ({kind})")
        for title, text in zip(("", "Source: ", "Needs: ", "Settings: "), details, strict=True):
            if text:
                print(fill(title + text, 100, initial_indent="    ", subsequent_indent="    "))
