"""Decoded samples to mono float32 at one rate.

Files, segments, streams and arrays all pass through a `Mixer`, and nothing here depends on where
the blocks are cut, so the same samples always give the same values.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import soxr

from paravox.errors import InputError

RATE = 16000
SHORTEST_S = 0.060  # Of a clip that can be analysed: one frame of the pitch analysis.
LOWEST_RATE, HIGHEST_RATE = 1000, 768_000

# Samples beyond full scale are clipped; but this far beyond it they are in another unit.
_HIGHEST_PEAK = 100.0

# The power of the channels' sum, over the sum of their powers: 1 if they are unrelated, 2 for
# equal stereo channels, and 0 if one is the other inverted.
_LEAST_MIX_POWER = 0.05
_AUDIBLE_POWER = 1e-5


@dataclass(frozen=True, slots=True)
class Audio:
    """Mono float32 samples within [-1, 1]. They may be a caller's own array: never write to it."""

    samples: np.ndarray
    rate: int
    original_rate: int
    clipped: bool = False  # Whether it had samples beyond full scale.

    def at(self, rate: int) -> "Audio":
        if rate == self.rate:
            return self
        samples = join(_resampled(iter([self.samples]), self.rate, rate))
        return replace(self, samples=samples, rate=rate)


def checked_rate(rate: object) -> int:
    if not isinstance(rate, Real) or not LOWEST_RATE <= float(rate) <= HIGHEST_RATE or rate % 1:
        found = repr(rate) if isinstance(rate, str) else rate
        raise InputError(
            f"a sample rate of {found} Hz is not one of audio. It must be a whole number "
            f"from {LOWEST_RATE} to {HIGHEST_RATE}, such as {RATE}."
        )
    return int(float(rate))


def span(seconds: float, rate: int) -> int:
    """Return a duration in samples. Halves round up, and the odd quotient is openSMILE's.

    >>> span(0.01, 22050)
    221
    """
    return math.floor(seconds / (1 / rate) + 0.5)


def convert(
    blocks: Iterable[np.ndarray],
    original_rate: int,
    rate: int,
    channel: int | None,
    on_clipping: Callable[[], object],
) -> Iterator[np.ndarray]:
    """Turn float32 blocks of shape (frames, channels) into mono blocks at `rate`, none empty."""
    mono = Mixer(original_rate, channel, on_clipping).whole(blocks)
    return mono if rate == original_rate else _resampled(mono, original_rate, rate)


def join(blocks: Iterator[np.ndarray]) -> np.ndarray:
    first = next(blocks, np.empty(0, np.float32))
    if (second := next(blocks, None)) is None:
        return first
    # A bytearray grows in place, where np.concatenate would hold everything twice.
    joined = bytearray(first.data)
    joined += second.data
    for block in blocks:
        joined += block.data
    return np.frombuffer(joined, np.float32)


@dataclass
class Mixer:
    """Checks one recording's blocks of shape (frames, channels) in turn, and makes them mono."""

    rate: int
    channel: int | None
    on_clipping: Callable[[], object]
    _frames: int = 0
    _power_apart: float = 0.0
    _power_together: float = 0.0

    def mono(self, block: np.ndarray) -> np.ndarray:
        if self.channel is not None:
            block = _one_channel(block, self.channel)
        if _beyond_full_scale(block, self._frames, self.rate):
            block = block.clip(-1, 1)
            self.on_clipping()
        self._frames += len(block)
        if block.shape[1] == 1:
            return np.ascontiguousarray(block[:, 0])
        total = block[:, 0] + block[:, 1]
        for other in block.T[2:]:
            total += other
        self._power_apart += float(np.einsum("ij,ij->", block, block))
        self._power_together += float(np.einsum("i,i->", total, total))
        # A long recording need not be read to its end to be refused.
        if self._frames > 60 * self.rate and self._power_apart > _AUDIBLE_POWER * self._frames:
            _check_mix(self._power_together, self._power_apart)
        total /= block.shape[1]
        return total

    def whole(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        yield from map(self.mono, blocks)
        if self._frames == 0:
            raise InputError("it holds no samples.")
        _check_mix(self._power_together, self._power_apart)


def _one_channel(block: np.ndarray, channel: int) -> np.ndarray:
    if not 0 <= channel < block.shape[1]:
        raise InputError(f"there is no channel {channel}: it has {block.shape[1]}, counted from 0.")
    return block[:, channel : channel + 1]


def _beyond_full_scale(block: np.ndarray, frames_before: int, rate: int) -> bool:
    peak = max(block.max(), -block.min())
    if peak <= 1:
        return False
    if not np.isfinite(peak):
        frame = frames_before + np.isfinite(block).all(axis=1).argmin()
        raise InputError(
            f"a sample at {frame / rate:.3f} s is NaN or infinite. Repair the step that wrote it."
        )
    if peak > _HIGHEST_PEAK:
        raise InputError(
            f"its floating-point samples reach {peak:g}, but full scale is 1. If they are "
            "16-bit values, divide them by 32768 or store them as int16."
        )
    return True


def _check_mix(power_together: float, power_apart: float) -> None:
    if power_together < _LEAST_MIX_POWER * power_apart:
        raise InputError(
            "its channels cancel each other when mixed to mono, because one is inverted. "
            "Keep one channel only (`extract` has --channel)."
        )


def _resampled(blocks: Iterator[np.ndarray], original_rate: int, rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(original_rate, rate, 1)
    block = next(blocks, None)
    while block is not None:
        following = next(blocks, None)
        resampled = resampler.resample_chunk(block, last=following is None)
        if len(resampled):
            # The filter rings past full scale around loud peaks.
            yield resampled.clip(-1, 1, out=resampled)
        block = following
