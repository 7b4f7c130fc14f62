"""Descriptors of signals whose answers are known beforehand."""

import numpy as np
import pytest

from paravox.features import feature_set
from paravox.features.acoustic import names
from paravox.features.base import Feature
from tests.features.acoustic.signals import buzz, table

RATE = 16000


def pulses(periods, heights):
    """Decaying 700 Hz rings, each as many samples long and as high as given."""
    rings = [
        np.exp(-np.arange(n) / 15) * np.sin(2 * np.pi * 700 / RATE * np.arange(n)) for n in periods
    ]
    return np.concatenate([height * ring for ring, height in zip(rings, heights, strict=True)])


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192000])
@pytest.mark.parametrize("hz", [110, 220, 440])
def test_each_set_finds_a_planted_pitch(hz, rate):
    signal = buzz(hz, 0.4, rate=rate)
    semitones = np.median(table(signal, "egemaps", rate=rate)["F0semitoneFrom27.5Hz_sma3nz"])

    assert np.median(table(signal, "compare", rate=rate)["F0final_sma"]) == pytest.approx(hz, 0.02)
    assert semitones == pytest.approx(12 * np.log2(hz / 27.5), abs=0.35)


def test_voc_finds_a_planted_pitch_one_frame_late():
    f0 = table(pulses([80] * 100, [0.5] * 100), "voc")["F0"]

    assert f0[0] == 0
    assert f0[1:] == pytest.approx(200)


def test_a_cry_above_620_hz_is_beyond_compare_but_not_egemaps():
    cry = buzz(800)

    assert table(cry, "compare")["F0final_sma"].max() <= 620
    assert np.median(table(cry, "egemaps")["F0semitoneFrom27.5Hz_sma3nz"]) == pytest.approx(
        58.3, 0.01
    )


def test_a_sine_has_its_textbook_level_crossings_and_centre():
    found = table(buzz(1000, harmonics=1), "compare")

    assert found["pcm_RMSenergy_sma"] == pytest.approx(0.2 / np.sqrt(2), 0.01)
    assert found["pcm_zcr_sma"] == pytest.approx(2 * 1000 / RATE, 0.02)
    assert found["pcm_fftMag_spectralCentroid_sma"] == pytest.approx(1000, 0.01)
    assert found["pcm_fftMag_spectralRollOff50.0_sma"] == pytest.approx(1000)


def test_two_sines_twenty_db_apart_give_that_balance():
    found = table(
        buzz(500, harmonics=1, noise=0) + buzz(3000, harmonics=1, noise=0) / 10, "egemaps"
    )

    assert found["alphaRatio_sma3"] == pytest.approx(-20, abs=0.1)
    assert found["hammarbergIndex_sma3"] == pytest.approx(20, abs=0.1)


def test_h1_h2_compares_the_second_harmonic_with_the_third():
    found = table(buzz(250), "egemaps")["logRelF0-H1-H2_sma3nz"]

    assert found == pytest.approx(20 * np.log10(3 / 2), abs=0.1)


def test_shimmer_is_the_planted_step_in_height():
    # Heights 0.42, 0.38, 0.42, ...: each differs from the next by 0.04, a tenth of their mean.
    found = table(pulses([100] * 160, [0.42, 0.38] * 80), "compare")

    assert np.median(found["shimmerLocal_sma"]) == pytest.approx(0.1, 0.02)
    assert np.median(found["jitterLocal_sma"]) < 1e-3


def test_jitter_grows_with_the_planted_unevenness_of_periods():
    def jitter(spread):
        periods = np.random.default_rng(0).normal(100, spread, 300).round().astype(int)
        planted = np.abs(np.diff(periods)).mean() / periods.mean()
        return table(pulses(periods, [0.4] * 300), "compare")["jitterLocal_sma"].mean(), planted

    (low, planted_low), (high, planted_high) = jitter(1), jitter(2)

    assert high / low == pytest.approx(planted_high / planted_low, 0.25)
    assert 0.4 * planted_low < low <= planted_low  # A period measured twice adds a difference of 0.


def test_ten_times_the_noise_costs_twenty_db_of_hnr():
    clean, noisy = (
        table(buzz(160, noise=noise), "compare")["logHNR_sma"] for noise in (2e-3, 2e-2)
    )

    assert np.median(clean) - np.median(noisy) == pytest.approx(20, abs=1.5)


def test_bursts_are_counted_as_voiced_segments_and_loudness_peaks():
    signal = np.tile(np.r_[np.zeros(4000), buzz(200, 0.25) * np.hanning(4000) ** 0.5], 8)
    hiss = np.random.default_rng(0).normal(0, 3e-4, len(signal) + 4000)
    found = table(np.r_[signal, np.zeros(4000)] + hiss, "egemaps", "functionals")

    assert found["VoicedSegmentsPerSec"] == pytest.approx(8 / 4.25, 0.03)
    assert found["loudnessPeaksPerSec"] == pytest.approx(8 / 4.25, 0.03)
    assert found["MeanVoicedSegmentLengthSec"] == pytest.approx(0.27, abs=0.03)


def test_samples_beyond_full_scale_are_clipped_not_wrapped():
    loud = 10 * buzz(200)

    assert table(np.ones(2000), "compare")["pcm_RMSenergy_sma"] == pytest.approx(1, abs=1e-6)
    found, clipped = (table(x, "compare") for x in (loud, loud.clip(-1, 32767 / 32768)))
    np.testing.assert_equal(found, clipped)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        ("F0final_sma_ff0_nnz", "pitch"),
        ("F1frequency_sma3nz", "spectrum"),
        ("audspec_lengthL1norm_sma_de_range", "loudness"),
        ("audSpec_Rfilt_sma[3]", "spectrum"),
        ("logRelF0-H1-H2_sma3nz_amean", "voice quality"),
    ],
)
def test_a_column_has_its_kind(column, kind):
    assert names.kind(column) == kind


def test_the_sets_have_their_published_sizes():
    sizes = {
        name: [len(set(names.columns(Feature(name, level)))) for level in feature_set(name).levels]
        for name in ("compare", "egemaps", "gemaps", "voc")
    }

    assert sizes == {
        "compare": [6373, 65, 65],
        "egemaps": [88, 25],
        "gemaps": [62, 18],
        "voc": [17],
    }
