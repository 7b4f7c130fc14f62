"""Where the samples and the frames lie."""

import math

import numpy as np

NARROW_RATE = 10_000  # The cepstrum, the spectrum and the adaptive pitch read up to 5 kHz.
STEP_S = 0.01
WINDOW_S = 0.04  # Three periods of 75 Hz. It places the rows, whatever the pitch range.


def frame_times(
    duration_s: float, window_s: float = WINDOW_S, step_s: float = STEP_S
) -> np.ndarray:
    """Return the middles of as many windows as fit, with what is left over shared by both ends."""
    count = max(math.floor((duration_s - window_s) / step_s), 0) + 1
    return duration_s / 2 + (np.arange(count) - (count - 1) / 2) * step_s


def runs(mask: np.ndarray) -> np.ndarray:
    """Return the start and the stop of each run of True, as a (runs, 2) array."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
