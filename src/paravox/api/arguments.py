"""What several public functions do with their arguments."""

from os import PathLike, fspath

from paravox.corpus import Corpus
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
