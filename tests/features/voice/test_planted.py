"""Each measure on synthetic voices, where the answer is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from paravox.features import Feature, columns, compute
from tests.features.voice.synthesis import AH, EE, OO, vowel, with_noise

RATE = 16000
BOTH = pytest.mark.parametrize("name", ["voice", "voice:75-600"])


def measure(signal, name="voice", rate=RATE, level="functionals"):
    (rows,) = compute(signal.astype(np.float32), rate, [Feature(name, level)])
    return dict(zip(columns(Feature(name, level)), rows.T.squeeze(), strict=True))


def harmonics(f0, levels_db, seconds=1.0):
    time = np.arange(round(seconds * RATE)) / RATE
    waves = (10 ** (db / 20) * np.sin(2 * np.pi * n * f0 * time + n) for n, db in levels_db.items())
    return 0.1 * sum(waves)


def assert_pitch_found(f0, formants, snr_db):
    tract = np.array(formants) * np.interp(f0, [150, 450], [1, 1.7])
    found = measure(vowel(f0, 0.5, formants=tract, snr_db=snr_db))

    assert found["f0_median_hz"] == pytest.approx(f0, rel=0.01)
    assert found["voiced_percent"] > 90


@pytest.mark.parametrize(("formants", "snr_db"), [(AH, 15), (OO, 15), (EE, 50)])
def test_any_pitch_from_50_to_2000_hz_is_found(formants, snr_db):
    for f0 in np.geomspace(50, 2000, 23):
        assert_pitch_found(f0, formants, snr_db)


@pytest.mark.parametrize("f0", [605, 687, 802.3])
def test_a_strong_harmonic_just_below_5_khz_does_not_halve_the_pitch(f0):
    assert_pitch_found(f0, EE, snr_db=15)


def test_the_pitch_follows_a_man_and_then_an_infant():
    infant = vowel(1100, 3, formants=np.array(AH) * 1.7)
    f0 = measure(np.r_[vowel(70, 3), np.zeros(RATE // 2), infant], level="frames")["f0_hz"]

    assert f0[10:290] == pytest.approx(70, rel=0.01)
    assert np.isnan(f0[305:340]).all()
    assert f0[360:640] == pytest.approx(1100, rel=0.01)


@BOTH
def test_spread_and_range_of_a_glide_over_an_octave(name):
    f0 = 100 * 2 ** np.linspace(0, 1, 2 * RATE)
    found = measure(0.2 * np.sin(2 * np.pi * np.cumsum(f0) / RATE), name)

    assert found["f0_median_hz"] == pytest.approx(100 * 2**0.5, rel=0.005)
    assert found["f0_sd_semitones"] == pytest.approx(12 / 12**0.5, rel=0.03)
    assert found["f0_range_semitones"] == pytest.approx(0.9 * 12, rel=0.03)


@BOTH
@pytest.mark.parametrize("rate", [16000, 44100])
def test_planted_jitter(name, rate):
    periods = np.random.default_rng(0).normal(1, 0.01, 400)
    found = measure(vowel(100, 2, rate, periods=periods), name, rate)

    def departure(span):
        local = np.convolve(periods[:200], np.ones(span) / span, "valid")
        return 100 * np.abs(periods[span // 2 : 200 - span // 2] - local).mean()

    local = 100 * np.abs(np.diff(periods[:200])).mean()
    assert found["jitter_local_percent"] == pytest.approx(local, rel=0.1)
    assert found["jitter_absolute_us"] == pytest.approx(100 * local, rel=0.1)
    assert found["jitter_rap_percent"] == pytest.approx(departure(3), rel=0.1)
    assert found["jitter_ppq5_percent"] == pytest.approx(departure(5), rel=0.1)


@BOTH
def test_planted_shimmer(name):
    # Amplitudes of 1.04, 1, 0.96, 1 and so on: each differs from the next by 4 %.
    found = measure(vowel(80, amplitudes=[1.04, 1, 0.96, 1]), name)

    assert found["shimmer_local_percent"] == pytest.approx(4, rel=0.1)
    assert found["shimmer_local_db"] == pytest.approx(20 * np.log10(1.04), rel=0.1)
    # Half of them lie on the mean around them. The others lie 2/3, 6/5 and 10/11 of 4 % off it.
    for span, share in {3: 2 / 3, 5: 6 / 5, 11: 10 / 11}.items():
        assert found[f"shimmer_apq{span}_percent"] == pytest.approx(2 * share, rel=0.1)
    assert found["jitter_local_percent"] < 0.05


@BOTH
@pytest.mark.parametrize("snr_db", [5, 15, 30, 40])
def test_planted_noise(name, snr_db):
    found = measure(vowel(130, snr_db=snr_db), name)

    assert found["hnr_db"] == pytest.approx(snr_db, abs=1.5)


def test_the_cepstral_peak_sinks_as_noise_rises():
    peaks = [measure(vowel(snr_db=snr_db))["cpps_db"] for snr_db in (40, 20, 10, 0)]

    assert np.all(np.diff(peaks) < -1.5)


@pytest.mark.parametrize(("f0", "size"), [(110, 1.0), (200, 1.12), (290, 1.35)])
@pytest.mark.parametrize("formants", [AH, (500, 1500, 2500, 3500, 4500)])
def test_the_ceiling_follows_the_voice_to_its_formants(f0, size, formants):
    planted = np.array(formants) * size
    found = measure(vowel(f0, formants=planted, snr_db=80))

    for number, hertz in enumerate(planted[:4], 1):
        # Linear prediction leans towards the nearest harmonic.
        assert found[f"f{number}_median_hz"] == pytest.approx(hertz, abs=f0 / 3)


def test_planted_bandwidths():
    found = measure(vowel(80, snr_db=80))

    widths = [found[f"f{number}_bandwidth_hz"] for number in (1, 2, 3)]
    assert widths == pytest.approx([80, 90, 120], rel=0.2)


@pytest.mark.parametrize("difference_db", [-6, 0, 9])
def test_planted_first_harmonics(difference_db):
    found = measure(harmonics(173, {1: 0, 2: -difference_db, 3: -5}))

    assert found["h1_h2_db"] == pytest.approx(difference_db, abs=0.4)


def test_slope_and_tilt_of_a_spectrum_that_falls_by_8_db_a_kilohertz():
    numbers = np.arange(1, 51)
    found = measure(harmonics(100, dict(zip(numbers, -0.8 * numbers - 10, strict=True))))
    powers = 10 ** (-0.08 * numbers) * np.array(
        [[1] * 9 + [0.5] + [0] * 40, [0] * 9 + [0.5] + [1] * 40]
    )
    low, high = powers.sum(axis=1)

    assert found["ltas_tilt_db_per_khz"] == pytest.approx(-8, abs=0.2)
    assert found["ltas_slope_db"] == pytest.approx(10 * np.log10(high / 4 / low), abs=0.3)


def test_intensity_takes_full_scale_for_a_pascal_and_ignores_an_offset():
    found = measure(harmonics(200, {1: 0}) + 0.3)

    assert found["intensity_mean_db"] == pytest.approx(20 * np.log10(0.1 / 2**0.5 / 2e-5), abs=0.05)
    assert found["intensity_sd_db"] < 0.1


@BOTH
def test_syllables_pauses_and_breaks(name):
    # Half a second of silence around two phrases of 4 syllables in 1 s, and 1 s between them.
    phrase = vowel() * (0.65 - 0.35 * np.cos(8 * np.pi * np.arange(RATE) / RATE))
    half = np.zeros(RATE // 2)
    found = measure(with_noise(np.r_[half, phrase, half, half, phrase, half], 50), name)

    assert (found["syllable_count"], found["pause_count"], found["voice_break_count"]) == (8, 1, 1)
    expected = {
        "phonation_time_s": 2,
        "pause_percent": 100 / 3,
        "syllable_rate_per_s": 8 / 3,
        "articulation_rate_per_s": 4,
        "voiced_percent": 50,
        "voice_break_percent": 25,
    }
    assert {column: found[column] for column in expected} == pytest.approx(expected, rel=0.06)


@BOTH
@pytest.mark.parametrize("pole", [0, 0.9, 0.995])
def test_noise_has_no_pitch_and_nothing_that_rests_on_it(name, pole):
    noise = lfilter([1], [1, -pole], np.random.default_rng(0).normal(size=RATE))
    found = measure(0.05 * noise / noise.std(), name)

    defined = {column for column, value in found.items() if not np.isnan(value)}
    assert defined == {"voiced_percent", "intensity_mean_db", "cpps_db"}


@BOTH
def test_gain_changes_only_the_intensity(name):
    signal = vowel(periods=np.random.default_rng(0).normal(1, 0.01, 200), snr_db=25)
    loud, faint = measure(signal, name), measure(signal / 64, name)
    faint["intensity_mean_db"] += 20 * np.log10(64)

    assert faint == pytest.approx(loud, rel=1e-3)


@settings(max_examples=30)
@given(
    st.sampled_from(["voice", "voice:30-100", "voice:500-2400:3000", "voice:infant:10000"]),
    st.sampled_from([8000, 11025, 16000, 48000]),
    st.floats(0.06, 0.3),
    st.sampled_from(["silence", "offset", "click", "tone", "square", "burst"]),
    st.floats(35, 2400),
)
def test_odd_sounds_give_numbers_or_nan_without_a_warning(name, rate, seconds, kind, hertz):
    time = np.arange(int(np.ceil(seconds * rate))) / rate
    tone = np.sin(2 * np.pi * hertz * time)
    signal = {
        "silence": 0 * time,
        "offset": 0 * time + 0.5,
        "click": time == time[len(time) // 2],
        "tone": tone,
        "square": np.sign(tone),
        "burst": tone * (np.abs(time - seconds / 2) < 0.015),
    }[kind]

    with np.errstate(divide="raise", invalid="raise", over="raise"):
        for level in ("functionals", "frames"):
            assert not np.isinf([*measure(signal, name, rate, level).values()]).any()
