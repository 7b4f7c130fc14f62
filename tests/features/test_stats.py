import numpy as np
import pytest
import soxr

from paravox.audio import Audio
from paravox.errors import InputError
from paravox.features.stats import measure
from tests.sounds import from_array, voice


def described(signal):
    return measure(Audio(np.asarray(signal, np.float32), 16000, 16000))


def test_statistics_find_the_planted_length_level_and_silence():
    tone = 0.2 * np.sin(2 * np.pi * 500 * np.arange(16000) / 16000)
    found = described(np.r_[tone, np.zeros(48000)])

    assert found.seconds == 4
    assert found.level_db == pytest.approx(10 * np.log10(0.2**2 / 2 / 4), abs=0.01)
    assert found.silence_share == pytest.approx(0.75, abs=0.01)
    assert found.clipped_share == 0


def test_a_sine_of_twice_full_scale_is_clipped_two_thirds_of_the_time():
    found = described((2 * np.sin(np.arange(16000) / 7)).clip(-1, 1))
    assert found.clipped_share == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize("gain", [1, 0.01])
def test_telephone_audio_is_narrow_however_it_is_stored(gain):
    phone = gain * voice(2, rate=8000)
    stored = np.round(soxr.resample(phone, 8000, 16000) * 32768) / 32768

    assert 3500 < described(stored).bandwidth_hz <= 4100
    assert 3500 < measure(from_array(phone, 8000)).bandwidth_hz <= 4000
    assert described(gain * voice(2)).bandwidth_hz > 7500


def test_the_digest_follows_the_samples():
    changed = voice()
    changed[-1] += 2**-15
    assert described(voice()).digest == described(voice()).digest != described(changed).digest


@pytest.mark.parametrize(
    ("signal", "reason"),
    [
        (np.zeros(16000), "digital silence"),
        (np.full(16000, 8 / 32768), "digital silence"),  # A-law has no zero.
        (voice() * 1e-5, "digital silence"),
        (voice()[:959], "too short"),
    ],
)
def test_what_cannot_be_analysed_is_named(signal, reason):
    with pytest.raises(InputError, match=reason):
        described(signal)


def test_one_click_in_silence_has_a_finite_measure():
    click = np.zeros(100_001)
    click[-1] = 0.5
    found = described(click)

    assert np.isfinite([found.level_db, found.silence_share, found.bandwidth_hz]).all()
