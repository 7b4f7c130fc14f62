"""An excerpt of a signal, the stages that the sets share, and the raw contours made from it."""

from typing import NamedTuple

import numpy as np

from paravox.features.acoustic import auditory, spectrum, subharmonics, waveform
from paravox.features.acoustic.timing import LONG_FRAME_S, SHORT_FRAME_S, frame_of

MEL_LOW_HZ = 20


class Excerpt(NamedTuple):
    samples: np.ndarray  # int16
    rate: int
    first: int  # The number, in the whole signal, of the frame that it starts with.
    ends: bool  # Whether the signal ends with it.


class Stages:
    """What ComParE and eGeMAPS both need of an excerpt."""

    def __init__(self, excerpt: Excerpt, low_bins: int) -> None:
        samples, rate = excerpt.samples, excerpt.rate
        self.short, self.long = frame_of(SHORT_FRAME_S, rate), frame_of(LONG_FRAME_S, rate)
        self.short_frames = self.short.count(len(samples))
        self.long_frames = self.long.count(len(samples))

        hops = spectrum.fold(samples, self.short.hop)
        # Only eGeMAPS, for which the low bins are, reads the long spectra again.
        self.peaks, self.long_magnitudes = subharmonics.find_peaks(
            hops, self.long, self.long_frames, keep_spectra=low_bins > 0
        )
        self.magnitudes, self.low_bins = spectrum.spectra(
            hops, self.short, self.short_frames, low_bins=low_bins
        )
        self.auditory = auditory.analyse(self.magnitudes, auditory.bank(self.short, MEL_LOW_HZ))
        self.energy = np.empty(self.short_frames, np.float32)
        waveform.mean_squares(samples, self.short.length, self.short.hop, self.energy)

    def new_table(self, rows: int) -> np.ndarray:
        """Return zeros with a column for each short frame, and more to fill the last lanes."""
        return np.zeros((rows, len(self.auditory.loudness)), np.float32)


class Contours(NamedTuple):
    """Descriptors before smoothing, as (descriptor, frame). Only at a signal's end are there
    fewer long frames than short ones, and frames that the pitch search has left open."""

    values: np.ndarray
    long_frames: int
    decided: int


def join(pieces: list[Contours]) -> Contours:
    before = sum(piece.values.shape[1] for piece in pieces[:-1])
    values = np.concatenate([piece.values for piece in pieces], axis=1)
    return Contours(values, before + pieces[-1].long_frames, before + pieces[-1].decided)


class Overlap:
    """Hands on each piece of the contours with the end of the one before, for smoothing."""

    # A delta reaches three frames to each side, and the last decided frame is smoothed specially.
    _MARGIN = 4

    def __init__(self) -> None:
        self._tail: list[Contours] = []

    def extend(self, piece: Contours, ends: bool) -> tuple[Contours, int, int | None]:
        """Return the longer contours, and the range of their frames that is new and final."""
        contours, start = join([*self._tail, piece]), self._MARGIN if self._tail else 0
        self._tail = [Contours(contours.values[:, -2 * self._MARGIN :], 0, 0)]
        return contours, start, None if ends else contours.decided - self._MARGIN
