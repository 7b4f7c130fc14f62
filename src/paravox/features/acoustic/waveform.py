"""The samples as 16-bit integers, and what is measured on them without a window."""

import numpy as np

from paravox.errors import InputError
from paravox.simd import helper, kernel

FULL_SCALE = 32767


def quantise(signal: np.ndarray) -> np.ndarray:
    """Return a float signal as int16, cut towards zero and clipped at full scale."""
    readable = np.ascontiguousarray(signal, np.float32).view()
    readable.flags.writeable = False  # A writable array would be compiled for separately.
    samples = np.empty(len(readable), np.int16)
    if not _quantise(readable, samples):
        raise InputError("The signal holds NaN or infinite samples. Repair or remove them.")
    return samples


@kernel
def _quantise(signal: np.ndarray, samples: np.ndarray) -> bool:
    finite = True
    for i in range(len(signal)):
        finite &= abs(signal[i]) < np.float32(np.inf)
        scaled = signal[i] * np.float32(32768)
        samples[i] = np.int32(min(max(scaled, np.float32(-32768)), np.float32(FULL_SCALE)))
    return finite


@kernel
def mean_squares(samples: np.ndarray, length: int, hop: int, out: np.ndarray) -> None:
    """Fill `out` with the mean square of each frame; a full-scale square wave has 1."""
    for t in range(len(out)):
        frame = samples[t * hop : t * hop + length]
        total = 0
        for i in range(length):
            total += frame[i] * frame[i]
        out[t] = total / (length * FULL_SCALE**2)


@kernel
def zero_crossing_rates(samples: np.ndarray, length: int, hop: int, out: np.ndarray) -> None:
    """Fill `out` with the crossings per sample of each frame."""
    count = _count_crossings(samples[:length])
    for t in range(len(out)):
        out[t] = count / length
        if t + 1 < len(out):
            start, stop = t * hop, t * hop + length
            count -= _count_crossings(samples[start : start + hop + 2])
            count += _count_crossings(samples[stop - 2 : stop + hop])


@helper
def _count_crossings(x: np.ndarray) -> np.int16:
    """Count the crossings at all samples but the first and last. A run of zeros counts in full."""
    count = np.int16(0)  # The narrower the count, the more samples at a time.
    for i in range(len(x) - 2):
        before, sample, after = x[i], x[i + 1], x[i + 2]
        changes = ((before < 0) & (sample > 0)) | ((before > 0) & (sample < 0))
        grazes = ((before < 0) & (after < 0)) | ((before > 0) & (after > 0))
        count = np.int16(count + (changes | ((sample == 0) & ~grazes)))
    return count
