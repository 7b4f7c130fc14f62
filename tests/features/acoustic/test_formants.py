"""Formants against the same recipe in NumPy and SciPy, which is free of openSMILE's rounding."""

import numpy as np
import pytest
import soundfile
from scipy.linalg import solve_toeplitz

from paravox.features.acoustic import formants, spectrum, waveform
from paravox.features.acoustic.timing import SHORT_FRAME_S, frame_of
from tests.features.acoustic.signals import speech


def by_eigenvalues(samples, frame):
    padding = (frame.fft_size - frame.length) // 2
    times = np.arange(220) * frame.length / 220 - padding
    waves = np.exp(2j * np.pi * np.outer(times, np.arange(110)) / frame.fft_size)
    found = np.zeros((frame.count(len(samples)), 3, 2))
    for t, row in enumerate(found):
        windowed = samples[t * frame.hop :][: frame.length] * np.hamming(frame.length)
        if windowed.any():
            y = (waves @ np.fft.rfft(windowed, frame.fft_size)[:110]).real
            r = np.correlate(y, y, "full")[219:231]
            roots = np.roots([1, *solve_toeplitz(r[:-1], r[1:])])
            pairs = np.c_[np.angle(roots) / 2, abs(np.log(abs(roots)))] * 11000 / np.pi
            lowest = sorted(tuple(pair) for pair in pairs if 50 <= pair[0] <= 5450)[:3]
            row[: len(lowest)] = lowest
    return found.reshape(-1, 6)


def errors_hz(signal, rate):
    samples, frame = waveform.quantise(signal), frame_of(SHORT_FRAME_S, rate)
    frames, hops = frame.count(len(samples)), spectrum.fold(samples, frame.hop)
    bins = spectrum.spectra(hops, frame, frames, low_bins=formants.count_bins(frame)).low_bins
    table = np.zeros((9, frames), np.float32)
    formants.find(bins, frame, np.arange(frames), table)
    return abs(table[[0, 1, 3, 4, 6, 7]].T - by_eigenvalues(samples, frame))


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_iteration_finds_the_eigenvalues(rate):
    signal = np.r_[speech(2, rate=rate), np.zeros(rate // 10)]

    assert np.mean(errors_hz(signal, rate) < 0.3) >= 0.995


def test_it_does_in_real_speech_with_its_near_silence_too(shared):
    files = sorted((shared / "corpora/ravdess").rglob("*.flac"))[::150]

    errors = np.vstack([errors_hz(*soundfile.read(file)) for file in files])
    assert np.mean(errors < 0.3) >= 0.999
