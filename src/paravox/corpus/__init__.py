"""Clips from each layout, and speaker-disjoint splits of them."""

from paravox.corpus.clips import Clip, Corpus, Partition

__all__ = ["Clip", "Corpus", "Partition"]
