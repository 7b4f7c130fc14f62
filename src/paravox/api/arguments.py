"""What several public functions do with their arguments."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from numbers import Integral
from os import PathLike, fspath
from typing import Any

from paravox.corpus import Clip, Corpus, read_inputs
from paravox.errors import InputError

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

# The command line sets this, so that a report names the command rather than the call behind it.
typed_command: ContextVar[str | None] = ContextVar("typed_command", default=None)


def as_list(paths: Paths) -> list[str | PathLike[str]]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def checked_corpus(corpus: Corpus) -> Corpus:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Expected a corpus, but got a {type(corpus).__name__}. "
            "Read it first, with paravox.load_corpus(..., label=...)."
        )
    return corpus


def checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"--seed is {seed!r}. Give a whole number of 0 or more.")
    return int(seed)


def unlabelled_clips(unlabelled: Paths | None) -> Sequence[Clip]:
    return read_inputs(as_list(unlabelled)).clips if unlabelled else ()


def call_text(function: Callable[..., object], arguments: Mapping[str, Any]) -> str:
    """Return the command or the Python call that repeats a run."""
    given = (
        f"{name}={_spelled(arguments[name])}"
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD and arguments[name] is not parameter.default
    )
    return typed_command.get() or f"paravox.{function.__name__}({', '.join(given)})"


def _spelled(value: object) -> str:
    if isinstance(value, Corpus):
        return value.loaded_by
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return repr(fspath(value) if isinstance(value, PathLike) else value)
