"""Each change of the stress test is what its description says."""

import numpy as np
import pytest
from scipy.signal import welch

from paravox.audio import stress
from tests.sounds import voice

CHANGES = {change.name: change for change in stress.CHANGES}
SIGNAL = voice(3) / np.abs(voice(3)).max() / 4
HISS = np.random.default_rng(0).normal(0, 0.05, 48000).astype(np.float32)


def level_db(signal):
    return 10 * np.log10(np.mean(np.square(signal, dtype=float)))


@pytest.mark.parametrize("change", stress.CHANGES, ids=lambda change: change.name)
@pytest.mark.parametrize("signal", [SIGNAL, SIGNAL[:960], np.sign(SIGNAL), SIGNAL / 2000])
def test_a_change_gives_audio_and_repeats_itself(change, signal):
    changed = change(signal, seed=1)

    assert changed.dtype == np.float32
    assert len(changed) >= len(signal)
    assert np.abs(changed).max() <= 1
    assert not np.array_equal(changed, signal)
    np.testing.assert_array_equal(changed, change(signal.copy(), seed=1))


@pytest.mark.parametrize("snr_db", [20, 10, 5])
def test_noise_lies_as_far_below_the_clip_as_its_name_says(snr_db):
    noise = CHANGES[f"noise at {snr_db} dB"](SIGNAL, seed=0) - SIGNAL
    assert level_db(SIGNAL) - level_db(noise) == pytest.approx(snr_db, abs=0.05)


@pytest.mark.parametrize(("size_m", "rt60_s"), [((4.0, 3.0, 2.6), 0.4), ((12.0, 9.0, 4.0), 1.0)])
def test_a_room_rings_as_long_as_it_should_by_schroeders_integral(size_m, rt60_s):
    remaining = np.cumsum(np.square(stress.shoebox(size_m, rt60_s, 0), dtype=float)[::-1])[::-1]
    after_10_db, after_40_db = np.searchsorted(-remaining / remaining[0], [-1e-1, -1e-4])
    assert 2 * (after_40_db - after_10_db) / 16000 == pytest.approx(rt60_s, rel=0.1)


def test_a_telephone_line_passes_its_band_alone():
    hz, power = welch(CHANGES["telephone"](HISS, seed=0), 16000, nperseg=512, detrend=False)
    inside = power[(hz > 400) & (hz < 3200)].mean()

    assert inside == pytest.approx(0.05**2 / 8000, rel=0.15)
    assert power[(hz < 100) | (hz > 4200)].max() < inside / 300


def test_the_mp3_has_its_bit_rate(monkeypatch):
    sizes, read = [], stress.soundfile.read
    monkeypatch.setattr(
        stress.soundfile, "read", lambda file: sizes.append(len(file.getvalue())) or read(file)
    )
    CHANGES["MP3"](HISS, seed=0)
    assert 8 * sizes[0] / 3 == pytest.approx(16000, rel=0.1)
