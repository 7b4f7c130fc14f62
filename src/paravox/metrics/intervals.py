"""95 % intervals by the leave-one-speaker jackknife with Student's t.

Clips of one speaker err together, so speakers are the independent observations. With ten of them
a bootstrap's intervals are too narrow; the jackknife's are not.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

ALPHA = 0.05  # What a p-value must be below, once it is corrected.
TIE = 1e-9  # Equal scores can differ by this much, since their sums are rounded in other orders.


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


@dataclass(frozen=True, eq=False)
class Jackknife:
    """A score, and the same score with each speaker left out in turn."""

    value: float
    left_out: np.ndarray

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        """Pair two systems' scores, speaker by speaker."""
        return Jackknife(self.value - other.value, self.left_out - other.left_out)

    @property
    def standard_error(self) -> float:
        return math.sqrt((len(self.left_out) - 1) * self.left_out.var())

    def p_value(self) -> float:
        """Return the two-sided p of a difference against 0, by the t that gives its interval."""
        from scipy.special import stdtr

        count = len(self.left_out)
        if count < 2 or not np.isfinite([self.value, *self.left_out]).all():
            return math.nan
        if self.standard_error < TIE:  # Every speaker differs alike: the sign test's p.
            return 1.0 if abs(self.value) < TIE else 2.0 ** (1 - count)
        return float(2 * stdtr(count - 1, -abs(self.value) / self.standard_error))

    def estimate(self, lowest: float, highest: float) -> Estimate:
        """Return the interval within the score's range. One speaker leaves all of it open."""
        from scipy.special import stdtrit

        count, lowest, highest = len(self.left_out), float(lowest), float(highest)
        if count < 2 or not np.isfinite(self.left_out).all():
            return Estimate(self.value, lowest, highest)
        margin = float(stdtrit(count - 1, 0.975)) * self.standard_error
        return Estimate(
            self.value, max(lowest, self.value - margin), min(highest, self.value + margin)
        )


def widen_to_binomial(estimate: Estimate, right: np.ndarray, counts: np.ndarray) -> Estimate:
    """Widen the interval of a mean of shares, `right / counts`, where the jackknife is blind.

    A share of 0 or 1 stays so whoever is left out, however few its cases. The exact binomial bound
    says how far off it may be. Speakers who happen to tie leave the binomial margin.
    """
    right, counts = right[counts > 0], counts[counts > 0]
    if not len(counts):
        return estimate
    unseen = (1 - 0.025 ** (1 / counts)) / len(counts)
    below, above = math.hypot(*unseen[right == counts]), math.hypot(*unseen[right == 0])
    if math.isclose(estimate.low, estimate.high, abs_tol=TIE):
        margin = 1.96 * math.sqrt(np.sum(right * (counts - right) / counts**3)) / len(counts)
        below, above = max(below, margin), max(above, margin)
    low = min(estimate.low, estimate.value - below)
    high = max(estimate.high, estimate.value + above)
    return Estimate(estimate.value, max(low, 0.0), min(high, 1.0))


def jackknife(metric: Callable[[np.ndarray], np.ndarray], tallies: np.ndarray) -> Jackknife:
    """`tallies` has one entry per speaker; `metric` works on any leading axes."""
    total = tallies.sum(axis=0)
    return Jackknife(float(metric(total)), metric(total - tallies))


def corrected(p_values: Sequence[float] | np.ndarray, method: str) -> np.ndarray:
    """Correct for the number of tests, by "holm" or "fdr_bh". An undefined test is not counted.

    >>> corrected([0.01, math.nan, 0.04], "holm").tolist()
    [0.02, nan, 0.04]
    """
    p = np.array(p_values, float)
    if (defined := np.isfinite(p)).sum() > 1:
        from statsmodels.stats.multitest import multipletests

        p[defined] = multipletests(p[defined], method=method)[1]
    return p
