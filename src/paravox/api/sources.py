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
from paravox.corpus.channels import channels_of
from paravox.corpus.paths import spelled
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
        if is_path(source) or hasattr(source, "columns"):
            corpus = read_inputs([source], **options)
            lone = is_path(source) and [spelled(os.fspath(source))] == [
                c.file for c in corpus.clips
            ]
            return cls([*map(Recording.of, corpus.clips)], corpus, lone)
        if isinstance(source, Corpus):
            found = cls([*map(Recording.of, source.clips)], source)
        elif is_signal(source):
            found = cls([_signal(source, sampling_rate, "signal")], lone=True)
        else:
            items = list(source) if isinstance(source, Iterable) else [source]
            if items and all(map(is_path, items)):
                return cls.of(read_inputs(items, **options))
            found = cls([recording(item, place, sampling_rate) for place, item in enumerate(items)])
        return found._on_channel(options.get("channel"))

    def _on_channel(self, asked: int | str | None) -> "Sources":
        """Choose the channel of what was not read from a table or a path here."""
        if asked is None:
            return self
        pairs = [(n, c) for n, one in enumerate(self.recordings) for c in channels_of(one, asked)]
        taken, channels = self.take([n for n, _ in pairs]), [channel for _, channel in pairs]
        if not taken.corpus:
            moved = zip(taken.recordings, channels, strict=True)
            return replace(taken, recordings=[replace(one, channel=own) for one, own in moved])
        clips = zip(taken.corpus.clips, channels, strict=True)
        return Sources.of(taken.corpus.with_clips(replace(c, channel=own) for c, own in clips))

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
        return Recording(Path(item), spelled(os.fspath(item)))
    if is_signal(item):
        return _signal(item, sampling_rate, f"signal {place}")
    raise InputError(f"Input {place} is {reprlib.repr(item)}. Give a path or an array of samples.")
