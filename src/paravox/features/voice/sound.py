"""A recording that can be read many times over, in excerpts, without being held in memory."""

import math
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from paravox.errors import InputError

_BYTES_IN_MEMORY = 2**25
_FRAMES_AT_ONCE = 128  # Their spectra stay in the processor's cache.
_SHORTEST_PIECE_S = 0.5
_PIECES_AT_ONCE = 16

Gain = Callable[[np.ndarray], np.ndarray]  # Of amplitude, at each frequency in Hz.


class Excerpt(NamedTuple):
    frames: slice
    samples: np.ndarray
    centres: np.ndarray  # For each frame, the first sample after its middle.


class Sound:
    """Mono samples. Sample i lies at (i + ½) / rate, and all around them lies their mean."""

    def __init__(self, blocks: Iterable[np.ndarray], rate: int) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.rate, self.length = rate, 0
        total, lowest, highest = 0.0, math.inf, -math.inf
        for block in filter(len, blocks):
            self._keep(block)
            self.length += len(block)
            total += float(block.sum(dtype=np.float64))
            lowest, highest = min(lowest, float(block.min())), max(highest, float(block.max()))
        self.duration_s = self.length / rate
        self.mean = total / max(self.length, 1)
        self.peak = max(highest - self.mean, self.mean - lowest)

    def _keep(self, block: np.ndarray) -> None:
        try:
            self._file.write(np.ascontiguousarray(block, np.float32).data)
        except OSError as error:
            raise InputError(
                f"its samples do not fit in {tempfile.gettempdir()} ({error.strerror}). Make room "
                "there, set TMPDIR to a larger disk, or analyse it in windows (--window)."
            ) from None

    def read(self, start: int, stop: int) -> np.ndarray:
        samples = np.full(stop - start, self.mean, np.float32)
        self._file.seek(max(start, 0) * samples.itemsize)
        self._file.readinto(samples[max(-start, 0) :].data)
        return samples

    def excerpts(self, times_s: np.ndarray, reach: int) -> Iterator[Excerpt]:
        """Yield the samples of frames that extend `reach` samples to both sides of rising times."""
        centres = np.floor(times_s * self.rate + 0.5).astype(np.int64)
        first = 0
        while first < len(centres):
            # Scattered frames must not bring in all that lies between them.
            near = int(np.searchsorted(centres, centres[first] + 10 * self.rate))
            frames = slice(first, min(first + _FRAMES_AT_ONCE, near))
            start, stop = centres[first] - reach, centres[frames.stop - 1] + reach
            yield Excerpt(frames, self.read(start, stop), centres[frames] - start)
            first = frames.stop

    def resampled(self, rate: int) -> "Sound":
        """Return the sound at another rate, with its spectrum whole up to the new half-rate.

        A usual resampler fades out below that, and linear prediction would spend poles on the fade.
        """
        return self if rate == self.rate else Sound(self._resample(rate), rate)

    def filtered(self, gain: Gain) -> "Sound":
        return Sound(self._resample(self.rate, gain), self.rate)

    def _resample(self, rate: int, gain: Gain | None = None) -> Iterator[np.ndarray]:
        """Cut off or weight the spectra of overlapping pieces, and drop their rims of 1/16."""
        common = math.gcd(rate, self.rate)
        units = 2 ** max(math.ceil(math.log2(_SHORTEST_PIECE_S * common / 16)), 0)
        margin, new_margin = units * self.rate // common, units * rate // common
        hop, length = 14 * margin, round(self.duration_s * rate)
        for start in range(0, self.length, _PIECES_AT_ONCE * hop):
            count = min(_PIECES_AT_ONCE, math.ceil((self.length - start) / hop))
            samples = self.read(start - margin, start + count * hop + margin)
            spectra = fft.rfft(sliding_window_view(samples, 16 * margin)[::hop], norm="forward")
            if gain:
                spectra *= gain(fft.rfftfreq(16 * margin, 1 / self.rate).astype(np.float32))
            pieces = fft.irfft(spectra, 16 * new_margin, norm="forward")
            yield pieces[:, new_margin:-new_margin].ravel()[: length - start // margin * new_margin]
