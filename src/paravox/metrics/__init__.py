"""UAR, CCC and their intervals, from arrays."""

from paravox.metrics.calibration import Calibration, calibration
from paravox.metrics.intervals import Estimate, Jackknife, jackknife
from paravox.metrics.ranking import auc
from paravox.metrics.tallies import (
    accuracy,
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
    "accuracy",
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
]
