"""`voice` as users reach it: options, sample rates, cautions, long recordings and models."""

import subprocess
import sys

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.features import pipeline, segment
from paravox.features.voice import names, pulses, sound
from paravox.features.voice.cautions import VoiceCaution
from tests.features.voice.synthesis import full_band, vowel
from tests.sounds import voice


def saved(path, signal, rate=16000):
    soundfile.write(path, signal, rate, "FLOAT")
    return path


@pytest.fixture
def hissing(tmp_path):
    """A clean vowel at 44.1 kHz, but for noise above 8 kHz: its HNR is 30 dB only in full."""
    return saved(tmp_path / "hissing.wav", full_band(vowel(seconds=2)), 44100)


@pytest.mark.parametrize("features", ["voice", "egemaps,voice"])
@pytest.mark.parametrize("window", [None, 1])
def test_it_reads_the_original_rate_beside_sets_that_do_not(hissing, features, window):
    for _ in ("computed", "cached"):
        table = paravox.extract([hissing, hissing], features=features, window=window)

        assert table.hnr_db.to_numpy() == pytest.approx(30, abs=1.5)
    if features != "voice":
        alone = paravox.extract([hissing, hissing], features="egemaps", window=window)
        pd.testing.assert_frame_equal(table[alone.columns], alone)


def test_a_model_keeps_its_pitch_range_and_hears_the_original_rate(tmp_path):
    rows = []
    for n in range(24):
        clean = vowel(100 + 3 * n, 0.5, 44100, snr_db=50 + n / 10)
        signal = full_band(vowel(100 + 3 * n, 0.5, snr_db=50)) if n % 2 else clean
        rows.append((saved(tmp_path / f"{n}.wav", signal, 44100), n // 4, "ch"[n % 2]))
    corpus = pd.DataFrame(rows, columns=["file", "speaker", "kind"])
    corpus.to_csv(table := tmp_path / "labels.csv", index=False)
    labelled = paravox.load_corpus(table, "kind")
    paravox.train(labelled, "voice-svm", pitch_range=(75, 600)).save(tmp_path / "m")
    model = paravox.load_model(tmp_path / "m")
    (member,) = model.saved.ensemble.members
    file = saved(tmp_path / "new.wav", full_band(vowel(133, 0.5, snr_db=50)), 44100)
    row = paravox.extract(file, features="voice", pitch_range="75,600").to_numpy()
    batch = paravox.features.FeatureBatch.of([row])

    assert [one.name for one in member.system.features] == ["voice:75-600"]
    assert "reads voice:75-600 functionals at the original rate" in repr(model)
    for window in (None, 0.5):
        (prediction,) = model.iter_predict(file, window=window)
        assert prediction.label == "h"
        assert prediction.scores == pytest.approx(member.scores({member.system.features: batch})[0])


def test_settings_change_the_values_and_are_not_served_from_each_others_cache(tmp_path):
    files = [saved(tmp_path / "cry.wav", vowel(900))] * 2

    def first(**settings):
        return paravox.extract(files, features="voice", **settings).iloc[0]

    assert first().f0_median_hz == pytest.approx(900, rel=0.01)
    assert first(pitch_range=(75, 600)).f0_median_hz == pytest.approx(450, rel=0.01)
    assert first(pitch_range="infant").f0_median_hz == pytest.approx(900, rel=0.01)
    assert first(pitch_range=(75, 600)).formant_ceiling_hz == 5500
    assert first(formant_ceiling=6000).formant_ceiling_hz == 6000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--features voice --pitch-range 600,75", "LOW,HIGH in Hz"),
        ("--features voice --pitch-range child", "Give 'infant'"),
        ("--features voice --pitch-range 75", "LOW,HIGH in Hz"),
        ("--features voice --pitch-range nan,600", "LOW,HIGH in Hz"),
        ("--features voice --formant-ceiling 5", "from 3000 to 10000"),
        ("--features egemaps --pitch-range 75,600", "a setting of the feature set voice"),
        ("--features voice,egemaps --level frames", "do not line up"),
        ("--features egemaps -o x.png", "takes --features voice alone"),
        ("--features voice --window 1 -o x.png", "no --window"),
    ],
)
def test_bad_options_are_refused(command, hissing, monkeypatch, arguments, message):
    monkeypatch.chdir(hissing.parent)
    status, _, errors = command("extract", hissing, *arguments.split())

    assert status == 2
    assert message in " ".join(errors.split())


@pytest.mark.parametrize(
    ("signal", "rate", "cautions", "undefined"),
    [
        (vowel(), 16000, [], ()),
        (voice(2), 16000, ["RUNNING_SPEECH"], ()),
        (vowel(seconds=0.1), 16000, ["FEW_PERIODS"], ("shimmer_apq11_percent",)),
        (
            vowel(rate=8000, formants=(730, 1090, 2440, 3400)),
            8000,
            ["LOW_RATE", "FEW_FORMANTS"],
            (*names.WIDE_BAND, "f4_median_hz", "f4_bandwidth_hz"),
        ),
        (np.zeros(8000), 16000, ["UNVOICED"], {*names.KINDS["functionals"]} - {"voiced_percent"}),
    ],
)
def test_each_nan_has_its_reason_from_the_cache_too(
    tmp_path, caplog, signal, rate, cautions, undefined
):
    files = [saved(tmp_path / "a.wav", signal, rate)] * 2
    for _ in ("computed", "cached"):
        caplog.clear()
        row = paravox.extract(files, features="voice").iloc[0]

        assert {*row.index[row.isna()]} == {*undefined}
        assert {one.name for one in VoiceCaution if one in caplog.text} == {*cautions}


def test_frames_lie_midway_between_start_and_end():
    time = np.arange(44100) / 44100
    glide = 0.2 * np.sin(2 * np.pi * (150 * time + 100 * time**2))  # From 150 to 350 Hz.
    for pitch_range in (None, (75, 600)):
        frames = paravox.extract(
            glide, 44100, features="voice", level="frames", pitch_range=pitch_range
        ).reset_index()[2:-2]

        middles = ((frames.start + frames.end) / 2).to_numpy()
        errors_hz = frames.f0_hz.to_numpy() - (150 + 200 * middles)
        assert abs(errors_hz.mean()) < 0.2  # Half a frame would be 1 Hz.
        assert np.abs(errors_hz).max() < 1.5


@pytest.mark.parametrize("level", ["functionals", "frames"])
def test_a_long_recording_is_streamed_to_the_same_values(tmp_path, monkeypatch, level):
    file = saved(tmp_path / "long.wav", voice(9, 22050), 22050)
    held = paravox.extract(file, features="voice", level=level, cache=False)
    monkeypatch.setattr(segment, "HELD_S", 1)
    monkeypatch.setattr(pipeline, "WHOLE_FRAMES_S", 1)
    monkeypatch.setattr(sound, "_BYTES_IN_MEMORY", 1000)

    streamed = paravox.extract(file, features="voice", level=level, cache=False)
    pd.testing.assert_frame_equal(streamed, held, check_exact=True)


def test_no_room_for_a_long_recording_is_an_input_error(tmp_path, monkeypatch):
    monkeypatch.setattr(sound, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))

    with pytest.raises(paravox.InputError, match="set TMPDIR"):
        paravox.extract(vowel(), 16000, features="voice")


def test_a_very_long_vowel_is_cut_without_a_voice_break(monkeypatch):
    monkeypatch.setattr(pulses, "_LONGEST_STRETCH", 100)
    row = paravox.extract(vowel(seconds=3), 16000, features="voice").iloc[0]

    assert row.voice_break_count == 0
    assert row.jitter_local_percent < 0.2


@pytest.mark.parametrize("signal", [voice(1), np.zeros(1000)], ids=["voice", "silence"])
def test_the_picture_has_red_dots_only_for_a_voice(command, tmp_path, signal):
    file, picture = saved(tmp_path / "a.wav", signal), tmp_path / "voice.png"
    status, *_ = command("extract", file, "--features", "voice", "-o", picture)
    red, green, blue, _ = matplotlib.image.imread(picture).T

    assert status == 0
    assert ((red > 0.8) & (green < 0.3) & (blue < 0.3)).any() == signal.any()


def test_other_sets_do_not_load_it():
    code = (
        "import sys, paravox.features.registry; "
        "assert not {'numba', 'scipy', 'paravox.features.voice.analysis'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
