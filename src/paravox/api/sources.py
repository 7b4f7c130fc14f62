"""Whatever a Python user passes as audio, as clips and signals."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any

from paravox.audio.samples import checked_rate
from paravox.corpus import Clip, Corpus, read_inputs
from paravox.errors import InputError
from paravox.features.recordings import Signal


@dataclass(frozen=True)
class Sources:
    items: Sequence[Clip | Signal]
    corpus: Corpus | None = None  # None if there are signals among the items.
    lone: bool = False  # One file or signal, not in a list: a fault in it is an error, not a row.

    @classmethod
    def of(cls, source: Any, sampling_rate: int | None = None) -> "Sources":
        """Take a signal, a path (of audio, a folder or a table), a list of either, or a corpus."""
        if isinstance(source, Corpus):
            return cls(source.clips, source)
        if is_signal(source):
            return cls([signal(source, sampling_rate)], lone=True)
        if is_path(source) or hasattr(source, "columns"):
            corpus = read_inputs([source])
            lone = is_path(source) and [os.fspath(source)] == [clip.name for clip in corpus.clips]
            return cls(corpus.clips, corpus, lone)
        items = list(source) if isinstance(source, Iterable) else [source]
        if items and all(map(is_path, items)):
            return cls.of(read_inputs(items))
        return cls([clip_or_signal(item, place, sampling_rate) for place, item in enumerate(items)])

    def files(self) -> list[Path]:
        """Return the recordings and the tables that name them, which no output may replace."""
        tables = self.corpus.tables if self.corpus else ()
        return [*tables, *(item.path for item in self.items if isinstance(item, Clip))]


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


def clip_or_signal(item: Any, place: int, sampling_rate: int | None) -> Clip | Signal:
    """Take one item of a list as one recording."""
    if isinstance(item, Clip):
        return item
    if is_path(item):
        return Clip(os.fspath(item), Path(item))
    if is_signal(item):
        return signal(item, sampling_rate, f"signal {place}")
    raise InputError(f"Input {place} is {reprlib.repr(item)}. Give a path or an array of samples.")
