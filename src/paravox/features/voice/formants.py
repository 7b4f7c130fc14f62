"""Formants: the poles of a linear predictor, fitted by Burg's method."""

from typing import Any

import numpy as np

from paravox.features.acoustic import fft
from paravox.features.voice import frames
from paravox.features.voice.sound import Sound
from paravox.features.voice.timing import frame_times
from paravox.simd import (
    Complex,
    Strip,
    any_lane,
    buffer,
    count_groups,
    helper,
    kernel,
    lanes,
    ratio,
    reciprocal,
    scratch,
    squared_size,
    where,
    widen,
)

_BELOW_CEILING = 5  # The highest of them only takes up what lies at the edge, and is not reported.
_WINDOW_S = 0.05
_STEP_S = _WINDOW_S / 8
_EDGE_HZ = 50  # A pole this near to 0 or to the ceiling shapes the slope, and is no formant.
_SETTLED = 1e-8  # For the sum of a sweep's squared corrections.
_MOST_SWEEPS = 60


def track(sound: Sound, times_s: np.ndarray, ceiling_hz: int) -> np.ndarray:
    """Return a (times, 2 · formants) array in Hz: the frequencies, then the bandwidths.

    As in Praat, a time gets the value on the line between the two analysed frames around it.
    """
    grid_s = frame_times(sound.duration_s, _WINDOW_S, _STEP_S)
    places = np.interp(times_s, grid_s, np.arange(len(grid_s)))
    needed, index = np.unique([np.floor(places), np.ceil(places)], return_inverse=True)
    before, after = _analyse(sound, grid_s[needed.astype(int)], ceiling_hz)[index.reshape(2, -1)]
    return before + (after - before) * (places % 1)[:, None]


def _analyse(sound: Sound, times_s: np.ndarray, ceiling_hz: int) -> np.ndarray:
    """Where the sound's band ends below the ceiling, fewer formants are sought in it."""
    sound = sound.resampled(min(2 * ceiling_hz, sound.rate))
    sought = int(_BELOW_CEILING * sound.rate / (2 * ceiling_hz) + 0.5)
    window = frames.gaussian(round(_WINDOW_S * sound.rate))
    found = np.full((len(times_s), 2, _BELOW_CEILING - 1), np.nan, np.float32)
    for rows, samples, centres in sound.excerpts(times_s, len(window) // 2 + 1):
        frames.emphasise(samples, sound.rate)
        poles = _poles(samples, centres, window, 2 * sought)
        hertz = np.angle(poles) * sound.rate / (2 * np.pi)
        hertz[(hertz < _EDGE_HZ) | (hertz > sound.rate / 2 - _EDGE_HZ)] = np.nan
        widths = np.where(np.isnan(hertz), np.nan, -np.log(np.abs(poles)) * sound.rate / np.pi)
        lowest = np.arange(len(poles))[:, None], np.argsort(hertz)[:, : sought - 1]
        found[rows, :, : sought - 1] = np.stack([hertz[lowest], widths[lowest]], axis=1)
    return found.reshape(len(found), -1)


def _poles(samples: np.ndarray, centres: np.ndarray, window: np.ndarray, order: int) -> np.ndarray:
    roots = buffer(count_groups(len(centres)), 2 * order, dtype=np.float64)
    guesses = 0.9 * np.exp(2j * np.pi * (np.arange(order) + 0.4) / order)
    roots[:] = guesses.view(float)[:, None]
    _fit(samples, centres, window, scratch(2, len(window)), scratch(order + 1), roots)
    return frames.as_rows(roots, len(centres)).view(complex)


@kernel
def _fit(
    samples: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    errors: np.ndarray,
    coefficients: np.ndarray,
    roots: np.ndarray,
) -> None:
    forward, backward, alpha = lanes(errors[0]), lanes(errors[1]), lanes(coefficients)
    for group in range(len(roots)):
        frames.gather(samples, centres, group, errors[0])
        for i in range(len(window)):
            forward[i] = backward[i] = forward[i] * window[i]
        _burg(forward, backward, alpha)
        _solve(alpha, lanes(roots[group]))


@helper
def _burg(forward: Strip, backward: Strip, alpha: Strip) -> None:
    """Fit the error filter 1 + Σ alpha[m] z⁻ᵐ. Both errors begin as the frame."""
    for m in range(1, len(alpha)):
        cross = energy = 0.0
        for i in range(len(forward) - m):
            cross += forward[i + m] * backward[i]
            energy += forward[i + m] * forward[i + m] + backward[i] * backward[i]
        reflection = ratio(-2 * cross, energy)
        for i in range(len(forward) - m):
            ahead, behind = forward[i + m], backward[i]
            forward[i + m], backward[i] = ahead + reflection * behind, behind + reflection * ahead
        for j in range(1, m // 2 + 1):
            low, high = alpha[j], alpha[m - j]
            alpha[j], alpha[m - j] = low + reflection * high, high + reflection * low
        alpha[m] = reflection


@helper
def _solve(alpha: Strip, roots: Strip) -> None:
    """Move guesses to the filter's roots, by the iteration of Durand and Kerner.

    A lane stops once it has settled, so that its result does not depend on its neighbours.
    """
    order = len(alpha) - 1
    one: Any = Complex(widen(1), widen(0))
    moving = one.real > 0
    for _ in range(_MOST_SWEEPS):
        change = widen(0)
        for m in range(order):
            z, value, spread = fft.read(roots, m), one, one
            for i in range(order):
                value = value * z + Complex(widen(alpha[i + 1]), one.imag)
                if i != m:
                    spread = spread * (z - fft.read(roots, i))
            step = value * reciprocal(spread)
            roots[2 * m] -= where(moving, step.real, 0)
            roots[2 * m + 1] -= where(moving, step.imag, 0)
            change += squared_size(step)
        moving &= change >= _SETTLED
        if not any_lane(moving):
            break
