"""What a system may do to every clip before it listens: cut off pauses, and set the level."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paravox.audio.samples import RATE

HOP = RATE // 100
RANGE_DB = 30  # Sound lies within this much of the peak,
ABOVE_PAUSE_DB = 6  # and this far above the noise in a pause.
LEAST_RANGE_DB = 8  # Nearer to the peak nothing is a pause: a held vowel has none.
PEAK_HOPS = 10  # The peak is the level that so many hops reach, which one knock does not.
SUSTAINED_HOPS = 9  # What is loud for less than half as many is a click.
PAUSE_HOPS = 30
MARGIN_HOPS = 5  # Kept at each end, for weak consonants.
RMS = 0.05  # -26 dBFS, the usual level of speech in telephony.


@dataclass(frozen=True)
class Preparation:
    trim: bool = False
    normalise: bool = False

    def __bool__(self) -> bool:
        return self.trim or self.normalise

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        """Return a signal at 16 kHz as the system hears it."""
        if self.trim:
            signal = signal[sounding(signal)]
        return normalised(signal) if self.normalise else signal


def normalised(signal: np.ndarray) -> np.ndarray:
    """Return the signal without an offset, at `RMS` or as near to it as full scale allows."""
    # Summed in float64, so that an exported model, which sums in another order, gets the same bits.
    signal = signal - np.float32(signal.mean(dtype=np.float64))
    rms = np.float32(np.sqrt(np.einsum("i,i", signal, signal, dtype=np.float64) / len(signal)))
    return signal / max(float(rms / RMS), float(np.abs(signal).max()), 1e-9)


def sounding(signal: np.ndarray) -> slice:
    """Return the part of a signal from its first sound to its last: 0.15 s or more, or all."""
    hops = signal[: len(signal) // HOP * HOP].reshape(-1, HOP)
    if len(hops) < PAUSE_HOPS:
        return slice(0, len(signal))
    power = np.convolve(hops.var(axis=1), [0.25, 0.5, 0.25], "same")
    level_db = np.pad(10 * np.log10(power + 1e-20), SUSTAINED_HOPS // 2, "edge")
    level_db = np.sort(sliding_window_view(level_db, SUSTAINED_HOPS))[:, SUSTAINED_HOPS // 2]
    peak_db = np.sort(level_db)[-PEAK_HOPS]
    first = max(_onset(level_db, peak_db) - MARGIN_HOPS, 0)
    last = max(_onset(level_db[::-1], peak_db) - MARGIN_HOPS, 0)
    return slice(first * HOP, len(signal) - last * HOP)


def _onset(level_db: np.ndarray, peak_db: float) -> int:
    faint_db, clear_db = peak_db - RANGE_DB, peak_db - LEAST_RANGE_DB
    faint, clear = int(np.argmax(level_db >= faint_db)), int(np.argmax(level_db >= clear_db))
    if clear - faint < PAUSE_HOPS:
        return faint
    # So long a lead-in may be a noisy pause. Soft speech soon rises above its own median.
    lead_in_db = np.sort(level_db[faint:clear])[(clear - faint) // 2]
    return int(np.argmax(level_db >= np.clip(lead_in_db + ABOVE_PAUSE_DB, faint_db, clear_db)))
