"""Linear prediction by the autocorrelation method, in the precision of the strips given."""

from paravox.simd import Lanes, Strip, helper, where


@helper
def predict(x: Strip, r: Strip, alpha: Strip) -> Lanes:
    """Fit the error filter 1 + Σ alpha[m] z⁻ᵐ to `x`, and return the energy of its error.

    `r` receives the autocorrelation. Its length, the order plus one, is a multiple of three.
    """
    _autocorrelate(x, r)
    error = r[0]
    for m in range(1, len(r)):  # Levinson and Durbin's recursion.
        residue = r[m]
        for j in range(1, m):
            residue += alpha[j] * r[m - j]
        reflection = where(error == 0, 0, (-1 / error) * residue)
        for j in range(1, m // 2 + 1):
            low, high = alpha[j], alpha[m - j]
            alpha[j], alpha[m - j] = low + reflection * high, high + reflection * low
        alpha[m] = reflection
        error *= 1 - reflection * reflection
    return error


@helper
def _autocorrelate(x: Strip, r: Strip) -> None:
    # Each sum must run in order, to round as openSMILE's does. Three at once hide its latency.
    for lag in range(0, len(r), 3):
        first = second = third = earlier = earliest = 0.0
        for i in range(lag, len(x)):
            first += x[i] * x[i - lag]
            second += x[i] * earlier
            third += x[i] * earliest
            earlier, earliest = x[i - lag], earlier
        r[lag], r[lag + 1], r[lag + 2] = first, second, third
