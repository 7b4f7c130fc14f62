"""The 17 descriptors of the INTERSPEECH 2013 Vocalization challenge, on 25 ms frames."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

from paravox.features.acoustic import auditory, fft, spectrum, waveform
from paravox.features.acoustic.excerpt import Excerpt
from paravox.features.acoustic.timing import VOC_FRAME_S, frame_of
from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    any_lane,
    helper,
    kernel,
    lanes,
    log,
    narrow,
    ratio,
    scratch,
    where,
)

_PRE_EMPHASIS = 0.97
_HIGHEST_F0_HZ = 500
_VOICED_FROM = 0.55
_ENERGY, _VOICING, _HNR, _F0, _ZCR, _DESCRIPTORS = range(12, 18)  # The MFCCs come first.
_ROWS_AT_ONCE = 10_000
_BYTES_IN_MEMORY = 2**24


class Analyser:
    """Turns the excerpts of one signal into rows.

    The MFCCs lose their mean over the whole signal, so no row is final before its end. Until then
    the rows wait in a temporary file, if they are many.
    """

    def __init__(self, rate: int) -> None:
        self._frame = frame_of(VOC_FRAME_S, rate)
        self._waiting = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._mfcc_sums = np.zeros(_ENERGY)
        self._pitch_memory = np.zeros(3)
        self.next_frame = 0

    def feed(self, excerpt: Excerpt) -> None:
        hop = self._frame.hop
        samples = excerpt.samples[(self.next_frame - excerpt.first) * hop :]
        if frames := self._frame.count(len(samples)):
            table = self._describe(samples, hop, frames)
            self._mfcc_sums += table[:_ENERGY].sum(axis=1, dtype=np.float64)
            self._waiting.write(table.T.tobytes())
            self.next_frame += frames

    def rows(self) -> Iterator[np.ndarray]:
        """Yield all rows, once the last excerpt has been fed."""
        offsets = np.zeros(_DESCRIPTORS, np.float32)
        offsets[:_ENERGY] = self._mfcc_sums / self.next_frame
        self._waiting.seek(0)
        while data := self._waiting.read(_ROWS_AT_ONCE * offsets.nbytes):
            yield np.frombuffer(data, np.float32).reshape(-1, _DESCRIPTORS) - offsets

    def close(self) -> None:
        self._waiting.close()

    def _describe(self, samples: np.ndarray, hop: int, frames: int) -> np.ndarray:
        frame, size = self._frame, self._frame.fft_size
        emphasised = np.empty(len(samples), np.float32)
        firsts = np.zeros(len(samples) // hop + LANES, np.float32)
        _emphasise(samples, hop, emphasised, firsts)
        hops = spectrum.fold(emphasised, hop)
        magnitudes = spectrum.spectra(hops, frame, frames, firsts=firsts).magnitudes

        table = np.empty((_DESCRIPTORS, len(magnitudes) * LANES), np.float32)
        table[:_ENERGY] = auditory.analyse(magnitudes, auditory.bank(frame, 0)).mfccs[:_ENERGY]
        energy = table[_ENERGY, :frames]
        waveform.mean_squares(samples, frame.length, hop, energy)
        np.log(np.maximum(energy * (frame.length * waveform.FULL_SCALE**2), 1), out=energy)
        waveform.zero_crossing_rates(samples, frame.length, hop, table[_ZCR, :frames])

        # openSMILE's float32 here decides the shortest lag at the usual rates.
        lag_s = float(np.float32(VOC_FRAME_S * (size / frame.length))) / size
        _find_periods(magnitudes, lag_s, fft.plan(size), scratch(3, size), table)
        _follow_pitch(table[_F0, :frames], self._pitch_memory)
        return table[:, :frames]


@kernel
def _emphasise(samples: np.ndarray, hop: int, out: np.ndarray, firsts: np.ndarray) -> None:
    """Filter the samples into `out`. A frame's first sample stands in for the one before it."""
    for t, sample in enumerate(samples[::hop]):
        firsts[t] = sample - _PRE_EMPHASIS * sample
    out[0] = firsts[0]
    for i in range(len(samples) - 1):
        out[i + 1] = samples[i + 1] - _PRE_EMPHASIS * samples[i]


@kernel
def _find_periods(
    magnitudes: np.ndarray, lag_s: float, plan: fft.Plan, work: np.ndarray, table: np.ndarray
) -> None:
    """Fill the rows of voicing, HNR and F0, the last with each frame's own guess."""
    bins, shortest = magnitudes.shape[1], int(1 / (_HIGHEST_F0_HZ * lag_s))
    correlation, cepstrum = lanes(work[0, :bins]), lanes(work[1, :bins])
    for group in range(len(magnitudes)):
        spectrum.square(lanes(magnitudes[group]), correlation)
        for k in range(bins):
            cepstrum[k] = _log1p(correlation[k])
        fft.invert(correlation, plan, work[2])
        fft.invert(cepstrum, plan, work[2])

        r, c = lanes(work[0, : bins - 1]), lanes(work[1, : bins - 1])
        voicing = _voicing(r, shortest)
        period, periodic = _first_cepstral_peak(c, r, shortest)
        noise = abs(r[0]) - periodic
        out = lanes(table, group * LANES)
        out[_VOICING] = voicing
        out[_HNR] = 10 * log(where(noise == 0, 1e20, max(periodic / noise, 1e-11)))
        out[_F0] = where(voicing >= _VOICED_FROM, ratio(narrow(1 / lag_s), period), 0)


@helper
def _log1p(x: Lanes) -> Lanes:
    rounded = 1 + x
    return log(rounded) + where(x < 1, x - (rounded - 1), 0)


@helper
def _voicing(r: Strip, shortest: int) -> Lanes:
    """Return the highest value that the autocorrelation rises to, as a share of lag 0."""
    highest = abs(r[len(r) - 1])
    for lag in range(shortest, len(r)):
        highest = max(highest, where(abs(r[lag]) > abs(r[lag - 1]), abs(r[lag]), 0))
    return ratio(highest, abs(r[0]))


@helper
def _first_cepstral_peak(c: Strip, r: Strip, shortest: int) -> tuple[Lanes, Lanes]:
    """Return the lag of the first peak that stands out, or 0, and the autocorrelation there."""
    highest, sizes = -np.inf, 0.0
    for lag in range(len(c)):
        sizes += abs(c[lag])
        if lag > shortest:
            highest = max(highest, c[lag])
    threshold = 0.6 * (highest + sizes / len(c))
    period, periodic = narrow(0), abs(r[0])
    for lag in range(len(c) - 2, shortest + 1, -1):
        if any_lane(c[lag] > threshold):
            is_peak = c[lag] > max(max(c[lag - 1], c[lag + 1]), threshold)
            period, periodic = where(is_peak, lag, period), where(is_peak, abs(r[lag]), periodic)
    return period, periodic


@kernel
def _follow_pitch(f0: np.ndarray, memory: np.ndarray) -> None:
    """Replace outliers by a running mean, drop lone voiced frames, and average: one frame late."""
    usual, earlier, previous = memory[0], memory[1], memory[2]
    for t in range(len(f0)):
        guess = current = np.float64(f0[t])
        if guess > 0:
            usual = usual if usual else guess
            if 0.6 * usual < guess < 1.4 * usual:
                usual = 0.7 * usual + 0.3 * guess
            else:
                current, usual = usual, 0.9 * usual + 0.1 * guess
        if previous and earlier:
            f0[t] = (previous + earlier) / 2
        else:
            f0[t] = previous if current else 0
        earlier, previous = previous, current
    memory[0], memory[1], memory[2] = usual, earlier, previous
