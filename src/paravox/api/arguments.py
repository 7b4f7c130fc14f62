"""The arguments of a run: checking them, finding the files that they name, and writing them out."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from paravox.corpus import Corpus, read_inputs
from paravox.errors import InputError
from paravox.options import Paths, TrainOptions, declared, path_list

Corpora = Corpus | Sequence[Corpus]


def is_frame(source: object) -> bool:
    """Tell a DataFrame without importing pandas."""
    return hasattr(source, "columns")


def corpus_list(given: Corpora) -> list[Corpus]:
    if isinstance(given, list | tuple) and given:
        return [checked_corpus(corpus) for corpus in given]
    return [checked_corpus(given)]


def checked_corpus(corpus: object) -> Corpus:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Expected a corpus, but got a {type(corpus).__name__}. "
            "Read it first, with paravox.load_corpus(..., label=...)."
        )
    return corpus


def files_read(corpora: Sequence[Corpus], options: Mapping[str, Any]) -> list[Path]:
    """Return the corpora's tables and recordings, and those of each option that names audio."""
    more = [
        read_inputs(path_list(options[name]))
        for name, (hint, _) in declared(TrainOptions).items()
        if hint == Paths | None and options.get(name)
    ]
    return [
        path.absolute()
        for corpus in (*corpora, *more)
        for path in (*corpus.tables, *(clip.path for clip in corpus.clips))
    ]


def call_text(function: str, **arguments: object) -> str:
    """Return the Python call that repeats a run."""
    given = (
        f"{name}={argument_text(value)}" for name, value in arguments.items() if value is not None
    )
    return f"paravox.{function}({', '.join(given)})"


def argument_text(value: object) -> str:
    if isinstance(value, Corpus):
        return value.loaded_by
    if is_frame(value):
        return "<DataFrame>"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(argument_text, value))}]"
    if callable(value):
        return getattr(value, "__name__", f"<{type(value).__name__}>")
    return repr(fspath(value) if isinstance(value, PathLike) else value)
