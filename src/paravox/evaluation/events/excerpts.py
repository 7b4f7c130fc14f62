"""What is learnt from long recordings: excerpts with events, background, and decoys.

Each fit draws its own, by ranks that come from the audio. So it learns the same whether it is a
fold or a saved model, and its time and memory have a bound.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from paravox.audio import RATE
from paravox.audio.augmentation import Copy, NoiseBank
from paravox.corpus import Clip
from paravox.evaluation.events.prepare import AnnotatedRecording
from paravox.features.segment import Segment
from paravox.metrics.events import APART_S, joined, overlapped, spans_of, widened
from paravox.runtime import digest
from paravox.systems.detector import within_band

EXCERPT = np.dtype(
    [
        ("owner", np.int64),  # Its recording.
        ("start", float),
        ("decoy", np.int64),  # If not 0, a decoy takes the place of its sound.
        ("y", np.int64),  # One that holds two classes is listed twice.
        ("bout", np.int64),  # Of an event's: names the few seconds of its episode, and ranks them.
        ("rank", np.int64),
        ("quiet_s", float),  # Far from any event: how much background it stands for.
    ]
)
_LEAST_EVENT_S = 0.15  # In an excerpt that counts as holding it, unless events are that short.
_LONGEST_BOUT_S = 10.0
_MOST_DECOYS = 8  # Of one excerpt.


@dataclass(frozen=True)
class Sampling:
    length_s: float
    hop_s: float  # Between excerpts with events. Those of background do not overlap.
    events_s: float  # The most that a fit takes of each kind.
    background_s: float
    decoys: float  # For each excerpt with an event,
    fewest_decoys: int  # unless that makes fewer than these.

    def candidates(
        self, recordings: Sequence[AnnotatedRecording], classes: Sequence[str]
    ) -> np.ndarray:
        return np.concatenate([self._of(one, n, classes) for n, one in enumerate(recordings)])

    def draw(self, candidates: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Return the excerpts of a fit on these recordings."""
        own = np.sort(candidates[np.isin(candidates["owner"], owners)], order=["bout", "rank"])
        present = np.unique(own["y"][own["y"] > 0])
        most = math.ceil(self.events_s / self.length_s / max(len(present), 1))
        events = np.concatenate([own[:0], *(own[own["y"] == y][:most] for y in present)])
        wanted = max(round(self.decoys * len(events)), self.fewest_decoys)
        decoys = np.resize(np.sort(events, order="rank"), min(wanted, _MOST_DECOYS * len(events)))
        decoys["decoy"], decoys["y"] = 1 + np.arange(len(decoys)) // max(len(events), 1), 0
        background = own[own["y"] == 0][: round(self.background_s / self.length_s)]
        return np.concatenate([events, decoys, background])

    def clip(self, recording: AnnotatedRecording, excerpt: np.void) -> Clip:
        whole, start = recording.clip, recording.clip.start + float(excerpt["start"])
        clip = replace(whole, partition=None)
        if recording.seconds > self.length_s:
            clip = replace(clip, start=start, end=start + self.length_s)
        if not excerpt["decoy"]:
            return clip
        own = {field.name: getattr(clip, field.name) for field in fields(clip)}
        return _Decoy(**own, number=int(excerpt["decoy"]))

    def _of(self, recording: AnnotatedRecording, owner: int, classes: Sequence[str]) -> np.ndarray:
        rng = np.random.default_rng(int(recording.stats.digest, 16))
        seconds, spans = recording.seconds, spans_of(recording.events)

        def spread(count: int) -> tuple[np.ndarray, np.ndarray]:
            made = np.zeros(count, EXCERPT)
            made["owner"], made["rank"] = owner, rng.integers(2**62, size=count)
            made["start"] = np.linspace(0, max(0, seconds - self.length_s), count).round(2)
            return made, made["start"][:, None] + [0, self.length_s]

        background, bounds = spread(max(1, round(seconds / self.length_s)))
        is_far = ~overlapped(bounds, widened(spans))
        background["quiet_s"] = is_far * seconds / len(background)
        parts = [background[~overlapped(bounds, spans)]]
        for y, name in enumerate(classes):
            if len(own := joined(spans_of(e for e in recording.events if e.label == name), 0)):
                made, bounds = spread(1 + max(0, math.ceil((seconds - self.length_s) / self.hop_s)))
                lengths = np.diff(own).ravel()
                # The seconds of event up to each start and end give those inside any excerpt.
                sums = np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)])
                inside = np.diff(np.interp(bounds, own.ravel(), sums.ravel())).ravel()
                middles = _middles_of_bouts(own)
                nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, bounds.mean(axis=1))
                made["y"], made["bout"] = y, rng.integers(2**62, size=len(middles))[nearest]
                parts.append(made[inside >= min(_LEAST_EVENT_S, np.median(lengths) / 2)])
        return np.concatenate(parts)


def _middles_of_bouts(spans: np.ndarray) -> np.ndarray:
    pieces = (
        np.linspace(start, end, 2 * math.ceil((end - start) / _LONGEST_BOUT_S) + 1)[1::2]
        for start, end in joined(spans, APART_S)
    )
    return np.concatenate([*pieces])


@dataclass(frozen=True, slots=True)
class _Decoy(Clip):
    number: int = 1


@dataclass(frozen=True)
class Augmenter:
    """Makes the versions of an excerpt. A copy is mixed into other sound."""

    rate: int  # All get the events' band, or what lies above it would give the others away.
    least_s: float = 0.0  # A copy of something shorter gets a longer bed.

    def __call__(self, segment: Segment, copy: Copy | None, noises: NoiseBank) -> Segment:
        clip = segment.recording.clip
        number = clip.number if isinstance(clip, _Decoy) else 0
        key = self, number, copy, copy and noises.key
        return segment.changed(partial(self._version, number, copy, noises), key)

    def _version(
        self, number: int, copy: Copy | None, noises: NoiseBank, signal: np.ndarray
    ) -> np.ndarray:
        from paravox.audio.augmentation.chain import mixed
        from paravox.audio.augmentation.decoys import decoy

        rng = np.random.default_rng(int(digest(signal, number, copy), 16))
        if number:
            signal = decoy(signal, rng)
        if copy:
            lacking = max(0, int(self.least_s * RATE) - len(signal))
            before = rng.integers(1 + lacking)
            signal = np.pad(signal, (before, lacking - before))
            signal = mixed(signal, rng, copy.changes, noises.sounds)
        return within_band(signal, self.rate)
