import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.audio.augmentation import CHANGES, Copy, NoiseBank
from paravox.audio.augmentation.channels import room_response

RATE = 16000
NONE = NoiseBank()
WHITE = np.random.default_rng(0).normal(0, 0.05, RATE).astype(np.float32)


def decibels(signal):
    return 10 * np.log10(np.square(signal, dtype=float).sum())


def band_db(signal, low_hz, high_hz):
    hz = np.fft.rfftfreq(len(signal), 1 / RATE)
    spectrum = np.abs(np.fft.rfft(signal * np.hanning(len(signal))))
    return decibels(spectrum[(low_hz <= hz) & (hz < high_hz)])


def test_a_copy_follows_from_the_samples_and_its_number():
    copy = Copy(0).of(WHITE, NONE)
    assert np.array_equal(copy, Copy(0).of(WHITE.copy(), NONE))
    assert not np.array_equal(copy, Copy(1).of(WHITE, NONE))
    assert not np.array_equal(copy, -Copy(0).of(-WHITE, NONE))


@given(
    st.integers(960, 20_000),
    st.sampled_from([2**-15, 0.01, 1]),
    st.sets(st.sampled_from(CHANGES), min_size=1),
    st.integers(0, 99),
)
def test_a_copy_is_audible_16_bit_audio_and_no_shorter(length, peak, changes, number):
    signal = np.zeros(length, np.float32)
    signal[:: 1 + number**2] = peak

    copy = Copy(number, tuple(changes)).of(signal, NONE)

    assert (copy.dtype, len(copy) >= length) == (np.float32, True)
    assert 2**-10 < np.abs(copy).max() < 1
    assert np.array_equal(copy * 2**15, np.round(copy * 2**15))


def test_noise_lies_5_to_30_db_below_the_clip_and_the_level_stays():
    ratios_db = []
    for number in range(40):
        copy = Copy(number, ("noise",)).of(WHITE, NONE)
        clip = WHITE * (copy @ WHITE) / (WHITE @ WHITE)
        ratios_db.append(decibels(clip) - decibels(copy - clip))
        assert decibels(copy) == pytest.approx(decibels(WHITE), abs=0.01)
    assert (min(ratios_db), max(ratios_db)) == pytest.approx((5.5, 29.5), abs=2)


def test_about_half_of_the_noises_are_the_users_own():
    whistle = NoiseBank([np.sin(np.arange(800) * 2 * np.pi * 5000 / RATE, dtype=np.float32)])
    hum = np.sin(np.arange(RATE) / 10, dtype=np.float32) / 10
    copies = [Copy(number, ("noise",)).of(hum, whistle) for number in range(40)]
    assert 12 < sum(band_db(c, 4990, 5010) > band_db(c, 4000, 4900) + 20 for c in copies) < 28


def test_a_telephone_keeps_only_its_band():
    copy = Copy(0, ("telephone",)).of(WHITE, NONE)
    assert band_db(copy, 500, 3000) > max(band_db(copy, 0, 60), band_db(copy, 4100, 8000)) + 30


@pytest.mark.parametrize("seed", range(5))
def test_a_room_rings_on_and_its_high_frequencies_die_first(seed):
    early, middle, _ = np.array_split(room_response(np.random.default_rng(seed))[1:], 3)
    low, high = (band_db(early, *hz) - band_db(middle, *hz) for hz in ((200, 800), (6000, 8000)))
    assert 8 < low < 25
    assert high > low + 3


def test_a_long_clips_copy_is_an_excerpt_that_holds_its_sound():
    signal = np.pad(WHITE, (100 * RATE, 50 * RATE))
    copy = Copy(0, ("level",)).of(signal, NONE)
    assert (len(copy), np.count_nonzero(copy) > 1000) == (30 * RATE, True)


@pytest.mark.parametrize("semitones", [-12, -1, 1, 12])
def test_a_shifted_copy_has_the_new_pitch_at_the_same_time_and_level(semitones):
    time_s = np.arange(32000) / 16000
    tone = (0.5 * np.sin(2 * np.pi * 220 * time_s) * (abs(time_s - 1) < 0.5)).astype(np.float32)

    copy = Copy(0, (), semitones).of(tone, NoiseBank())

    assert np.abs(np.fft.rfft(copy)).argmax() / 2 == pytest.approx(
        220 * 2 ** (semitones / 12), abs=1
    )
    assert (len(copy), copy.std()) == (len(tone), pytest.approx(tone.std(), rel=0.03))
    assert np.flatnonzero(abs(copy) > 0.25)[[0, -1]] == pytest.approx([8000, 24000], abs=500)
    for length in 960, 1281:
        assert len(Copy(0, (), semitones).of(tone[8000:][:length], NoiseBank())) == length
