"""Whatever a Python user passes as audio, as recordings."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from pathlib import Path
from typing import Any, Unpack

from paravox.audio import Recording, Signal
from paravox.audio.samples import checked_rate
from paravox.corpus import Clip, Corpus, read_inputs
from paravox.errors import InputError
from paravox.options import CorpusOptions


@dataclass(frozen=True)
class Sources:
    recordings: Sequence[Recording]
    corpus: Corpus | None = None  # None if there are signals among them.
    lone: bool = False  # One file or signal, not in a list: a fault in it is an error, not a row.

    @classmethod
    def of(
        cls, source: Any, sampling_rate: int | None = None, **options: Unpack[CorpusOptions]
    ) -> "Sources":
        """Take a signal, a path (of audio, a folder or a table), a list of either, or a corpus."""
        if isinstance(source, Corpus):
            return cls([*map(Recording.of, source.clips)], source)
        if is_signal(source):
            return cls([_signal(source, sampling_rate, "signal")], lone=True)
        if is_path(source) or hasattr(source, "columns"):
            found = cls.of(read_inputs([source], **options))
            lone = is_path(source) and [os.fspath(source)] == [one.name for one in found.recordings]
            return replace(found, lone=lone)
        items = list(source) if isinstance(source, Iterable) else [source]
        if items and all(map(is_path, items)):
            return cls.of(read_inputs(items, **options))
        return cls([recording(item, place, sampling_rate) for place, item in enumerate(items)])

    def take(self, places: Sequence[int]) -> "Sources":
        recordings = [self.recordings[place] for place in places]
        return Sources(recordings, self.corpus and self.corpus.take(places), self.lone)

    def files(self) -> list[Path]:
        """Return the recordings and the tables that name them, which no output may replace."""
        tables = self.corpus.tables if self.corpus else ()
        return [*tables, *(one.path for one in self.recordings if one.path)]


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_signal(source: Any) -> bool:
    """Tell one signal from a list of signals or of paths."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Number)
    # Arrays of text and of objects hold paths or signals. A tensor's type has no `kind`.
    return hasattr(source, "dtype") and getattr(source.dtype, "kind", "f") not in "OSTU"


def _signal(array: Any, sampling_rate: int | None, name: str) -> Recording:
    if sampling_rate is None:
        raise InputError(
            "An array does not say how fast it was sampled. Give sampling_rate= in Hz."
        )
    return Recording(Signal(array, checked_rate(sampling_rate)), name)


def recording(item: Any, place: int, sampling_rate: int | None) -> Recording:
    """Take one item of a list as one recording."""
    if isinstance(item, Clip):
        return Recording.of(item)
    if is_path(item):
        return Recording(Path(item), os.fspath(item))
    if is_signal(item):
        return _signal(item, sampling_rate, f"signal {place}")
    raise InputError(f"Input {place} is {reprlib.repr(item)}. Give a path or an array of samples.")
