import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import spectrogram

from paravox.features import Feature, compute, spectrograms
from tests.sounds import voice

LIN, MEL = Feature("lin", "frames"), Feature("mel", "frames")


def corners_hz(name):
    if name == "lin":
        return np.linspace(0, 8000, 66)
    return 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 66) / 2595) - 1)


@pytest.mark.parametrize("feature", [LIN, MEL])
def test_bands_are_scipys_spectrogram_under_triangles(feature):
    signal = voice(10)
    hz, _, power = spectrogram(signal.astype(float), 16000, "hann", 640, 320, detrend=False)
    corners = corners_hz(feature.name)[:, None]
    rising = (hz - corners[:-2]) / (corners[1:-1] - corners[:-2])
    falling = (corners[2:] - hz) / (corners[2:] - corners[1:-1])
    bands = (np.minimum(rising, falling).clip(0) @ power).T

    (ours,) = compute(signal, 16000, [feature])

    assert (ours.shape, ours.dtype) == ((499, 64), np.float32)
    np.testing.assert_allclose(ours, (10 * np.log10(bands / bands.max())).clip(-75), atol=0.01)


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_a_tone_falls_in_its_band_at_any_rate(rate):
    centre_hz = 41 / 65 * rate / 2
    tone = np.sin(2 * np.pi * centre_hz * np.arange(rate) / rate).astype(np.float32)

    assert set(compute(tone, rate, [LIN])[0].argmax(axis=1)) == {40}


def test_silence_is_at_the_floor_throughout():
    assert (compute(np.zeros(4000, np.float32), 16000, [MEL])[0] == -75).all()


SIGNAL = voice(6) * np.linspace(0.1, 1, 96000, dtype=np.float32)


@given(st.lists(st.integers(0, len(SIGNAL)), max_size=6))
def test_a_stream_has_no_seams_wherever_its_blocks_are_cut(cuts):
    pieces = spectrograms.Spectrogram.stream(np.split(SIGNAL, sorted(cuts)), 16000, [MEL, LIN])
    mel, lin = map(np.concatenate, zip(*pieces, strict=True))

    np.testing.assert_array_equal(mel, compute(SIGNAL, 16000, [MEL])[0])
    np.testing.assert_array_equal(lin, compute(SIGNAL, 16000, [LIN])[0])
