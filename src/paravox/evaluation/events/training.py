"""Fitting detectors, for folds and for a saved model alike.

Windows and frames each become a `Dataset` of their own, and `fit` does the rest.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.audio import RATE
from paravox.audio.augmentation import Copy, NoiseBank
from paravox.corpus.splits import speaker_groups
from paravox.evaluation.events.excerpts import Augmenter, Sampling
from paravox.evaluation.events.prepare import AnnotatedRecording, EventCorpus, read_noises
from paravox.evaluation.events.thresholds import thresholds
from paravox.evaluation.own_noises import noise_bank
from paravox.features import FeatureBatch, FeatureSpec
from paravox.features.collect import extract_versions
from paravox.features.envelope import FRAME_RATE, in_context
from paravox.features.registry import features_of, sets_of
from paravox.metrics.events import Event, joined, spans_of
from paravox.options import TrainOptions
from paravox.runtime import Runtime
from paravox.systems.catalog import BOUNDARIES
from paravox.systems.dataset import Dataset, TrainSplit
from paravox.systems.detector import Detection, Detector
from paravox.systems.ensemble import FeatureBatches
from paravox.systems.fitting import FitResult, fit
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)

# A window, and the delay that it leaves a stream. An encoder gains from hearing more.
_QUICK_S = 1.8, 2.0
_WITH_ENCODER_S = 4.0, 5.0
_FRAMES = Sampling(8, 8, events_s=4000, background_s=400, decoys=0, fewest_decoys=8)
# Neighbours say much the same, and noise hides a copy's edges, so that it would blur the lesson.
_FRAME_STEPS = 3, 15  # In an excerpt, and in its copy.
_NARROW_RATE = 8000
_LONGEST_PIECE_S = 600  # Of a noise that is read at once.


@dataclass(frozen=True, eq=False)
class EventFit:
    windows: FitResult
    detector: Detector
    notes: list[str]


def fit_detectors(
    recipe: Recipe,
    corpus: EventCorpus,
    parts: Sequence[TrainSplit],
    options: TrainOptions,
    runtime: Runtime,
) -> list[EventFit]:
    """Fit on each part's recordings, and on all of `--noise`."""
    rates = [_rate_of_events(corpus, part) for part in parts]
    fits: dict[int, Iterator[EventFit]] = {}
    for rate in dict.fromkeys(rates):  # Parts of one rate share their features.
        alike = [part for part, own in zip(parts, rates, strict=True) if own == rate]
        audio = _TrainingAudio.of(corpus, alike, rate, options, runtime)
        fits[rate] = iter(_fit_alike(recipe, audio, options))
    return [next(fits[rate]) for rate in rates]


def _rate_of_events(corpus: EventCorpus, part: TrainSplit) -> int:
    """Return the rate whose band a part's events fill. Its model hears nothing above that."""
    recordings = (corpus.recordings[number] for number in np.unique(corpus.owners[part.rows]))
    bands_hz = [one.stats.bandwidth_hz for one in recordings if one.events]
    return _NARROW_RATE if bands_hz and np.quantile(bands_hz, 0.25) < 0.55 * _NARROW_RATE else RATE


def _fit_alike(recipe: Recipe, audio: "_TrainingAudio", options: TrainOptions) -> list[EventFit]:
    sets = sets_of(features_of(system.features for system in recipe.systems))
    window_s, delay_s = _WITH_ENCODER_S if any(s.cost == "costly" for s in sets) else _QUICK_S
    seed, per_hour = int(options["seed"]), options["false_alarms"]
    dataset, splits, excerpts = _windows(audio, recipe, window_s)
    fits = fit(recipe, dataset, splits, seed, audio.runtime)
    framed = fit(Recipe((BOUNDARIES,)), *_frames(audio, window_s), seed, audio.runtime)

    detectors = []
    for windows, frames, owners in zip(fits, framed, audio.trained_on, strict=True):
        rows, scores = windows.held_out(windows.ensemble.output)
        floor, threshold, notes = thresholds(excerpts[rows], 1 - scores[:, 0], per_hour)
        pause_s, shortest_s = _limits([audio.recordings[n].events for n in owners])
        pause_s = min(pause_s, round(delay_s - window_s, 2))
        detection = Detection(window_s, audio.rate, floor, threshold, pause_s, shortest_s, per_hour)
        notes += dict.fromkeys(note for one in windows.tunings.values() for note in one.notes)
        detectors.append(EventFit(windows, Detector(detection, frames.ensemble.members[0]), notes))
    return detectors


@dataclass(frozen=True, eq=False)
class _TrainingAudio:
    """The corpus's recordings, and then those of `--noise`."""

    corpus: EventCorpus
    recordings: Sequence[AnnotatedRecording]
    groups: np.ndarray
    trained_on: Sequence[np.ndarray]  # Each part's recordings,
    devel: Sequence[np.ndarray | None]  # and those of them that choose its settings.
    bank: NoiseBank
    rate: int
    runtime: Runtime

    @classmethod
    def of(
        cls,
        corpus: EventCorpus,
        parts: Sequence[TrainSplit],
        rate: int,
        options: TrainOptions,
        runtime: Runtime,
    ) -> "_TrainingAudio":
        own, owners, audited = corpus.recordings, corpus.owners, corpus.audited
        noises, bank = read_noises(options["noise"], runtime), NoiseBank()
        groups = speaker_groups(audited.corpus.clips)[np.unique(owners, return_index=True)[1]]
        if noises:
            pieces = [
                replace(one.clip, end=one.clip.start + _LONGEST_PIECE_S)
                if one.seconds > _LONGEST_PIECE_S
                else one.clip
                for one in noises
            ]
            listed = [*audited.corpus.clips, *audited.withheld]
            bank = noise_bank(pieces, listed, [one.stats.digest for one in own])
            groups = np.r_[groups, len(own) + speaker_groups([one.clip for one in noises])]
        added = len(own) + np.arange(len(noises))
        return cls(
            corpus,
            [*own, *noises],
            groups,
            [np.r_[np.unique(owners[part.rows]), added] for part in parts],
            [None if part.devel is None else owners[part.devel] for part in parts],
            bank,
            rate,
            runtime,
        )

    def draw(self, sampling: Sampling) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the excerpts of all parts, and the places of each part's among them."""
        candidates = sampling.candidates(self.recordings, self.corpus.audited.task.classes)
        drawn = [sampling.draw(candidates, owners) for owners in self.trained_on]
        excerpts, places = np.unique(np.concatenate(drawn), return_inverse=True)
        return excerpts, np.split(places, np.cumsum([len(one) for one in drawn])[:-1])

    def extract(
        self,
        sampling: Sampling,
        excerpts: np.ndarray,
        versions: Mapping[Copy | None, Sequence[FeatureSpec]],
        least_s: float = 0.0,
    ) -> dict[Copy | None, dict[FeatureSpec, FeatureBatch]]:
        clips = [sampling.clip(self.recordings[one["owner"]], one) for one in excerpts]
        augmenter = Augmenter(self.rate, least_s)
        return extract_versions(clips, versions, self.bank, self.runtime, augmenter)

    def dataset(
        self,
        excerpts: np.ndarray,
        seconds: float,
        inputs: FeatureBatches,
        parts: Sequence[np.ndarray],
    ) -> tuple[Dataset, list[TrainSplit]]:
        """`excerpts` has an entry for each row, and `parts` are rows."""
        owners, own = excerpts["owner"], self.corpus.recordings
        # Noises join a corpus, or they would weigh as much as one.
        names = [one.clip.corpus for one in own] + [own[0].clip.corpus] * len(self.recordings)
        dataset = Dataset(
            task=self.corpus.audited.task,
            inputs=inputs,
            truth=excerpts["y"].astype(float),
            speakers=self.groups[owners],
            groups=self.groups[owners],
            digests=excerpts["rank"] + excerpts["decoy"],
            seconds=np.full(len(owners), seconds),
            corpora=np.unique(names, return_inverse=True)[1][owners],
        )
        return dataset, [
            TrainSplit(rows, None if devel is None else rows[np.isin(owners[rows], devel)])
            for rows, devel in zip(parts, self.devel, strict=True)
        ]


def _windows(
    audio: _TrainingAudio, recipe: Recipe, window_s: float
) -> tuple[Dataset, list[TrainSplit], np.ndarray]:
    sampling = Sampling(
        window_s, window_s / 2, events_s=6000, background_s=7200, decoys=0.8, fewest_decoys=150
    )
    excerpts, parts = audio.draw(sampling)
    versions: dict[Copy | None, list[FeatureSpec]] = {}
    for system in recipe.systems:
        for copy in (None, *system.robustness.copies_for(min(map(len, parts)))):
            versions[copy] = [*{*versions.get(copy, ()), system.features}]
    found = audio.extract(sampling, excerpts, versions, least_s=window_s)
    dataset, splits = audio.dataset(excerpts, window_s, found[None], parts)
    copies = {copy: inputs for copy, inputs in found.items() if copy}
    return replace(dataset, copies=copies), splits, excerpts


def _frames(audio: _TrainingAudio, window_s: float) -> tuple[Dataset, list[TrainSplit]]:
    """Frames of the excerpts and of a copy of each. Their scores are never reported."""
    excerpts, parts = audio.draw(_FRAMES)
    spec, classes = BOUNDARIES.features, audio.corpus.audited.task.classes
    found = audio.extract(_FRAMES, excerpts, {None: [spec], Copy(0): [spec]})
    ahead = round(0.75 * window_s * FRAME_RATE)  # As far as a decoder hears, on average.
    rows, places, truth = [], [], []
    for version, inputs in enumerate(found.values()):
        for place, (excerpt, envelope) in enumerate(zip(excerpts, inputs[spec], strict=True)):
            frames = slice(version, None, _FRAME_STEPS[version])
            times = excerpt["start"] + (np.arange(len(envelope))[frames] + 0.5) / FRAME_RATE
            y = np.zeros(len(times), np.int64)
            for event in () if excerpt["decoy"] else audio.recordings[excerpt["owner"]].events:
                if event.start <= times[-1] and times[0] < event.end:
                    y[slice(*times.searchsorted(event[:2]))] = classes.index(event.label)
            rows.append(in_context(envelope, frames, ahead))
            places += [place] * len(y)
            truth.append(y)
    by_row = excerpts[places]
    by_row["y"] = np.concatenate(truth)
    inputs = {spec: FeatureBatch.of_rows(np.concatenate(rows))}
    parts = [np.flatnonzero(np.isin(places, part)) for part in parts]
    return audio.dataset(by_row, 1 / FRAME_RATE, inputs, parts)


def _limits(recordings: Sequence[Sequence[Event]]) -> tuple[float, float]:
    """Return a pause and a length that the labels hardly ever go below."""
    spans = [joined(spans_of(events), 0) for events in recordings]
    pauses = np.concatenate([own[1:, 0] - own[:-1, 1] for own in spans])
    lengths = np.concatenate([np.diff(own).ravel() for own in spans])
    pause_s = 0.9 * np.quantile(pauses, 0.05) if len(pauses) else np.inf
    shortest_s = min(0.8 * np.quantile(lengths, 0.05), 0.2)
    return round(max(float(pause_s), 0.02), 2), round(float(shortest_s), 2)
