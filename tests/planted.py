"""Synthetic features with known answers, so that tests of the rules need no audio."""

from pathlib import Path

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.task import Task
from paravox.evaluation.prepare import AuditedCorpus
from paravox.features import Feature, FeatureBatch
from paravox.learners.svm import Svm
from paravox.systems.dataset import Dataset
from paravox.systems.system import Recipe, System

FEATURES = (Feature("planted"),)


def recipe(*learners, fused=False, **options):
    learners = learners or [Svm()]
    systems = [System(f"s{n}", FEATURES, one, "", "", **options) for n, one in enumerate(learners)]
    return Recipe(tuple(systems), tuple(s.name for s in systems) if fused else ())


def vectors(speakers, y, *, signal, width=30, seed=0):
    """Each speaker has a voice of their own; each class moves one feature by `signal`."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(len(y), width)) + rng.normal(size=(speakers.max() + 1, width))[speakers]
    x[np.arange(len(y)), y] += signal
    return x.astype(np.float32)


def dataset(x, y, speakers, classes, corpora=None):
    task = Task("label", tuple("abcdefgh"[:classes]))
    digests = np.array([row.tobytes().hex()[:16] for row in x])
    inputs = {FEATURES: FeatureBatch.of(x)}
    seconds, corpora = np.ones(len(y)), np.zeros(len(y)) if corpora is None else corpora
    return Dataset(task, inputs, y.astype(float), speakers, speakers, digests, seconds, corpora)


def corpus(speakers, y, partitions=None, **columns):
    clips = (
        Clip(
            f"{row}.wav",
            Path(f"/{row}.wav"),
            speaker=None if speakers is None else f"s{speakers[row]:03}",
            partition=None if partitions is None else partitions[row],
            label=None if y[row] < 0 else "abcdefgh"[y[row]],
            columns={name: str(cells[row]) for name, cells in columns.items()},
        )
        for row in range(len(y))
    )
    return Corpus(tuple(clips), "planted.csv", "label")


def audited(speakers, y, partitions=None, **columns):
    clips = corpus(speakers, y, partitions, **columns)
    task = Task.of(clips)
    return AuditedCorpus(clips, task, task.truth(clips), [], [])
