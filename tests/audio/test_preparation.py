import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.audio.preparation import Preparation, normalised, sounding
from paravox.features.registry import FEATURE_SETS

RATE = 16000
TIME_S = np.arange(RATE) / RATE
HELD = (0.1 * np.sin(2 * np.pi * 200 * TIME_S)).astype(np.float32)
SYLLABLES = HELD * (0.6 + 0.4 * np.cos(2 * np.pi * 4 * TIME_S)).astype(np.float32)


def seconds(part):
    return part.start / RATE, part.stop / RATE


@pytest.mark.parametrize("sound", [HELD, SYLLABLES])
@pytest.mark.parametrize("snr_db", [np.inf, 60, 30, 20, 12])
def test_pauses_of_silence_or_of_noise_are_cut_to_a_margin(sound, snr_db):
    padded = np.pad(sound, (2 * RATE, RATE))
    padded += np.random.default_rng(0).normal(0, sound.std() / 10 ** (snr_db / 20), len(padded))
    assert seconds(sounding(padded)) == pytest.approx((1.95, 3.05), abs=0.021)


def test_a_click_in_a_pause_is_cut_with_it_however_loud():
    padded = np.pad(SYLLABLES / 100, RATE)
    padded[3000:3100] = np.resize([1, -1], 100)
    assert seconds(sounding(padded)) == pytest.approx((0.95, 2.05), abs=0.021)


def test_pauses_between_sounds_and_a_soft_beginning_stay():
    signal = np.concatenate([SYLLABLES / 8, np.zeros(3 * RATE), SYLLABLES])
    assert seconds(sounding(signal)) == (0, 5)


@pytest.mark.parametrize("steady", [HELD, np.random.default_rng(0).normal(0, 0.01, RATE)])
def test_a_steady_sound_is_kept_whole(steady):
    assert seconds(sounding(steady)) == (0, 1)


@pytest.mark.parametrize("gain", [1e-3, 1, 8])
def test_any_level_and_offset_give_minus_26_dbfs(gain):
    assert normalised(gain * HELD + 0.01) == pytest.approx(HELD * 0.5**0.5, abs=1e-5)


@given(st.integers(960, 40_000), st.integers(0, 2**16), st.sampled_from([0, 1e-4, 1e-2, 1]))
def test_whatever_could_be_analysed_still_can(length, seed, density):
    rng = np.random.default_rng(seed)
    signal = (rng.uniform(-1, 1, length) * (rng.random(length) < density)).astype(np.float32)
    signal[rng.integers(length) :] *= rng.random() ** 8

    prepared = Preparation(trim=True, normalise=True)(signal)

    assert len(prepared) >= min(length, max(s.shortest_s for s in FEATURE_SETS.values()) * RATE)
    assert prepared.dtype == np.float32
    assert np.abs(prepared).max() <= 1
