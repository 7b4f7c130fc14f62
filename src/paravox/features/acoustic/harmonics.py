"""What eGeMAPS reads from a voiced frame's long spectrum: its HNR and the levels of harmonics."""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.acoustic.formants import FORMANTS
from paravox.features.acoustic.spectrum import square
from paravox.features.acoustic.subharmonics import vertex
from paravox.features.acoustic.timing import Frame
from paravox.simd import (
    LANES,
    Strip,
    buffer,
    helper,
    item,
    kernel,
    lanes,
    narrow,
    per_thread,
    where,
)

# openSMILE's stand-ins for a level that cannot be measured. They are averaged like any other.
NO_LEVEL_DB = -201.0
_MISSING_DB = -200.0
_MOST_HARMONICS = 100
_FORMANT_REACH = 0.2  # A formant's harmonic lies within this share of its frequency.

# The columns of the table of one frame's harmonics. One that was not found has height 0.
_HZ, _MAGNITUDE, _HEIGHT, _STAND_IN = range(4)


class _Work(NamedTuple):
    transform: np.ndarray
    peaks: np.ndarray  # For each bin, the nearest below and the nearest above.
    harmonics: np.ndarray


@per_thread
def _work(size: int) -> _Work:
    return _Work(buffer(2, size), buffer(2, size // 2 + 1), np.empty((_MOST_HARMONICS + 1, 4)))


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
    _measure(magnitudes, frame.bin_hz, f0, voiced, fft.plan(size), _work(size), formants, out)


@kernel
def _measure(
    magnitudes: np.ndarray,
    bin_hz: float,
    f0: np.ndarray,
    voiced: np.ndarray,
    plan: fft.Plan,
    work: _Work,
    formants: np.ndarray,
    out: np.ndarray,
) -> None:
    correlations, group = work.transform[0, : magnitudes.shape[1]], -1
    for t in voiced:
        if t // LANES != group:
            group, top_hz = t // LANES, 0.0
            for u in range(t, (group + 1) * LANES):
                top_hz = max(top_hz, (_count_needed(formants[:, u], f0[u], bin_hz) + 1) * f0[u])
            magnitude, below = lanes(magnitudes[group]), work.peaks[0, : int(top_hz / bin_hz) + 1]
            _find_neighbours(magnitude, lanes(below), lanes(work.peaks[1]))
            square(magnitude, lanes(correlations))
            fft.invert(lanes(correlations), plan, work.transform[1])
        lane = t % LANES
        out[0, t] = _hnr_db(correlations[:, lane], int(len(plan.twiddles) * bin_hz / f0[t]))
        harmonics = work.harmonics[: _count_needed(formants[:, t], f0[t], bin_hz) + 1]
        a, neighbours = magnitudes[group, :, lane], work.peaks[:, :, lane]
        _find_harmonics(a, neighbours, f0[t] / bin_hz, bin_hz, harmonics)
        out[1, t], out[2, t] = _measure_levels(harmonics, f0[t], formants[:, t])


@helper
def _hnr_db(r: np.ndarray, period: int) -> float:
    """Set the autocorrelation's maximum nearest to the period against what is left of lag 0."""
    for distance in range(len(r)):
        for lag in (period - distance, period + distance):
            if 0 < lag < len(r) - 1 and abs(r[lag]) > max(abs(r[lag - 1]), abs(r[lag + 1])):
                periodic, noise = abs(r[lag]), r[0] - abs(r[lag])
                return min(max(10 * math.log10(periodic / noise), -90), 110) if noise > 0 else 110
    return 0


@helper
def _measure_levels(harmonics: np.ndarray, f0: float, formants: np.ndarray) -> tuple[float, float]:
    """Fill in the amplitudes of one frame's formants, and return H1-H2 and H1-A3."""
    level = 0.0
    for m in range(FORMANTS):
        h = _strongest_near(harmonics, f0, formants[3 * m])
        formants[3 * m + 2] = _level_db(harmonics, h) if h else 0.0
        level = formants[3 * m + 2] if h else -NO_LEVEL_DB
    # openSMILE's names count the fundamental as H0, so its H1 is harmonic 2.
    second = _level_db(harmonics, 2)
    return _bounded(second - _level_db(harmonics, 3)), _bounded(second - level)


@helper
def _bounded(level_db: float) -> float:
    return min(max(level_db, NO_LEVEL_DB), -NO_LEVEL_DB)


@helper
def _count_needed(formants: np.ndarray, f0: float, bin_hz: float) -> int:
    """Return how many harmonics it takes to pass a frame's formants."""
    top_hz = (1 + _FORMANT_REACH) * max(formants[0], formants[3], formants[6])
    return min(max(3, int((top_hz + bin_hz) / f0 + 0.5)), _MOST_HARMONICS) if f0 else 0


@helper
def _find_neighbours(a: Strip, below: Strip, above: Strip) -> None:
    """For as many bins as `below` has, find the peak at or below each, and that at or above it."""
    latest = below[0] = narrow(0)
    for k in range(1, len(below)):
        after = a[k + 1] if k + 1 < len(a) else narrow(0)
        latest = below[k] = max(latest, where(a[k] > max(a[k - 1], after), k, 0))
    latest = beyond = narrow(len(a))
    for k in range(len(below) - 1, 0, -1):
        latest = above[k] = min(latest, where(below[k] > below[k - 1], below[k], beyond))


@helper
def _find_harmonics(
    a: np.ndarray, neighbours: np.ndarray, spacing: float, bin_hz: float, harmonics: np.ndarray
) -> None:
    """Fill row h of `harmonics` from the peak nearest to bin h · `spacing`."""
    nyquist, previous = len(a) - 1, 0
    for h in range(1, len(harmonics)):
        centre, k = int(h * spacing + 0.5), 0
        if h * spacing < nyquist:
            high = int((h + 0.5) * spacing + 0.5) if (h + 0.5) * spacing < nyquist else centre
            below, above = int(item(neighbours[0], centre)), int(item(neighbours[1], centre))
            k = below if below >= int((h - 0.5) * spacing + 0.5) else 0
            k = above if (above <= high) & (above - centre <= centre - k) else k
        row = harmonics[h]
        row[_HZ] = row[_MAGNITUDE] = row[_HEIGHT] = 0
        if k == 0 or k == nyquist:
            row[_STAND_IN] = _MISSING_DB
        elif k == previous:
            row[_STAND_IN] = NO_LEVEL_DB
        else:
            offset, row[_HEIGHT] = vertex(item(a, k - 1), item(a, k), item(a, k + 1))
            row[_HZ], row[_MAGNITUDE] = (k + offset) * bin_hz, item(a, k)
        previous = k


@helper
def _strongest_near(harmonics: np.ndarray, f0: float, hz: float) -> int:
    """Return the number of the strongest harmonic around a formant, or 0."""
    low, high = (1 - _FORMANT_REACH) * hz, (1 + _FORMANT_REACH) * hz
    best, strongest = 0, 0.0
    for h in range(max(int(low / f0), 1), min(int(high / f0) + 2, len(harmonics))):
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
