"""UAR, CCC and their intervals, from arrays."""

from paravox.metrics.intervals import Estimate, Jackknife, jackknife, widen_to_binomial
from paravox.metrics.scores import (
    Calibration,
    auc,
    calibration,
    ccc,
    correlation,
    recalls,
    rmse,
    score,
    score_of,
    tally,
    uar,
)

__all__ = [
    "Calibration",
    "Estimate",
    "Jackknife",
    "auc",
    "calibration",
    "ccc",
    "correlation",
    "jackknife",
    "recalls",
    "rmse",
    "score",
    "score_of",
    "tally",
    "uar",
    "widen_to_binomial",
]
