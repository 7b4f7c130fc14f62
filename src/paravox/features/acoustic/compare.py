"""ComParE 2016: 65 descriptors, their deltas and 6,373 functionals."""

import math
from collections.abc import Collection

import numpy as np

from paravox.features.acoustic import (
    auditory,
    jitter_shimmer,
    names,
    pitch,
    shape,
    smoothing,
    waveform,
)
from paravox.features.acoustic.excerpt import MEL_LOW_HZ, Contours, Excerpt, Overlap, Stages
from paravox.features.acoustic.functionals import Selection, Summary
from paravox.features.acoustic.functionals.temporal import MOST_SEGMENTS, runs
from paravox.features.acoustic.timing import HOP_S, LONG_FRAME_S, SHORT_FRAME_S, frame_of
from paravox.features.base import Feature, Level
from paravox.simd import kernel

_SEARCH = pitch.Search(math.log2(52), math.log2(620), horizon=30)
_PERIOD_TOLERANCE = 0.25

# Where each descriptor, or each run of them, starts. A table of contours has the deltas below.
_F0, _JITTER, _LOUDNESS, _RASTA_MEAN, _RMS, _ZCR, _RASTA, _SHAPE, _MFCC, _DESCRIPTORS = (
    0, 2, 6, 7, 8, 9, 10, 36, 51, 65,
)  # fmt: skip


class Analyser:
    """Turns the excerpts of one signal into rows."""

    def __init__(self, rate: int, levels: Collection[Level]) -> None:
        self._levels = levels
        self._pitch = pitch.Tracker(_SEARCH)
        self._periods = jitter_shimmer.Matcher(frame_of(LONG_FRAME_S, rate), _PERIOD_TOLERANCE)
        self._rasta = auditory.Rasta(auditory.bank(frame_of(SHORT_FRAME_S, rate), MEL_LOW_HZ))
        self._overlap = Overlap()
        self._delta_divisor = 10.0
        self._tables: list[np.ndarray] = []

    @property
    def next_frame(self) -> int:
        return self._pitch.decided

    def feed(self, excerpt: Excerpt, stages: Stages) -> dict[Level, np.ndarray]:
        contours, start, stop = self._overlap.extend(self._describe(excerpt, stages), excerpt.ends)
        table = np.empty((2 * _DESCRIPTORS, contours.values.shape[1] + 3), np.float32)
        # The smoothed contours outlast the long frames by one, and the deltas by three.
        frames_stop = stop or contours.long_frames + 1
        deltas_stop = stop or contours.long_frames + 3
        self._delta_divisor = _smooth(*contours, start, deltas_stop, self._delta_divisor, table)
        rows: dict[Level, np.ndarray] = {
            "frames": table[:_DESCRIPTORS, start:frames_stop].T,
            "deltas": table[_DESCRIPTORS:, start:deltas_stop].T,
        }
        if "functionals" in self._levels:
            self._tables.append(table[:, start:deltas_stop])
            if excerpt.ends:
                whole = np.concatenate(self._tables, axis=1) if excerpt.first else table
                self._tables.clear()
                rows["functionals"] = _functionals(
                    whole,
                    excerpt.first + stages.long_frames,
                    excerpt.first + stages.short_frames,
                    self._pitch.decided,
                )
        return rows

    def _describe(self, excerpt: Excerpt, stages: Stages) -> Contours:
        """Return the raw descriptors of the frames whose pitch this excerpt settles."""
        raw, start = stages.new_table(_DESCRIPTORS), self.next_frame - excerpt.first
        self._pitch.advance(
            stages.peaks, excerpt.first, stages.long_frames, excerpt.ends, raw[_F0:_JITTER]
        )
        decided = self.next_frame - excerpt.first
        long, short = (stages.long_frames, stages.short_frames) if excerpt.ends else (decided,) * 2

        self._periods.measure(excerpt.samples, raw[_F0], start, long, raw[_JITTER:_LOUDNESS])
        raw[_LOUDNESS], raw[_MFCC:] = stages.auditory.loudness, stages.auditory.mfccs
        self._rasta.filter(
            stages.auditory.log_bands, start, short, raw[_RASTA:_SHAPE], raw[_RASTA_MEAN]
        )
        np.sqrt(stages.energy, out=raw[_RMS, : stages.short_frames])
        waveform.zero_crossing_rates(
            excerpt.samples, stages.long.length, stages.long.hop, raw[_ZCR, :long]
        )
        shape.describe(stages.magnitudes, stages.short, raw[_SHAPE:_MFCC])
        return Contours(raw[:, start:short], long - start, decided - start)


@kernel
def _smooth(
    raw: np.ndarray,
    frames: int,
    decided: int,
    start: int,
    stop: int,
    divisor: float,
    table: np.ndarray,
) -> float:
    """Fill `table` with the smoothed contours and their deltas. Return the voicing's divisor."""
    smoothed, deltas, short_frames = table[:_DESCRIPTORS], table[_DESCRIPTORS:], raw.shape[1]
    for row in range(_LOUDNESS):
        smoothing.smooth_nonzero(raw[row, :frames], decided if row >= _JITTER else 0, smoothed[row])
    for row in range(_LOUDNESS, _DESCRIPTORS):
        smoothing.smooth(raw[row, : frames if row == _ZCR else short_frames], smoothed[row])
        if row == _ZCR and frames == 1:
            smoothed[row, 0] = smoothing.mean(raw[row, 0], raw[row, 0], np.float32(0))
        seen = frames if row < _RASTA else short_frames
        smoothing.differentiate(smoothed[row, : seen + 1], seen, deltas[row])
    return smoothing.differentiate_nonzero(
        smoothed[:_LOUDNESS], frames, decided, start, stop, divisor, deltas
    )


def _selection(block: str, *, drop_zeros: bool = False, frames_per_unit: float = 1) -> Selection:
    contours, functionals = names.COMPARE_BLOCKS[block]
    rows = [names.COMPARE_CONTOURS.index(contour) for contour in contours]
    return Selection(rows, functionals, drop_zeros, frames_per_unit)


_SUMMARY = Summary(
    _selection("energy"),
    _selection("spectral"),
    _selection("voicing", drop_zeros=True),
    _selection("peaks", frames_per_unit=1 / HOP_S),
    _selection("delta peaks"),
)
_SEGMENTS_AT = names.columns(Feature("compare")).index("F0final_sma_ff0_nnz")


def _functionals(table: np.ndarray, long: int, short: int, decided: int) -> np.ndarray:
    """Return the one row of functionals. Each block has as many frames as in openSMILE."""
    decided = decided or long
    values = _SUMMARY(table, [long - 2, short - 2, decided - 2, long, long - 2])
    voiced = table[_F0, :decided] != 0
    segments = [np.count_nonzero(voiced) / decided, *runs(voiced, MOST_SEGMENTS)[1:]]
    before, after = values[:_SEGMENTS_AT], values[_SEGMENTS_AT:]
    return np.concatenate([before, segments, after], dtype=np.float32)[None]
