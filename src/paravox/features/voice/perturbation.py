"""Jitter and shimmer: how much the periods and their amplitudes differ from their neighbours."""

import math

import numpy as np

from paravox.features.voice.pulses import Pulses
from paravox.features.voice.statistics import mean

# Neighbours that differ by more are taken for a break or a missed pulse, and not compared.
_PERIOD_FACTOR = 1.3
_AMPLITUDE_FACTOR = 1.6


def jitter(pulses: Pulses, longest_period_s: float) -> dict[str, float]:
    periods, alike = _periods(pulses, longest_period_s)
    # A period that is unlike both of its neighbours does not count in the mean.
    unlike = np.pad(_factors(np.diff(pulses.times_s)) > _PERIOD_FACTOR, 1)[: len(periods) + 1]
    percent = 100 / mean(periods[~(unlike[:-1] & unlike[1:])])
    absolute_s = mean(np.abs(np.diff(periods))[alike])
    return {
        "jitter_local_percent": absolute_s * percent,
        "jitter_absolute_us": absolute_s * 1e6,
        "jitter_rap_percent": _departure(periods, alike, 3) * percent,
        "jitter_ppq5_percent": _departure(periods, alike, 5) * percent,
    }


def shimmer(pulses: Pulses, longest_period_s: float) -> dict[str, float]:
    measured = _periods(pulses, longest_period_s)[1] & (pulses.amplitudes[1:-1] > 0)
    times_s, amplitudes = pulses.times_s[1:-1][measured], pulses.amplitudes[1:-1][measured]
    factors = _factors(amplitudes)
    alike = (np.diff(times_s) <= longest_period_s) & (factors <= _AMPLITUDE_FACTOR)
    percent = 100 / mean(amplitudes[:-1])
    return {
        "shimmer_local_percent": mean(np.abs(np.diff(amplitudes))[alike]) * percent,
        "shimmer_local_db": 20 * mean(np.log10(factors[alike])),
        **{
            f"shimmer_apq{n}_percent": _departure(amplitudes, alike, n) * percent
            for n in (3, 5, 11)
        },
    }


def _periods(pulses: Pulses, longest_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the periods, with NaN for the gaps, and whether each is like the next."""
    periods = np.diff(pulses.times_s)
    periods[periods > longest_s] = np.nan
    return periods, _factors(periods) <= _PERIOD_FACTOR


def _factors(values: np.ndarray) -> np.ndarray:
    return np.maximum(values[1:], values[:-1]) / np.minimum(values[1:], values[:-1])


def _departure(values: np.ndarray, alike: np.ndarray, span: int) -> float:
    """Return the mean distance of a value from the mean of the `span` alike ones around it."""
    if len(values) < span:
        return math.nan
    local = np.convolve(values, np.full(span, 1 / span), "valid")
    unbroken = np.convolve(alike, np.ones(span - 1), "valid") == span - 1
    return mean(np.abs(values[span // 2 : -(span // 2)] - local)[unbroken])
