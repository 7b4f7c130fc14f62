"""Telling a pause from a sound, along a recording."""

import numpy as np

from paravox.audio import RATE

_MOMENT = RATE // 20
_ZERO_DB = -110.0  # Below the rounding noise of 16-bit audio.
_FAINT_DB = 20.0  # This far below `quiet_db`, a window is silent even if it is not steady.
_SWING_DB = 6.0  # Speech swings by more than this. The noise of a room, clicks aside, does not.


def is_silent(samples: np.ndarray, quiet_db: float) -> bool:
    """Tell whether a window stays below `quiet_db`, and is either steady or far below it.

    Level alone would not do: speech on a quiet recording is as faint as the noise on a loud one.
    """
    count = max(1, len(samples) // _MOMENT)
    starts = np.linspace(0, len(samples), count, endpoint=False).astype(int)
    loudest_db = _levels_db(samples - samples.mean(dtype=float), starts).max()
    if loudest_db >= quiet_db:
        return False
    if loudest_db < quiet_db - _FAINT_DB:
        return True
    # Differencing removes rumble, whose level wanders. Gaps of zeros must not count as a swing.
    levels_db = _levels_db(np.diff(samples, prepend=samples[0]), starts)
    heard_db = levels_db[levels_db > _ZERO_DB]
    return not len(heard_db) or np.ptp(np.quantile(heard_db, [0.15, 0.85])) < _SWING_DB


def _levels_db(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    power = np.add.reduceat(np.square(samples, dtype=float), starts) * len(starts) / len(samples)
    return 10 * np.log10(power + 1e-20)
