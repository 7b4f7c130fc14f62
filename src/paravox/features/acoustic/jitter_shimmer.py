"""Jitter, shimmer and the harmonics-to-noise ratio, from single periods of the waveform.

Guided by F0, each period is found by matching it with the next. All sums are of whole numbers and
exact, so a period that is measured twice comes out the same.
"""

import math
from typing import NamedTuple

import numpy as np

from paravox.features.acoustic.subharmonics import vertex
from paravox.features.acoustic.timing import HOP_S, Frame
from paravox.simd import (
    LANES,
    Lanes,
    buffer,
    count_groups,
    cumulative,
    dot_pairs,
    every_other,
    helper,
    item,
    kernel,
    lanes,
    largest,
    pair_up,
    per_thread,
    where,
    widen,
)

_ACCEPTED_FROM = 0.5  # The correlation of two periods.
_UNVOICED_HNR_DB = -100.0
_LANE_NUMBERS = np.arange(LANES, dtype=np.float64)

# What passes from a voiced frame to the next.
_BACKLOG, _PERIOD, _DIFFERENCE, _JITTER, _DDP, _SHIMMER = range(6)


class _Settings(NamedTuple):
    rate: int
    hop: int
    advance: int  # The hop rounded up: the samples that a frame adds to the backlog.
    tolerance: float  # How far a period may lie from F0's, as a share.


class _Work(NamedTuple):
    stretch: np.ndarray
    sums: np.ndarray  # Of the stretch up to each sample,
    squares: np.ndarray  # and of its squares.
    matches: np.ndarray  # For each lag.
    pairs: np.ndarray  # The stretch again, for `dot_pairs`.
    starts: np.ndarray  # Of the periods found.
    period_sum: np.ndarray


@per_thread
def _work(length: int) -> _Work:
    floats = buffer(4, count_groups(length) + 4, dtype=np.float64).reshape(4, -1)
    floats[:] = 0  # Lanes reach past the stretch, and must find whole numbers there.
    return _Work(*floats, *np.zeros((3, floats.shape[1]), np.int32))


class Matcher:
    """Follows the periods of one signal through its excerpts."""

    def __init__(self, frame: Frame, tolerance: float) -> None:
        self._settings = _Settings(
            frame.rate, frame.hop, math.ceil(HOP_S / (1 / frame.rate)), tolerance
        )
        self._length = frame.length
        self._memory = np.zeros(6)

    def measure(
        self, samples: np.ndarray, f0: np.ndarray, start: int, stop: int, out: np.ndarray
    ) -> None:
        """Fill columns `start` to `stop` of `out`: jitter, its DDP, shimmer and logHNR."""
        _measure(samples, f0, start, stop, self._settings, _work(self._length), self._memory, out)


@kernel
def _measure(
    samples: np.ndarray,
    f0: np.ndarray,
    start: int,
    stop: int,
    settings: _Settings,
    work: _Work,
    memory: np.ndarray,
    out: np.ndarray,
) -> None:
    for t in range(start, stop):
        if f0[t] == 0:
            memory[:] = 0
            out[0, t], out[1, t], out[2, t], out[3, t] = 0, 0, 0, _UNVOICED_HNR_DB
            continue
        # Where the hop was rounded down, openSMILE counts the backlog but does not go back for it.
        backlog = int(memory[_BACKLOG]) if settings.advance == settings.hop else 0
        y = samples[t * settings.hop - backlog :]
        out[0, t], out[1, t], out[2, t], out[3, t] = _measure_frame(
            y, settings.rate / np.float64(f0[t]), settings, work, memory
        )


@helper
def _measure_frame(
    y: np.ndarray, period: float, settings: _Settings, work: _Work, memory: np.ndarray
) -> tuple[float, float, float, float]:
    nominal = int(period + 0.5)
    shortest = math.floor((1 - settings.tolerance) * period)
    longest = math.ceil((1 + settings.tolerance) * period)
    due = settings.advance + int(memory[_BACKLOG])
    length = max(due, 2 * longest + 2)
    _accumulate(y[:length], work)

    position = consumed = matched = accepted = differences = second_differences = 0
    step = nominal
    periods = jitter = ddp = shimmer = amplitude = 0.0
    while position < length - 2 * longest - 1:
        lag = _best_lag(work, position, shortest, longest)
        step = lag if lag else nominal
        if lag:
            work.starts[matched] = position
            matched += 1
            offset, match = vertex(work.matches[lag - 1], work.matches[lag], work.matches[lag + 1])
            if match > _ACCEPTED_FROM:
                accepted += 1
                periods += lag + offset
                if memory[_PERIOD] > 0:
                    difference = abs(lag + offset - memory[_PERIOD])
                    differences += 1
                    jitter += difference
                    if memory[_DIFFERENCE] > 0:
                        second_differences += 1
                        ddp += abs(difference - memory[_DIFFERENCE])
                    memory[_DIFFERENCE] = difference
                memory[_PERIOD] = lag + offset
                this = _peak_to_peak(y[position + 1 : position + lag - 1])
                following = _peak_to_peak(y[position + lag + 1 : position + 2 * lag - 1])
                shimmer += abs(this - following)
                amplitude += (this + following) / 2
        position += step
        if position < due - 1:
            consumed = position
    memory[_BACKLOG] = due - consumed

    work.starts[matched], work.starts[matched + 1] = position, position + step
    hnr_db = _harmonics_to_noise(y, work.starts[: matched + 2], work.period_sum[:nominal])
    if not accepted:
        return memory[_JITTER], memory[_DDP], memory[_SHIMMER], hnr_db
    if differences:
        jitter = memory[_JITTER] = min(1.0, jitter / differences / (periods / accepted))
    if second_differences:
        ddp = memory[_DDP] = min(1.0, ddp / second_differences / (periods / accepted))
    memory[_SHIMMER] = min(1.0, shimmer / amplitude) if amplitude else 0.0
    return jitter, ddp, memory[_SHIMMER], hnr_db


@helper
def _accumulate(y: np.ndarray, work: _Work) -> None:
    for i in range(len(y)):
        work.stretch[i] = y[i]
    pair_up(y, work.pairs)
    total = squares = widen(0)
    for i in range(0, len(y) + 1, LANES):
        samples = lanes(work.stretch)[i]
        total, squares = cumulative(total, samples), cumulative(squares, samples * samples)
        lanes(work.sums)[i], lanes(work.squares)[i] = total - samples, squares - samples * samples


@helper
def _best_lag(work: _Work, position: int, shortest: int, longest: int) -> int:
    """Return the lag at which a period best matches the next, or 0 if no match is a maximum."""
    for first in range(shortest, longest, LANES):
        products = _multiply_periods(work.stretch[position:], work.pairs[position:], first)
        lanes(work.matches)[first] = _correlate(work, position, first, products)

    matches, best, best_match = lanes(work.matches), widen(0), widen(-np.inf)
    for first in range(shortest + 1, longest - 1, LANES):
        lags, match = first + lanes(_LANE_NUMBERS)[0], matches[first]
        is_maximum = (match > matches[first - 1]) & (match > matches[first + 1])
        height = where(is_maximum & (lags < longest - 1), match, -np.inf)
        best, best_match = where(height > best_match, lags, best), max(height, best_match)
    # Of equal matches the shortest lag wins.
    return int(-largest(where(best_match == largest(best_match), -best, -np.inf)))


@helper
def _multiply_periods(y: np.ndarray, pairs: np.ndarray, first: int) -> Lanes:
    """Return Σ y[i] · y[lag + i] over i < lag. Here a lane is a lag, from `first` on."""
    shared = first - first % 2
    later, terms_left = lanes(y[first:]), lanes(_LANE_NUMBERS)[0] + first % 2
    even = odd = widen(0)
    for i in range(0, LANES, 2):  # The longer lags have more terms.
        even += where(i < terms_left, item(y, shared + i) * later[shared + i], 0)
        odd += where(i + 1 < terms_left, item(y, shared + i + 1) * later[shared + i + 1], 0)
    return dot_pairs(lanes(pairs[first:]), pairs, shared // 2) + (even + odd)


@helper
def _correlate(work: _Work, position: int, first: int, products: Lanes) -> Lanes:
    """Return Pearson's correlation; NaN, which is no maximum, if a period is constant."""
    lags = first + lanes(_LANE_NUMBERS)[0]
    this, following = _sum_periods(work.sums[position:], first)
    this_squares, following_squares = _sum_periods(work.squares[position:], first)
    spreads = lags * this_squares - this * this
    spreads *= lags * following_squares - following * following
    return (lags * products - this * following) / math.sqrt(spreads)


@helper
def _sum_periods(running: np.ndarray, first: int) -> tuple[Lanes, Lanes]:
    """Return the sums over the first period and over the second, for the lags from `first` on."""
    sums = lanes(running)
    middle, end = sums[first], every_other(sums[2 * first], sums[2 * first + LANES])
    return middle - running[0], end - middle


@helper
def _peak_to_peak(y: np.ndarray) -> int:
    lowest = highest = y[0]
    for i in range(len(y)):
        lowest, highest = min(lowest, y[i]), max(highest, y[i])
    return highest - lowest


@helper
def _harmonics_to_noise(y: np.ndarray, starts: np.ndarray, period_sum: np.ndarray) -> float:
    """Return the power of the mean period over that of the periods' departures from it, in dB."""
    count, length = len(starts) - 1, len(period_sum)
    period_sum[:] = 0
    for q in range(count):
        period = y[starts[q] :]
        for k in range(length):
            period_sum[k] += period[k]

    # Both powers are `count` squared times too large, which keeps them whole numbers.
    inner, harmonic, noise, terms = period_sum[3:-2], 0, np.int64(0), 0
    for k in range(len(inner)):
        harmonic += inner[k] * inner[k]
    for q in range(count):
        stop = min(starts[q + 1] - starts[q], length) - 2
        totals, period = period_sum[2:stop], y[starts[q] + 2 :]
        for k in range(len(totals)):
            departure = np.int32(count * period[k] - totals[k])
            noise += departure * departure
        terms += len(totals)
    if noise == 0:
        return 0.0
    return max(_UNVOICED_HNR_DB, 10 * math.log10(harmonic / (length - 4) / (noise / terms)))
