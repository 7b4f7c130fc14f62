"""The arguments that commands share, and the way from a group of options to Typer's."""

import inspect
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast, is_typeddict

import typer
from typer.core import TyperCommand

from paravox.cli.console import show_messages
from paravox.options import Option, ReadOptions, RunOptions, declared, require_once


def output_option(metavar: str, help: str) -> Any:
    return typer.Option("--output", "-o", metavar=metavar, help=help)


CorpusPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...",
        help="Tables of recordings, or folders in a known layout. "
        "One may have options of its own, in quotes: 'b.csv --label mood'.",
    ),
]
InputPaths = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Audio files, folders or a corpus.")
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model that 'paravox train' saved.")
]
Folder = Annotated[Path, output_option("DIR", "Where the report and the tables go.")]


class StrictCommand(TyperCommand):
    """Refuses a second value for an option that takes one, where Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if not (option.multiple or getattr(option, "is_flag", False)):
                require_once(option.opts[0], times)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Show the arguments as we name them. Typer would add braces and a second ellipsis."""
        arguments = (one for one in self.params if one.param_type_name == "argument")
        return ["[OPTIONS]", *(str(one.metavar) for one in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Put what is the command's own first, and what all share under headings."""
        shared = {"Reading a corpus": ReadOptions, "How it runs": RunOptions}
        titles = {name: title for title, group in shared.items() for name in declared(group)}
        sections: dict[str, list[Any]] = {title: [] for title in ("Arguments", "Options", *shared)}
        for one in self.get_params(ctx):
            record: Any = one.get_help_record(ctx)
            if one.param_type_name == "argument":  # Typer would add its Python type.
                sections["Arguments"].append((one.metavar, record[1]))
            else:
                sections[titles.get(str(one.name).removeprefix("no_"), "Options")].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def typed_command() -> str:
    return shlex.join(["paravox", *sys.argv[1:]])


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give Typer an option for each key of the groups among `command`'s parameters.

    Each such parameter then receives its options as keywords for the Python function.
    """
    given = inspect.signature(command).parameters.values()
    groups = {one.name: declared(one.annotation) for one in given if is_typeddict(one.annotation)}
    own = {one.name: one.replace(kind=one.KEYWORD_ONLY) for one in given if one.name not in groups}
    parameters = own | {
        one.name: one
        for group in groups.values()
        for name, (hint, option) in group.items()
        for one in _parameters(name, hint, option)
    }

    @wraps(command)
    def run(**typed: Any) -> None:
        show_messages(quiet=typed.get("quiet", False))
        grouped = {name: dict(_keywords(group, typed)) for name, group in groups.items()}
        command(**{name: typed[name] for name in own}, **grouped)

    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    cast(Any, run).__signature__ = inspect.Signature(list(parameters.values()))
    return run


def _parameters(name: str, hint: Any, option: Option) -> Iterator[inspect.Parameter]:
    def parameter(name: str, hint: Any, default: object, info: object) -> inspect.Parameter:
        kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[hint, info]
        return inspect.Parameter(name, kind, default=default, annotation=annotation)

    dashed = name.replace("_", "-")
    info = typer.Option(
        option.flag or f"--{dashed}", metavar=option.metavar, help=option.help, min=option.least
    )
    yield parameter(name, option.typed or hint, None if option.off else option.default, info)
    if option.off:
        yield parameter(f"no_{name}", bool, False, typer.Option(f"--no-{dashed}", help=option.off))


def _keywords(
    group: dict[str, tuple[Any, Option]], typed: dict[str, Any]
) -> Iterator[tuple[str, object]]:
    for name, (_, option) in group.items():
        if option.off and typed[f"no_{name}"]:
            yield name, False
        elif typed[name] is not None:
            yield name, option.parse(typed[name]) if option.parse else typed[name]
