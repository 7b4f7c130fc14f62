"""eGeMAPSv02: 25 descriptors and 88 functionals. GeMAPSv01b is some of their columns."""

import math
from collections.abc import Collection

import numpy as np

from paravox.features.acoustic import (
    formants,
    harmonics,
    jitter_shimmer,
    pitch,
    smoothing,
    spectral_balance,
)
from paravox.features.acoustic.excerpt import Contours, Excerpt, Overlap, Stages, join
from paravox.features.acoustic.functionals import Selection, Summary
from paravox.features.acoustic.functionals.temporal import runs
from paravox.features.acoustic.names import EGEMAPS_BLOCKS
from paravox.features.acoustic.timing import HOP_S, LONG_FRAME_S, frame_of
from paravox.features.base import Level
from paravox.simd import kernel

_SEARCH = pitch.Search(math.log2(55), math.log2(1000), horizon=40)
_PERIOD_TOLERANCE = 0.10
_LOWEST_NOTE_HZ = 27.5
_MOST_SEGMENTS = 1000

# Where each raw descriptor, or each run of them, starts. The energy is no column of the frames.
_LOUDNESS, _BALANCE, _FLUX, _MFCC, _F0, _JITTER, _SHIMMER, _HNR, _FORMANTS, _ENERGY = (
    0, 1, 5, 6, 10, 11, 12, 13, 16, 25,
)  # fmt: skip
# The same for the contours that the functionals see, which follow the order of their columns.
_PITCH, _PLAIN, _QUALITY, _VOICED, _UNVOICED, _CONTOURS = 0, 1, 7, 21, 30, 35


class Analyser:
    """Turns the excerpts of one signal into rows."""

    def __init__(self, rate: int, levels: Collection[Level]) -> None:
        self._levels = levels
        self._pitch = pitch.Tracker(_SEARCH)
        self._periods = jitter_shimmer.Matcher(frame_of(LONG_FRAME_S, rate), _PERIOD_TOLERANCE)
        self._overlap = Overlap()
        self._pieces: list[Contours] = []

    @property
    def next_frame(self) -> int:
        return self._pitch.decided

    def feed(self, excerpt: Excerpt, stages: Stages) -> dict[Level, np.ndarray]:
        piece = self._describe(excerpt, stages)
        rows: dict[Level, np.ndarray] = {}
        if "frames" in self._levels:
            contours, start, stop = self._overlap.extend(piece, excerpt.ends)
            table = np.empty((_ENERGY, contours.values.shape[1]), np.float32)
            _smooth(*contours, table)
            rows["frames"] = table[:, start : stop or contours.long_frames + 1].T
        if "functionals" in self._levels:
            self._pieces.append(piece)
            if excerpt.ends:
                rows["functionals"] = _functionals(join(self._pieces))
        return rows

    def _describe(self, excerpt: Excerpt, stages: Stages) -> Contours:
        """Return the raw descriptors of the frames whose pitch this excerpt settles."""
        raw, voice = stages.new_table(_ENERGY + 1), stages.new_table(6)
        f0, start = voice[0], self.next_frame - excerpt.first
        self._pitch.advance(
            stages.peaks, excerpt.first, stages.long_frames, excerpt.ends, voice[:2]
        )
        decided = self.next_frame - excerpt.first
        long, short = (stages.long_frames, stages.short_frames) if excerpt.ends else (decided,) * 2

        raw[_LOUDNESS], raw[_MFCC:_F0] = stages.auditory.loudness, stages.auditory.mfccs[:4]
        raw[_ENERGY, : stages.short_frames] = stages.energy
        spectral_balance.describe(stages.magnitudes, stages.short, raw[_BALANCE:_MFCC])
        self._periods.measure(excerpt.samples, f0, start, long, voice[2:])
        _to_log_scales(f0, voice[2], voice[4], raw)

        voiced = np.flatnonzero(f0)
        # The functionals see no formant of an unvoiced frame.
        wanted = np.arange(start, long) if "frames" in self._levels else voiced
        table = raw[_FORMANTS:_ENERGY]
        formants.find(stages.low_bins, stages.short, wanted, table)
        table[2::3] = harmonics.NO_LEVEL_DB
        harmonics.measure(stages.long_magnitudes, stages.long, f0, voiced, table, raw[_HNR:])
        return Contours(raw[:, start:short], long - start, decided - start)


@kernel
def _to_log_scales(
    f0: np.ndarray, jitter: np.ndarray, shimmer: np.ndarray, raw: np.ndarray
) -> None:
    for t in range(len(f0)):
        if f0[t] > 0:
            raw[_F0, t] = 12 * math.log2(f0[t] / _LOWEST_NOTE_HZ)
            raw[_JITTER, t], raw[_SHIMMER, t] = jitter[t], 20 * math.log10(1.0 + shimmer[t])


@kernel
def _smooth(raw: np.ndarray, frames: int, decided: int, table: np.ndarray) -> None:
    for row in range(_F0):
        smoothing.smooth(raw[row], table[row])
    for row in range(_F0, _ENERGY):
        smoothing.smooth_nonzero(raw[row, :frames], decided, table[row])


@kernel
def _smooth_parts(
    raw: np.ndarray, voiced: np.ndarray, unvoiced: np.ndarray, decided: int, out: np.ndarray
) -> None:
    """Fill `out`, which holds zeros, with the contours that the functionals see.

    `voiced` and `unvoiced` are the long frames of `raw`, with zeros in those of the other kind.
    """
    frames = voiced.shape[1]
    smoothing.smooth(raw[_LOUDNESS], out[_PLAIN])
    for row in range(_FLUX, _F0):
        smoothing.smooth(raw[row], out[_PLAIN + 1 + row - _FLUX])

    kept = decided if decided else frames
    for row in range(_JITTER, _ENERGY):
        is_amplitude = row >= _FORMANTS and (row - _FORMANTS) % 3 == 2
        x = raw[row] if is_amplitude else voiced[row]
        smoothing.smooth_nonzero(x[:kept], 0, out[_QUALITY + row - _JITTER, :kept])
    for row in range(_BALANCE, _F0):
        x, smoothed = voiced[row], out[_VOICED + row - _BALANCE]
        if decided:
            smoothing.smooth_nonzero(x, 0, smoothed[:decided])
            continue
        for t in range(frames):  # With no frame decided, openSMILE cannot look ahead.
            smoothed[t] = smoothing.nonzero_mean(smoothing.at(x, t - 1), x[t], x[t])

    # With no frame decided, it sees only the first of the pitch and of the unvoiced contours.
    seen, kept = (frames, decided) if decided else (1, 1)
    smoothing.smooth_nonzero(voiced[_F0, :seen], 0, out[_PITCH, :kept])
    for row in range(_BALANCE, _MFCC):
        smoothing.smooth_nonzero(unvoiced[row, :seen], 0, out[_UNVOICED + row - _BALANCE, :kept])


_JOBS = (
    Selection([_PITCH], EGEMAPS_BLOCKS["pitch"].functionals, drop_zeros=True),
    Selection([_PLAIN], EGEMAPS_BLOCKS["loudness"].functionals),
    Selection(range(_PLAIN + 1, _QUALITY), EGEMAPS_BLOCKS["spectral"].functionals),
    Selection(range(_QUALITY, _UNVOICED), EGEMAPS_BLOCKS["voiced"].functionals, drop_zeros=True),
    Selection(range(_UNVOICED, _CONTOURS), EGEMAPS_BLOCKS["unvoiced"].functionals, drop_zeros=True),
    Selection([_PLAIN], ["peaksPerSec"]),
)
_SUMMARY = Summary(*_JOBS)


def _functionals(contours: Contours) -> np.ndarray:
    raw, long_frames, decided = contours
    frames, long, is_voiced = raw.shape[1], raw[:, :long_frames], raw[_F0, :long_frames] > 0
    voiced_part = long * is_voiced.astype(np.float32)
    table = np.zeros((_CONTOURS, frames), np.float32)
    _smooth_parts(raw, voiced_part, long - voiced_part, decided, table)
    values = _SUMMARY(table, [frames] * len(_JOBS))

    voiced = is_voiced[:decided]
    count, voiced_mean, _, _, voiced_deviation = runs(voiced, _MOST_SEGMENTS)
    _, unvoiced_mean, _, _, unvoiced_deviation = runs(~voiced, _MOST_SEGMENTS)
    totals = [
        count / (max(decided, 1) * HOP_S),
        voiced_mean,
        voiced_deviation,
        unvoiced_mean,
        unvoiced_deviation,
        10 * math.log10(max(raw[_ENERGY].sum(dtype=np.float64) / frames, 1e-12)),
    ]
    return np.concatenate([values, totals], dtype=np.float32)[None]
