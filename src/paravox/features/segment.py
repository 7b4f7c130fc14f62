"""The audio behind one result, and what can be computed of it."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np

from paravox.audio import RATE, Audio, Recording
from paravox.features import registry
from paravox.features.base import Feature, FeatureSpec
from paravox.features.cache import Entries, FeatureCache
from paravox.features.fingerprint import LANDMARK, fingerprint
from paravox.features.high_pitch import pitch_is_above
from paravox.features.stats import AudioStats, measure, require_length, speech_share

# A longer recording is streamed through sets that can, to save the memory of its samples.
HELD_S = 120.0


@dataclass(eq=False)
class Segment:
    """A whole recording or one cut of it, as recorded or `changed`.

    It is decoded only if need be, and then once for each sample rate that its features read.
    """

    recording: Recording
    rate: int | None = RATE  # None: the recording's own, until that is known.
    cache: FeatureCache | None = None
    device: str = "cpu"
    window_span: tuple[float, float] | None = None  # In seconds of the file.
    samples: int | None = None  # How many it has, once that is known.
    clipped: bool = False  # Whether samples beyond full scale have been met.
    _audio: Audio | None = None
    _entries: Entries | None = None
    _make: Callable[[], Audio] | None = None  # In place of decoding, for changed samples.
    _cut: Audio | None = None  # A window as it was cut, at the recording's own rate.

    @classmethod
    def window(
        cls, recording: Recording, first: int, audio: Audio, rate: int, device: str
    ) -> "Segment":
        """Take a window at the recording's own rate, and resample it alone, as a segment is."""
        start, end = (
            recording.file_time(n / audio.rate) for n in (first, first + len(audio.samples))
        )
        own = audio.at(rate)
        return cls(
            recording,
            rate,
            device=device,
            window_span=(start, end),
            samples=len(own.samples),
            clipped=own.clipped,
            _audio=own,
            _cut=audio,
        )

    @property
    def audio(self) -> Audio:
        if self._audio is None:
            self._audio = self._make() if self._make else self.recording.read(self.rate)
            self.samples, self.rate = len(self._audio.samples), self._audio.rate
            self.clipped = self._audio.clipped
        return self._audio

    def blocks(self, rate: int | None) -> Iterator[np.ndarray]:
        """Yield the whole recording's samples without holding them."""
        return self.recording.blocks(rate, partial(setattr, self, "clipped", True))

    @property
    def span(self) -> tuple[float, float]:
        """Its start and end in seconds of the file. The end is NaN while nothing tells it."""
        if self.window_span:
            return self.window_span
        recording = self.recording
        # A listed segment keeps its own end, so that tables can be joined.
        if recording.end or self.samples is None or self.rate is None:
            return recording.start, recording.end or math.nan
        return recording.start, recording.file_time(self.samples / self.rate)

    def stats(self, *, with_fingerprint: bool = False, with_speech: bool = False) -> AudioStats:
        """Describe the audio. Raises an error if it is too short or digitally silent."""
        entries, key = self._cached(), ("stats", with_fingerprint, with_speech)
        if entries and (entry := entries.get(key)):
            landmarks = entry["fingerprint"].view(LANDMARK)
            return replace(AudioStats(*json.loads(entry["json"].tobytes())), fingerprint=landmarks)
        stats = measure(self.audio)
        if with_fingerprint:
            stats = replace(stats, fingerprint=fingerprint(self.audio))
        if with_speech:
            stats = replace(stats, speech_share=speech_share(self.audio))
        if entries:
            text = np.frombuffer(json.dumps(astuple(stats)[:-1]).encode(), np.uint8)
            entries.put(key, {"json": text, "fingerprint": stats.fingerprint.view(np.uint8)})
        return stats

    def features(self, features: Sequence[Feature]) -> dict[Feature, np.ndarray]:
        """Return each feature's (rows, columns) array, from the cache where it has them."""
        apart = [one for one in features if self.rate and registry.reads_original_rate(one)]
        arrays = self._features([one for one in features if one not in apart])
        if apart:
            arrays |= self._at_original_rate()._features(apart)
        return {feature: arrays[feature] for feature in features}

    def _at_original_rate(self) -> "Segment":
        """Return the segment again, sharing the cache and whatever samples it can."""

        def changed() -> Audio:
            """Changed samples exist at this rate alone, but keep the band that they had."""
            return self.audio.at(min(self.audio.rate, self.audio.original_rate))

        make = changed if self._make else None
        held = self._audio if self._audio and self._audio.original_rate == self.rate else self._cut
        rate, entries = held.rate if held else None, self._cached()
        return replace(self, rate=rate, _audio=held, _entries=entries, _make=make)

    def _features(self, features: Sequence[Feature]) -> dict[Feature, np.ndarray]:
        if not (self.cache or self._entries):  # One signal's time is too short to spend on keys.
            return dict(zip(features, self._compute(features), strict=True)) if features else {}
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
                self.samples, self.rate, self.clipped = entry["about"].tolist()
        if missing := [feature for feature in features if feature not in arrays]:
            for feature, values in zip(missing, self._compute(missing), strict=True):
                arrays[feature] = values
                if entries and feature in keys:
                    about = np.array([self.samples, self.rate, self.clipped])
                    entries.put(keys[feature], {"values": values, "about": about})
        return arrays

    def inputs(self, specs: Sequence[FeatureSpec]) -> dict[FeatureSpec, np.ndarray]:
        """Return what each of several systems reads."""
        arrays = self.features(registry.features_of(specs))
        return {spec: registry.side_by_side([arrays[one] for one in spec]) for spec in specs}

    def pitch_is_above(self, ceiling_hz: float) -> bool:
        entries, key = self._cached(), ("pitch above", ceiling_hz)
        if entries and (entry := entries.get(key)):
            return bool(entry["found"])
        blocks = [self._audio.samples] if self._audio else self.blocks(self.rate)
        found = pitch_is_above(ceiling_hz, blocks, self.rate or RATE)
        if entries:
            entries.put(key, {"found": np.array(found)})
        return found

    def changed(self, change: Callable[[np.ndarray], np.ndarray], key: object) -> "Segment":
        """Return the segment with its samples changed. `key` names the change to the cache."""

        def make() -> Audio:
            return replace(self.audio, samples=change(self.audio.samples))

        entries = (own := self._cached()) and own.of_changed(key)
        return Segment(self.recording, self.rate, device=self.device, _entries=entries, _make=make)

    def _cached(self) -> Entries | None:
        if self.cache:  # The file is hashed once.
            self._entries, self.cache = self.cache.entries(self.recording, self.rate), None
        return self._entries

    def _compute(self, features: Sequence[Feature]) -> list[np.ndarray]:
        recording = self.recording
        held = self._audio or self._make or recording.rough_seconds() <= HELD_S
        if held or not registry.can_stream(features):
            audio = self.audio
            require_length(audio, registry.shortest_s(features))
            return registry.compute(audio.samples, audio.rate, features, self.device)
        header = recording.probe()
        self.rate = rate = self.rate or header.rate
        registry.check(features, rate, round((header.seconds or 0) * rate))
        pieces, samples = zip(*registry.stream(self.blocks(rate), rate, features), strict=True)
        self.samples = samples[-1]
        return [np.concatenate(rows) for rows in zip(*pieces, strict=True)]
