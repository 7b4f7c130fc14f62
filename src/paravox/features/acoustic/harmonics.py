"""What eGeMAPS reads from a voiced frame's long spectrum: its HNR and the levels of harmonics."""

import math

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.acoustic.formants import FORMANTS
from paravox.features.acoustic.spectrum import square
from paravox.features.acoustic.subharmonics import vertex
from paravox.features.acoustic.timing import Frame
from paravox.simd import LANES, helper, kernel, lanes, scratch

# openSMILE's stand-ins for a level that cannot be measured. They are averaged like any other.
NO_LEVEL_DB = -201.0
_MISSING_DB = -200.0
_MOST_HARMONICS = 100
_FORMANT_REACH = 0.2  # A formant's harmonic lies within this share of its frequency.

# The columns of the table of one frame's harmonics. One that was not found has height 0.
_HZ, _MAGNITUDE, _HEIGHT, _STAND_IN = range(4)


def measure(
    magnitudes: np.ndarray,
    frame: Frame,
    f0: np.ndarray,
    voiced: np.ndarray,
    formants: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the columns `voiced` of `out` with HNR, H1-H2 and H1-A3.

    `formants` is the table of `formants.find`. Row 3m + 2 receives formant m's amplitude.
    """
    size = frame.fft_size
    _measure_noise(magnitudes, frame.bin_hz, f0, voiced, fft.plan(size), scratch(2, size), out[0])
    work = np.empty((_MOST_HARMONICS + 1, 4))
    _measure_levels(magnitudes, frame.bin_hz, f0, voiced, work, formants, out[1:])


@kernel
def _measure_noise(
    magnitudes: np.ndarray,
    bin_hz: float,
    f0: np.ndarray,
    voiced: np.ndarray,
    plan: fft.Plan,
    work: np.ndarray,
    hnr_db: np.ndarray,
) -> None:
    """Set the autocorrelation's maximum nearest to the period against what is left of lag 0."""
    correlations, group = work[0, : magnitudes.shape[1]], -1
    for t in voiced:
        if t // LANES != group:
            group, strip = t // LANES, lanes(correlations)
            square(lanes(magnitudes[group]), strip)
            fft.invert(strip, plan, lanes(work[1]))
            for lag in range(len(strip)):
                strip[lag] = abs(strip[lag])
        r = correlations[:, t % LANES]
        lag = _nearest_peak(r, int(len(plan.twiddles) * bin_hz / f0[t]), 1, len(r) - 2, False)
        if lag:
            noise = r[0] - r[lag]
            hnr_db[t] = min(max(10 * math.log10(r[lag] / noise), -90), 110) if noise > 0 else 110


@helper
def _nearest_peak(x: np.ndarray, centre: int, low: int, high: int, upwards: bool) -> int:
    """Return the strict maximum from `low` to `high` that is nearest to `centre`, or 0."""
    side = 1 if upwards else -1  # Which of two that are equally near.
    for distance in range(max(centre - low, high - centre) + 1):
        for k in (centre + side * distance, centre - side * distance):
            if low <= k <= high and x[k] > x[k - 1] and (k == len(x) - 1 or x[k] > x[k + 1]):
                return k
    return 0


@kernel
def _measure_levels(
    magnitudes: np.ndarray,
    bin_hz: float,
    f0: np.ndarray,
    voiced: np.ndarray,
    work: np.ndarray,
    formants: np.ndarray,
    out: np.ndarray,
) -> None:
    for t in voiced:
        a = magnitudes[t // LANES, :, t % LANES]
        top_hz = (1 + _FORMANT_REACH) * max(formants[0, t], formants[3, t], formants[6, t])
        needed = min(max(3, int((top_hz + bin_hz) / f0[t] + 0.5)), _MOST_HARMONICS)
        harmonics = work[: needed + 1]
        _find_harmonics(a, f0[t] / bin_hz, bin_hz, harmonics)

        level = 0.0
        for m in range(FORMANTS):
            h = _strongest_near(harmonics, formants[3 * m, t])
            formants[3 * m + 2, t] = _level_db(harmonics, h) if h else 0.0
            level = formants[3 * m + 2, t] if h else -NO_LEVEL_DB
        # openSMILE's names count the fundamental as H0, so its H1 is harmonic 2.
        second = _level_db(harmonics, 2)
        for row, other in enumerate((_level_db(harmonics, 3), level)):
            out[row, t] = min(max(second - other, NO_LEVEL_DB), -NO_LEVEL_DB)


@helper
def _find_harmonics(a: np.ndarray, spacing: float, bin_hz: float, harmonics: np.ndarray) -> None:
    """Fill row h of `harmonics` from the peak nearest to bin h · `spacing`."""
    nyquist, previous = len(a) - 1, 0
    for h in range(1, len(harmonics)):
        centre, k = int(h * spacing + 0.5), 0
        if h * spacing < nyquist:
            high = int((h + 0.5) * spacing + 0.5) if (h + 0.5) * spacing < nyquist else centre
            k = _nearest_peak(a, centre, int((h - 0.5) * spacing + 0.5), high, True)
        row = harmonics[h]
        row[_HZ] = row[_MAGNITUDE] = row[_HEIGHT] = 0
        if k == 0 or k == nyquist:
            row[_STAND_IN] = _MISSING_DB
        elif k == previous:
            row[_STAND_IN] = NO_LEVEL_DB
        else:
            offset, row[_HEIGHT] = vertex(a[k - 1], a[k], a[k + 1])
            row[_HZ], row[_MAGNITUDE] = (k + offset) * bin_hz, a[k]
        previous = k


@helper
def _strongest_near(harmonics: np.ndarray, hz: float) -> int:
    """Return the number of the strongest harmonic around a formant, or 0."""
    low, high = (1 - _FORMANT_REACH) * hz, (1 + _FORMANT_REACH) * hz
    best, strongest = 0, 0.0
    for h in range(1, len(harmonics)):
        row = harmonics[h]
        if (low <= row[_HZ]) & (row[_HZ] <= high) & (row[_MAGNITUDE] > strongest):
            best, strongest = h, row[_MAGNITUDE]
    return best


@helper
def _level_db(harmonics: np.ndarray, h: int) -> float:
    """Return a harmonic's level relative to the fundamental."""
    if h == 1:
        return 0.0
    if harmonics[1, _HEIGHT] == 0:
        return NO_LEVEL_DB
    if harmonics[h, _HEIGHT] == 0:
        return harmonics[h, _STAND_IN]
    return max(_MISSING_DB, 20 * math.log10(harmonics[h, _HEIGHT] / harmonics[1, _MAGNITUDE]))
