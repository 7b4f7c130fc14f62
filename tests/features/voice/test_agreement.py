"""Beside Praat, with its standard pitch range."""

import numpy as np
import pytest
import soundfile

from tests.features.voice.synthesis import full_band, vowel
from tests.features.voice.test_planted import measure

pytest.importorskip("parselmouth")
from tests.features.voice import praat


def assert_agreement(signals, rate):
    theirs = [praat.measures(signal, rate) for signal in signals]
    ours = [measure(signal, "voice:75-600", rate) for signal in signals]
    for column in theirs[0]:
        errors = [abs(a[column] / b[column] - 1) for a, b in zip(ours, theirs, strict=True)]
        assert np.median(errors) < (0.05 if "bandwidth" in column else 0.02), column


@pytest.mark.parametrize("rate", [16000, 44100])
def test_rough_synthetic_vowels(rate):
    rng = np.random.default_rng(0)
    rough = {"periods": rng.normal(1, 0.01, 300), "amplitudes": rng.normal(1, 0.05, 300)}

    assert_agreement([vowel(f0, 0.8, rate, snr_db=25, **rough) for f0 in (95, 160, 270)], rate)


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("pattern", ["als/ALS/*.flac", "emodb/wav/*.flac"])
def test_real_vowels_and_speech(shared, pattern, rate):
    paths = sorted((shared / "corpora").glob(pattern))
    signals = [soundfile.read(path, frames=24000)[0] for path in paths[:: len(paths) // 4]]

    assert_agreement([full_band(one) if rate > 16000 else one for one in signals], rate)


def test_cries_where_praat_and_swiftf0_agree(shared):
    pytest.importorskip("swift_f0")
    from benchmarks.pitch import at, swift, wrong

    errors = []
    for path in sorted((shared / "corpora/esc/crying_baby").glob("*.ogg"))[::5]:
        signal, rate = soundfile.read(path, dtype="float32", always_2d=True)
        signal = signal.mean(axis=1)
        times, reference = praat.pitch_track(praat.sound(signal, rate), 75, 2000)
        agreed = ~wrong(at(times, swift(signal, rate)), reference)
        errors += [*wrong(measure(signal, "voice", rate, "frames")["f0_hz"], reference)[agreed]]

    assert np.mean(errors) < 0.04
