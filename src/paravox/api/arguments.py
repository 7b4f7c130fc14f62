"""What several public functions do with their arguments."""

from collections.abc import Sequence
from numbers import Integral
from os import PathLike, fspath

from paravox.corpus import Clip, Corpus, read_inputs
from paravox.errors import InputError
from paravox.options import Paths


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


def call_text(function: str, **arguments: object) -> str:
    """Return the Python call that repeats a run."""
    given = (f"{name}={_spelled(value)}" for name, value in arguments.items() if value is not None)
    return f"paravox.{function}({', '.join(given)})"


def _spelled(value: object) -> str:
    if isinstance(value, Corpus):
        return value.loaded_by
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return repr(fspath(value) if isinstance(value, PathLike) else value)
