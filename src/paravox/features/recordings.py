"""One interface to files and arrays, so that the same samples give the same values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paravox import audio
from paravox.corpus import Clip
from paravox.features.analysis import Analysis, analyse
from paravox.features.base import Feature
from paravox.features.cache import FeatureCache

_NOWHERE = Path()
_UNCACHED = FeatureCache(None)


@dataclass(frozen=True, eq=False)
class Signal:
    """An array as a user gave it."""

    name: str
    array: Any
    sampling_rate: int


@dataclass(frozen=True)
class Recording:
    """A clip or a signal, at the rate and from the channel that `store` says."""

    source: Clip | Signal
    store: FeatureCache = _UNCACHED

    @property
    def clip(self) -> Clip:
        """The clip, or for a signal a stand-in that gives its rows a name."""
        return self.source if isinstance(self.source, Clip) else Clip(self.source.name, _NOWHERE)

    def measure(self) -> tuple[float, int]:
        """Return the length in seconds and the rate of the samples, without decoding them."""
        if isinstance(self.source, Clip):
            header = audio.probe(self.source)
            return header.seconds, self.store.rate or header.rate
        own_rate = self.source.sampling_rate
        return max(np.shape(self.source.array), default=0) / own_rate, self.store.rate or own_rate

    def read(self) -> audio.Audio:
        source, rate, channel = self.source, self.store.rate, self.store.channel
        if isinstance(source, Clip):
            return audio.read(source, rate=rate, channel=channel)
        return audio.from_array(
            source.array, source.sampling_rate, rate=rate, channel=channel, name=source.name
        )

    def analyse(self, features: Sequence[Feature]) -> Analysis:
        if isinstance(self.source, Clip):
            return self.store.features(self.source, features)
        sound = self.read()
        arrays = analyse(sound, features, self.source.name, self.store.device)
        return Analysis(arrays, len(sound.samples), sound.rate)

    def __iter__(self) -> Iterator[np.ndarray]:
        """Yield the samples in blocks, afresh each time."""
        if isinstance(self.source, Clip):
            yield from audio.stream(self.source, rate=self.store.rate, channel=self.store.channel)
        else:
            yield self.read().samples
