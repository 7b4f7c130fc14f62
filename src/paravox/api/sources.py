"""Whatever a Python user passes as audio, as recordings."""

import io
import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Number
from pathlib import Path
from typing import Any, TypeGuard

from paravox.api.arguments import is_frame
from paravox.audio import Recording, Signal
from paravox.audio.samples import checked_rate
from paravox.corpus import Clip, Corpus, read_inputs
from paravox.corpus.channels import channels_of
from paravox.corpus.paths import spelled
from paravox.errors import InputError
from paravox.options import CorpusOptions, ReadOptions, defaults, pick
from paravox.runtime import Runtime


@dataclass(frozen=True)
class Sources:
    recordings: Sequence[Recording]
    corpus: Corpus | None = None  # None if there are signals among them.
    lone: bool = False  # One file or signal, not in a list: a fault in it is an error, not a row.
    events: Corpus | None = None  # The true events in the recordings, if a table lists them.

    @classmethod
    def of(cls, source: Any, sampling_rate: int | None, options: CorpusOptions) -> "Sources":
        """Take a recording (see `recording`), a folder or a table, a list of them, or a corpus."""
        if is_path(source) or is_frame(source):
            corpus = read_inputs([source], **pick(CorpusOptions, options))
            files = [clip.file for clip in corpus.clips]
            return cls._listed(corpus, is_path(source) and files == [spelled(os.fspath(source))])
        if isinstance(source, Corpus):
            found = cls._listed(source)
        elif is_signal(source) or isinstance(source, Mapping) or _is_encoded(source):
            found = cls([recording(source, None, sampling_rate)], lone=True)
        else:
            items = list(source) if isinstance(source, Iterable) else [source]
            if items and all(map(is_path, items)):
                return cls._listed(read_inputs(items, **pick(CorpusOptions, options)))
            found = cls([recording(item, place, sampling_rate) for place, item in enumerate(items)])
        _refuse_unused(options)
        return found._on_channel(options.get("channel"))

    @classmethod
    def _listed(cls, corpus: Corpus, lone: bool = False) -> "Sources":
        return cls([*map(Recording.of, corpus.clips)], corpus, lone)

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
        return self._listed(taken.corpus.with_clips(replace(c, channel=own) for c, own in clips))

    @property
    def by_channel(self) -> bool:
        """Whether rows differ in their channel, so that tables need a column for it."""
        return len({recording.channel for recording in self.recordings}) > 1

    def take(self, places: Sequence[int]) -> "Sources":
        recordings = [self.recordings[place] for place in places]
        return replace(self, recordings=recordings, corpus=self.corpus and self.corpus.take(places))

    def runtime(self, options: Mapping[str, object]) -> Runtime:
        # Only files are cached, and finding the cache would add to the time of one signal.
        files = any(one.path for one in self.recordings)
        return Runtime.of(options if files else {**options, "cache": False})

    def files(self) -> list[Path]:
        """Return the recordings and the tables that name them, which no output may replace."""
        tables = self.corpus.tables if self.corpus else ()
        return [*tables, *(one.path or Path(one.file) for one in self.recordings)]


def _refuse_unused(options: Mapping[str, object]) -> None:
    usual = defaults(ReadOptions)
    for name, value in options.items():
        if name != "channel" and value != usual.get(name, value):
            raise InputError(
                f"{name}= says how to read a table or a folder, but the input is neither. "
                "Leave it out, or give it to load_corpus."
            )


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def is_signal(source: Any) -> bool:
    """Tell one signal from a list of signals or of paths."""
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], Number)
    # Arrays of text and of objects hold paths or signals. A tensor's type has no `kind`.
    return hasattr(source, "dtype") and getattr(source.dtype, "kind", "f") not in "OSTU"


def recording(item: Any, place: int | None, sampling_rate: int | None) -> Recording:
    """Take one recording: a path, an array, a file's bytes, an open file, or a dict of audio.

    The dict is Hugging Face's, with "array" and "sampling_rate", or else "bytes" or "path".
    `place` is the item's in a list.
    """
    name = None
    if isinstance(item, Mapping):
        name = item.get("path")
        if "array" in item:
            item, sampling_rate = item["array"], item.get("sampling_rate", sampling_rate)
        else:
            item = item.get("bytes") or name or item
    elif hasattr(item, "read"):
        name = getattr(item, "name", None)
    unnamed = "signal" if place is None else f"signal {place}"
    name = spelled(os.fspath(name)) if is_path(name) else unnamed

    if isinstance(item, Clip):
        return Recording.of(item)
    if is_path(item):
        return Recording(Path(item), spelled(os.fspath(item)))
    if _is_encoded(item):
        return Recording(_content(item, name), name)
    if not is_signal(item):
        raise InputError(
            f"{'The input' if place is None else f'Input {place}'} is {reprlib.repr(item)}. "
            "Give a path, an array of samples, an audio file (open, or its bytes), or a dict "
            "with 'array' and 'sampling_rate'."
        )
    if sampling_rate is None:
        raise InputError(
            "An array does not say how fast it was sampled. Give sampling_rate= in Hz."
        )
    return Recording(Signal(item, checked_rate(sampling_rate)), name)


def _is_encoded(source: object) -> bool:
    return isinstance(source, bytes | bytearray | memoryview) or hasattr(source, "read")


def _content(file: Any, name: str) -> bytes:
    if not hasattr(file, "read"):
        return bytes(file)
    if isinstance(file, io.TextIOBase) or getattr(file, "closed", False):
        raise InputError(f"{name} is closed, or open as text. Open it with the mode 'rb'.")
    with suppress(AttributeError, OSError):  # A pipe or a download can only be read on.
        file.seek(0)  # A buffer that has just been written stands at its end.
    if not isinstance(content := file.read(), bytes):
        raise InputError(f"Reading {name} gives no bytes. Give its path, or its samples.")
    return content
