"""The audio behind one result, and what can be computed of it."""

import json
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from paravox.audio import RATE, Audio, Recording
from paravox.features import registry
from paravox.features.base import Feature, FeatureSpec
from paravox.features.cache import Entries, FeatureCache
from paravox.features.fingerprint import LANDMARK, fingerprint
from paravox.features.stats import AudioStats, measure, require_length

# A longer recording is streamed through sets that can, to save the memory of its samples.
HELD_S = 120.0


@dataclass(eq=False)
class Segment:
    """A whole recording, or one window of it. It is decoded at most once, and only if need be."""

    recording: Recording
    rate: int | None = RATE  # None: the recording's own, until that is known.
    cache: FeatureCache | None = None
    device: str = "cpu"
    first: int | None = None  # A window's first sample.
    samples: int | None = None  # How many it has, once that is known.
    _audio: Audio | None = None
    _entries: Entries | None = None

    @classmethod
    def window(cls, recording: Recording, first: int, audio: Audio, device: str) -> "Segment":
        return cls(recording, audio.rate, None, device, first, len(audio.samples), audio)

    @property
    def audio(self) -> Audio:
        if self._audio is None:
            self._audio = self.recording.read(self.rate)
            self.samples, self.rate = len(self._audio.samples), self._audio.rate
        return self._audio

    @property
    def span(self) -> tuple[float, float]:
        """Its start and end in seconds of the file. The end is NaN while nothing tells it."""
        recording, first = self.recording, self.first
        if self.samples is None or self.rate is None:
            return recording.start, recording.end or math.nan
        end = recording.file_time(((first or 0) + self.samples) / self.rate)
        if first is None:  # A listed segment keeps its own end, so that tables can be joined.
            return recording.start, recording.end or end
        return recording.file_time(first / self.rate), end

    def stats(self, *, with_fingerprint: bool = False) -> AudioStats:
        """Describe the audio. Raises an error if it is too short or digitally silent."""
        entries, key = self._cached(), ("stats", with_fingerprint)
        if entries and (entry := entries.get(key)):
            landmarks = entry["fingerprint"].view(LANDMARK)
            return replace(AudioStats(*json.loads(entry["json"].tobytes())), fingerprint=landmarks)
        stats = measure(self.audio)
        if with_fingerprint:
            stats = replace(stats, fingerprint=fingerprint(self.audio))
        if entries:
            text = np.frombuffer(json.dumps(astuple(stats)[:-1]).encode(), np.uint8)
            entries.put(key, {"json": text, "fingerprint": stats.fingerprint.view(np.uint8)})
        return stats

    def features(self, features: Sequence[Feature]) -> dict[Feature, np.ndarray]:
        """Return each feature's (rows, columns) array, from the cache where it has them."""
        keys = {
            feature: (feature, own.cache_key(self.device))
            for feature, own in zip(features, registry.sets_of(features), strict=True)
            if own.cost != "negligible"
        }
        entries = self._cached() if keys else None
        arrays = {}
        for feature, key in keys.items():
            if entries and (entry := entries.get(key)):
                arrays[feature] = entry["values"]
                self.samples, self.rate = entry["size"].tolist()
        if missing := [feature for feature in features if feature not in arrays]:
            for feature, values in zip(missing, self._compute(missing), strict=True):
                arrays[feature] = values
                if entries and feature in keys:
                    size = np.array([self.samples, self.rate])
                    entries.put(keys[feature], {"values": values, "size": size})
        return {feature: arrays[feature] for feature in features}

    def inputs(self, specs: Sequence[FeatureSpec]) -> dict[FeatureSpec, np.ndarray]:
        """Return what each of several systems reads."""
        arrays = self.features(registry.features_of(specs))
        return {spec: registry.side_by_side([arrays[one] for one in spec]) for spec in specs}

    def _cached(self) -> Entries | None:
        if self.cache:  # The file is hashed once.
            self._entries, self.cache = self.cache.entries(self.recording, self.rate), None
        return self._entries

    def _compute(self, features: Sequence[Feature]) -> list[np.ndarray]:
        recording = self.recording
        if self._audio or recording.rough_seconds() <= HELD_S or not registry.can_stream(features):
            audio = self.audio
            require_length(audio, registry.shortest_s(features))
            return registry.compute(audio.samples, audio.rate, features, self.device)
        header = recording.probe()
        self.rate = rate = self.rate or header.rate
        registry.check(features, rate, round((header.seconds or 0) * rate))
        pieces, samples = zip(*registry.stream(recording.blocks(rate), rate, features), strict=True)
        self.samples = samples[-1]
        return [np.concatenate(rows) for rows in zip(*pieces, strict=True)]
