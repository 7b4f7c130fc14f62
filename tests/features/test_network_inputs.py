import numpy as np
import scipy.fft
import scipy.signal

from paravox.features import Feature, columns, compute


def test_log_mel_bands_and_mfccs_follow_their_definitions():
    signal = (0.1 * np.random.default_rng(0).standard_normal(4000)).astype(np.float32)
    features = [Feature(name, "frames") for name in ("waveform", "log-mel", "mfcc")]
    emphasised = scipy.signal.lfilter([1, -0.97], 1, signal)
    power = np.abs(np.fft.rfft(emphasised[320:730] * np.hamming(410), 512)) ** 2
    mels = np.linspace(*2595 * np.log10(1 + np.array([64, 8000]) / 700), 42)
    corners, hz = 700 * (10 ** (mels / 2595) - 1), np.arange(257) * 31.25
    third_frame = [power @ np.interp(hz, corners[b : b + 3], [0, 1, 0]) for b in range(40)]

    waveform, bands, mfcc = arrays = compute(signal, 16000, features)

    np.testing.assert_array_equal(waveform[:, 0], signal)
    np.testing.assert_allclose(bands[2], np.log(third_frame), atol=1e-3)
    cepstra = scipy.fft.dct(bands)[:, :13] / np.sqrt(80)
    np.testing.assert_allclose(mfcc[:, :13], cepstra, atol=1e-4)
    slopes = np.polyfit(np.arange(5), mfcc[8:13, :26], 1)[0]
    np.testing.assert_allclose(mfcc[10, 13:], slopes, atol=1e-4)
    for feature, array in zip(features, arrays, strict=True):
        assert (array.dtype, array.shape[1]) == (np.float32, len(columns(feature)))
