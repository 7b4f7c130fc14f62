"""Samples that are already in memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from paravox.audio.decoder import BLOCK_VALUES
from paravox.audio.samples import RATE, Audio, checked_rate, convert, join
from paravox.errors import InputError

_MOST_CHANNELS = 8


def from_array(
    signal: ArrayLike,
    sampling_rate: int,
    *,
    rate: int | None = RATE,
    channel: int | None = None,
    name: str = "The signal",
) -> Audio:
    """Bring a signal to mono float32 at `rate` (None: as it is), exactly as if it were a file.

    The shape is (samples,), (samples, channels) or (channels, samples). Floats have full scale
    at 1, and integers are scaled by their type. Messages start with `name`.

    >>> from_array(np.array([0, 16384, -32768], np.int16), 16000).samples
    array([ 0. ,  0.5, -1. ], dtype=float32)
    """
    try:
        original_rate = checked_rate(sampling_rate)
        rate = original_rate if rate is None else checked_rate(rate)
        frames = _by_frame(_numbers(signal), channel)
        is_ready = frames.dtype == np.float32 and frames.shape[1] == 1 and rate == original_rate
        blocks = [frames] if is_ready else _float_blocks(frames)
        return Audio(join(convert(blocks, original_rate, rate, channel)), rate, original_rate)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _numbers(signal: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(signal)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"it is not an array of samples ({error})") from None
    if array.size == 0:
        raise InputError("it holds no samples.")
    if array.dtype.kind not in "fiu":
        raise InputError(f"its type is {array.dtype}, but samples are floats or integers.")
    if array.dtype.kind != "f" and array.itemsize > 4:
        raise InputError(
            f"its type is {array.dtype}, which does not tell where full scale is. "
            "Give it the recording's own type, such as int16, or floats from -1 to 1."
        )
    return array


def _by_frame(array: np.ndarray, channel: int | None) -> np.ndarray:
    """Return a view of shape (frames, channels)."""
    if array.ndim and array.size == max(array.shape):
        return array.reshape(-1, 1)
    if array.ndim == 2 and min(array.shape) <= _MOST_CHANNELS < max(array.shape):
        if len(array) > _MOST_CHANNELS:
            return array
        # More than two rows are as likely a batch of clips, which must not be mixed.
        if len(array) == 2 or channel is not None:
            return array.T
    raise InputError(
        f"the shape {array.shape} is not clearly that of one recording. Give (samples,), "
        f"(2, samples), or (samples, channels) with up to {_MOST_CHANNELS} channels; "
        "and several clips as a list of arrays."
    )


def _float_blocks(frames: np.ndarray) -> Iterator[np.ndarray]:
    step = BLOCK_VALUES // frames.shape[1]
    for first in range(0, len(frames), step):
        with np.errstate(over="ignore"):  # What overflows is refused as infinite.
            block = frames[first : first + step].astype(np.float32)
        if frames.dtype.kind != "f":
            block /= 2 ** (8 * frames.itemsize - 1)
        if frames.dtype.kind == "u":
            block -= 1
        yield block
