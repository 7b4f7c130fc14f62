"""Ratings over time: each step of 40 ms becomes a clip, which is split, tuned on and scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paravox.audio import RATE
from paravox.corpus import Clip
from paravox.corpus.traces import ratings_at
from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.features.batch import Steps, step_edges
from paravox.systems.dataset import Dataset


@dataclass(frozen=True, eq=False, kw_only=True)
class SteppedCorpus(AuditedCorpus):
    """Its clips are the steps that have a rating or are in test."""

    whole: AuditedCorpus
    owners: np.ndarray  # For each step, its clip in `whole`.
    numbers: np.ndarray  # Its place in that clip.

    @classmethod
    def of(cls, whole: AuditedCorpus, options: Mapping[str, Any]) -> "SteppedCorpus":
        for name in "stress", "scale_per_speaker":
            if options.get(name):
                raise InputError(f"--{name.replace('_', '-')} is not for traces. Leave it out.")
        steps: list[Clip] = []
        found = []
        for owner, (clip, stats) in enumerate(zip(whole.corpus.clips, whole.stats, strict=True)):
            edges = step_edges(clip.start, round(stats.seconds * RATE))
            ratings = ratings_at(clip, edges[1:])
            kept = np.flatnonzero(~np.isnan(ratings) | (clip.partition == "test"))
            steps += map(step_of, [clip] * len(kept), edges[kept], edges[kept + 1], ratings[kept])
            found.append((np.full(len(kept), owner), kept, ratings[kept]))
        owners, numbers, truth = map(np.concatenate, zip(*found, strict=True))
        if not steps:
            raise InputError(f"{whole.corpus.source}: no trace rates 40 ms or more of its audio.")
        corpus, each = whole.corpus.with_clips(steps), [whole.stats[row] for row in owners]
        return cls(
            corpus,
            whole.task,
            truth,
            each,
            whole.audit,
            whole=whole,
            owners=owners,
            numbers=numbers,
        )

    def spread(self, dataset: Dataset) -> Dataset:
        """Turn the dataset of the whole clips into that of their steps."""
        owners, numbers = self.owners, self.numbers
        inputs = dataset.inputs_of(owners).items()
        return replace(
            dataset,
            inputs={features: Steps(x.values, x.spans, numbers) for features, x in inputs},
            truth=self.truth,
            speakers=dataset.speakers[owners],
            groups=dataset.groups[owners],
            digests=dataset.digests[owners],
            seconds=np.array([(clip.end or 0) - clip.start for clip in self.corpus.clips]),
            corpora=self.corpora,
        )


def step_of(clip: Clip, start: float, end: float, rating: float) -> Clip:
    label = None if np.isnan(rating) else str(rating)
    return replace(clip, start=float(start), end=float(end), label=label)
