"""Whatever a Python user passes as audio, as clips and signals."""

import os
import reprlib
from collections.abc import Collection, Iterator
from numbers import Number
from pathlib import Path
from typing import Any

from paravox.audio.samples import checked_rate
from paravox.corpus import Clip, Corpus, read_inputs
from paravox.errors import InputError
from paravox.features.recordings import Signal


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_signal(source: Any) -> bool:
    """Tell one signal from a list of signals or of paths."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Number)
    # Arrays of text and of objects hold paths or signals. A tensor's type has no `kind`.
    return hasattr(source, "dtype") and getattr(source.dtype, "kind", "f") not in "OSTU"


def signal(array: Any, sampling_rate: int | None, name: str = "signal") -> Signal:
    if sampling_rate is None:
        raise InputError(
            "An array does not say how fast it was sampled. Give sampling_rate= in Hz."
        )
    return Signal(name, array, checked_rate(sampling_rate))


def as_corpus(source: Any) -> Corpus | None:
    """Return the corpus that a DataFrame, a path or a list of paths stands for."""
    if isinstance(source, Corpus):
        return source
    if is_path(source) or hasattr(source, "columns"):
        return read_inputs([source])
    if isinstance(source, Collection) and not is_signal(source) and len(source):
        return read_inputs(list(source)) if all(map(is_path, source)) else None
    return None


def recordings(source: Any, sampling_rate: int | None = None) -> list[Clip | Signal]:
    """Take a signal, a path (of audio, a folder or a table), a list of either, or a corpus."""
    if isinstance(source, Iterator):  # Such as what `Path.glob` gives.
        source = list(source)
    if (corpus := as_corpus(source)) is not None:
        return list(corpus.clips)
    if is_signal(source):
        return [signal(source, sampling_rate)]
    items = source if isinstance(source, Collection) else [source]
    return [clip_or_signal(item, place, sampling_rate) for place, item in enumerate(items)]


def clip_or_signal(item: Any, place: int, sampling_rate: int | None) -> Clip | Signal:
    """Take one item of a list as one recording."""
    if isinstance(item, Clip):
        return item
    if is_path(item):
        return Clip(os.fspath(item), Path(item))
    if is_signal(item):
        return signal(item, sampling_rate, f"signal {place}")
    raise InputError(f"Input {place} is {reprlib.repr(item)}. Give a path or an array of samples.")
