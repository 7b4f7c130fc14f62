"""Standardising features within each speaker: a protocol of its own, since it uses test clips."""

from dataclasses import replace

import numpy as np

from paravox.corpus import splits
from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Protocol
from paravox.evaluation.results import DEMOGRAPHICS
from paravox.features import FeatureBatch
from paravox.learners.scaling import Scaler
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import FeatureBatches
from paravox.text import listing

FEWEST_CLIPS = 10
PROTOCOL = (
    "Features were standardised within each speaker, test speakers included. That is a different "
    "protocol: it takes many clips of every new speaker, and its scores cannot be compared with "
    "those of systems that judge each clip on its own."
)


def announced(protocol: Protocol, audited: AuditedCorpus) -> Protocol:
    """Return the protocol with a word on the scaling, unless that does not suit the corpus."""
    clips = audited.corpus.clips
    where = f"--scale-per-speaker does not suit {audited.corpus.source}"
    if any(clip.speaker is None for clip in clips):
        raise InputError(f"{where}, which does not give the speakers. Leave it out.")
    speakers, labelled = splits.speaker_numbers(clips), ~np.isnan(audited.truth)
    y = audited.truth[labelled]
    if splits.mostly_one_label(
        splits.class_counts(speakers[labelled], y, len(audited.task.classes))
    ):
        raise InputError(
            f"{where}: most speakers have one label, so taking away what is typical of a speaker "
            "would take away the label. Leave it out."
        )
    scarce = np.bincount(speakers)[speakers] < FEWEST_CLIPS
    if names := sorted({str(clips[row].speaker) for row in np.flatnonzero(scarce)}):
        raise InputError(
            f"{where}: it takes {FEWEST_CLIPS} clips of every speaker, and there are fewer of "
            f"{listing(names)}. Remove those speakers, or leave it out."
        )
    return replace(protocol, text=f"{protocol.text} {PROTOCOL}")


def scaled(dataset: Dataset) -> Dataset:
    """Copies are scaled as their speaker's clips are. Scaling would erase age and sex."""
    values = {}
    for features, x in dataset.inputs.items():
        if features[0].name == DEMOGRAPHICS:
            values[features] = x.values
            continue
        values[features] = own = np.empty(x.values.shape, np.float32)
        copies = [copy for copy, inputs in dataset.copies.items() if features in inputs]
        for speaker in range(dataset.speakers.max() + 1):
            rows = dataset.in_order(np.flatnonzero(dataset.speakers == speaker))
            scaler = Scaler.fit(x.take(rows))
            for start, end in dataset.x(features, rows, copies).spans:
                own[start:end] = scaler(x.values[start:end])

    def moved(inputs: FeatureBatches) -> FeatureBatches:
        return {features: FeatureBatch(values[features], x.spans) for features, x in inputs.items()}

    moved_copies = {copy: moved(inputs) for copy, inputs in dataset.copies.items()}
    return replace(dataset, inputs=moved(dataset.inputs), copies=moved_copies)
