"""The options that follow one corpus's path, where several corpora differ."""

import os
import shlex
from argparse import SUPPRESS, ArgumentError, ArgumentParser
from collections.abc import Mapping
from typing import Any, TypeVar

from paravox.errors import InputError
from paravox.options import CorpusOptions, Values, declared, require_once

T = TypeVar("T")

_CURATING = ("only", "drop", "map")


def split_options(source: T) -> tuple[T | str, dict[str, Any]]:
    """Return the path and the options of "labels.csv --label mood"."""
    if not isinstance(source, str) or " --" not in source or os.path.exists(source):  # noqa: PTH110
        return source, {}
    path, _, rest = source.partition(" --")
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in declared(CorpusOptions):
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            action="append",
            type=int if name == "first_channel" else str,
            default=SUPPRESS,
        )
    words = shlex.shlex(f"--{rest}", posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # Keeps Windows paths.
    try:
        own, strange = parser.parse_known_args(list(words))
    except (ArgumentError, ValueError) as error:
        raise InputError(f"In the options of {path}: {error}.") from None
    if strange and os.path.exists(path.strip()):  # noqa: PTH110
        raise InputError(
            f"In the options of {path}: {strange[0]} is no option for reading a corpus."
        )
    if strange:
        return source, {}
    single = {name: values for name, values in vars(own).items() if name not in _CURATING}
    for name, values in single.items():
        require_once(f"In the options of {path}: --{name.replace('_', '-')}", len(values))
    return path.strip(), vars(own) | {name: value for name, (value,) in single.items()}


def merged_options(shared: Mapping[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A corpus's own options replace the shared ones, but its selections add to them."""
    both = {name: as_list(shared.get(name)) + own[name] for name in _CURATING if name in own}
    return {**shared, **own, **both}


def as_list(given: Values | None) -> list[str | Mapping[Any, Any]]:
    """Return a selection or a renaming as a list of texts and dicts."""
    if not given:
        return []
    return [given] if isinstance(given, str | Mapping) else list(given)
