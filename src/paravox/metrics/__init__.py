"""UAR, CCC and their intervals, from arrays."""

from paravox.metrics.intervals import Estimate, Jackknife, jackknife
from paravox.metrics.ranking import auc
from paravox.metrics.tallies import ccc, recalls, score, score_of, tally, uar

__all__ = [
    "Estimate",
    "Jackknife",
    "auc",
    "ccc",
    "jackknife",
    "recalls",
    "score",
    "score_of",
    "tally",
    "uar",
]
