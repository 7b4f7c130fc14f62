"""Samples that are already in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paravox.audio.decoder import BLOCK_VALUES
from paravox.audio.samples import checked_rate
from paravox.errors import InputError

_MOST_CHANNELS = 8


@dataclass(frozen=True, eq=False)
class Signal:
    """An array as a user gave it: (samples,), (samples, channels) or (channels, samples).

    Floats have full scale at 1, and integers are scaled by their type.
    """

    array: ArrayLike
    sampling_rate: int


class ArrayDecoder:
    def __init__(self, signal: Signal, channel: int | None) -> None:
        self.rate = checked_rate(signal.sampling_rate)
        if not (array := _numbers(signal.array)).size:
            raise InputError("it holds no samples.")
        self._frames = _by_frame(array, channel)
        self.frames: int | None = len(self._frames)
        self.channels = self._frames.shape[1]

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        frames = self._frames[first:last]
        is_ready = frames.dtype == np.float32 and self.channels == 1
        return iter([frames]) if is_ready else _float_blocks(frames)

    def close(self) -> None:
        pass


def float_frames(block: ArrayLike) -> Iterable[np.ndarray]:
    """Copy a block of live audio. It may be too short for its shape to tell which axis is time."""
    array = _numbers(block)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not 1 <= array.shape[1] <= _MOST_CHANNELS:
        raise InputError(
            f"a block has the shape {array.shape}. Give (samples,), or (samples, channels) with "
            f"up to {_MOST_CHANNELS} channels."
        )
    return _float_blocks(array)


def _numbers(signal: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(signal)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"it is not an array of samples ({error})") from None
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
