"""Clips from each layout, and speaker-disjoint splits of them."""

from paravox.audio.clip import Clip, Partition
from paravox.corpus.clips import Challenge, Corpus, concat
from paravox.corpus.layouts.compare import write_submission
from paravox.corpus.predictions import PredictionFile, read_predictions
from paravox.corpus.reading import load_corpora, load_corpus, read_inputs

__all__ = [
    "Challenge",
    "Clip",
    "Corpus",
    "Partition",
    "PredictionFile",
    "concat",
    "load_corpora",
    "load_corpus",
    "read_inputs",
    "read_predictions",
    "write_submission",
]
