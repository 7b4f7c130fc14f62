import os
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paravox import FeatureExtractor, extract, extract_to
from paravox.audio import sndfile
from paravox.errors import InputError
from paravox.features import pipeline, segment
from paravox.runtime import Runtime
from tests.sounds import saved, voice


def assert_same_values(left, right):
    np.testing.assert_array_equal(left.to_numpy(), right.to_numpy())


@pytest.fixture
def all_long(monkeypatch):
    """Make every recording take the way of those that last hours."""

    def switch():
        monkeypatch.setattr(pipeline, "WHOLE_FRAMES_S", 0)
        monkeypatch.setattr(pipeline, "WHOLE_CUTS_S", 0)
        monkeypatch.setattr(segment, "HELD_S", 0)
        monkeypatch.setattr(sndfile, "BLOCK_VALUES", 7001)

    return switch


@pytest.mark.parametrize(
    ("features", "level", "their_set", "their_level"),
    [
        ("compare", "functionals", "ComParE_2016", "func"),
        ("compare", "deltas", "ComParE_2016", "lld_de"),
        ("egemaps", "frames", "eGeMAPSv02", "lld"),
    ],
)
def test_the_table_is_opensmiles_on_the_original_audio(
    tmp_path, features, level, their_set, their_level
):
    opensmile = pytest.importorskip("opensmile")
    stereo = np.column_stack([voice(rate=22050, seed=1), voice(rate=22050, seed=2)])
    path = saved(tmp_path / "a.wav", stereo, 22050).path
    smile = opensmile.Smile(
        opensmile.FeatureSet[their_set], opensmile.FeatureLevel(their_level), channels=1
    )
    theirs = smile.process_file(str(path))

    ours = extract(path, features=features, level=level, sample_rate="native", channel=1)

    assert list(ours.columns) == list(theirs.columns)
    assert ours.index.names == theirs.index.names
    for time in ("start", "end"):
        expected = theirs.index.get_level_values(time).total_seconds()
        np.testing.assert_allclose(ours.index.get_level_values(time), expected, atol=1e-5)
    assert np.isclose(ours, theirs, rtol=0.01, atol=1e-4).mean() > 0.9


def test_every_route_gives_the_same_values(tmp_path):
    signal = voice(rate=44100)
    path = saved(tmp_path / "a.flac", signal, 44100).path
    long = saved(tmp_path / "long.wav", np.r_[voice(2, 44100, seed=1), signal, signal], 44100).path
    segment = pd.DataFrame({"file": [str(long)], "start": [2], "end": [3]})
    expected = extract(signal, 44100)

    for source in (path, str(path), [path], tmp_path.glob("a.*"), pd.Series([path]), segment):
        assert_same_values(extract(source), expected)
    for source in ([signal], signal.tolist(), (signal * 32768).astype(np.int16), signal[None]):
        assert_same_values(extract(source, 44100, jobs=1), expected)
    assert extract(segment).index.tolist() == [(str(long), 2, 3)]


def test_one_signal_needs_no_workers_and_leaves_no_cache(tmp_path, monkeypatch):
    monkeypatch.delattr(Runtime, "map")
    table = extract(voice(), 16000, cache=tmp_path / "cache")

    assert table.index.tolist() == [("signal", 0, 1)]
    assert not (tmp_path / "cache").exists()


def test_a_table_is_the_callers_own_to_change():
    first = extract(voice(), 16000)
    first.columns.name, first.index.names = "mine", ["a", "b", "c"]
    first.iloc[0, 0] = -1

    second = extract(voice(), 16000)
    assert (second.columns.name, second.index.names[0]) == (None, "file")
    assert second.iloc[0, 0] != -1


def test_the_cache_tells_rates_and_channels_apart(tmp_path):
    stereo = np.column_stack([voice(rate=8000, seed=1), voice(rate=8000, seed=2)])
    path = saved(tmp_path / "a.wav", stereo, 8000).path
    for how in ({}, {"channel": 0}, {"channel": 1}, {"sample_rate": "native"}) * 2:
        found = extract(path, cache=tmp_path / "cache", **how)
        assert_same_values(found, extract(stereo, 8000, **how))
        assert found.index[0][1:] == (0, 1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_window_is_the_clip_between_its_times(tmp_path, all_long, jobs):
    signal = voice(4.3)
    path = saved(tmp_path / "a.wav", signal).path
    part = pd.DataFrame({"file": [str(path)], "start": [0.1], "end": [4.3]})
    short = extract(part, window=1, hop=0.7, jobs=jobs)
    all_long()
    long = extract(part, window=1, hop=0.7, jobs=jobs)

    assert long.index.get_level_values("start").tolist() == [0.1, 0.8, 1.5, 2.2, 2.9, 3.3]
    pd.testing.assert_frame_equal(short, long, check_exact=True)
    clips = [signal[round(start * 16000) : round(end * 16000)] for _, start, end in long.index]
    assert_same_values(long, extract(clips, 16000))


@pytest.mark.parametrize(
    ("features", "level"),
    [
        ("compare,egemaps", "functionals"),
        ("compare,egemaps", "frames"),
        ("compare", "deltas"),
        ("voc", None),
        ("mel,lin", None),
    ],
)
def test_a_streamed_recording_has_no_seams(tmp_path, all_long, features, level):
    path = saved(tmp_path / "a.wav", voice(25, 22050), 22050).path
    whole = extract(path, features=features, level=level, cache=False)
    all_long()
    streamed = extract(path, features=features, level=level, jobs=2, cache=False)

    pd.testing.assert_frame_equal(whole, streamed, check_exact=True)


@pytest.mark.parametrize("how", [{"level": "frames"}, {"window": 2}])
def test_memory_does_not_grow_with_the_recording(tmp_path, all_long, how):
    all_long()
    extract(voice(3), 16000, **how)
    peaks = []
    for minutes in (2, 8):
        path = saved(tmp_path / "a.wav", np.tile(voice(10), 6 * minutes)).path
        tracemalloc.start()
        extract_to(tmp_path / "out.npz", path, jobs=1, **how)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("how", [{}, {"level": "frames"}, {"window": 0.5}])
def test_jobs_can_be_sent_to_another_machine(tmp_path, monkeypatch, all_long, how):
    path = saved(tmp_path / "a.wav", voice()).path
    extract_to(tmp_path / "here.csv", path, **how)
    all_long()

    def far_away(self, work, jobs, **_):
        for job in jobs:
            work, job = pickle.loads(pickle.dumps((work, job)))
            yield pickle.loads(pickle.dumps(work(job)))

    monkeypatch.setattr(Runtime, "map", far_away)
    extract_to(tmp_path / "there.csv", path, cache=False, **how)

    assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()


def test_a_table_that_comes_from_a_glob_is_not_overwritten(tmp_path):
    saved(tmp_path / "a.wav", voice())
    (tmp_path / "labels.csv").write_text("file\na.wav\n")

    with pytest.raises(InputError, match="one of the inputs"):
        extract_to(tmp_path / "labels.csv", tmp_path.glob("*.csv"))


@pytest.mark.parametrize(("name", "place"), [("~/a.csv", "home/a.csv"), ("~a.csv", "~a.csv")])
def test_a_tilde_in_an_output_is_the_home_folder(tmp_path, monkeypatch, name, place):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    extract_to(name, voice(), 16000, features="mel")

    assert list(tmp_path.rglob("*.csv")) == [tmp_path / place]


def test_functionals_of_a_day_long_recording_are_refused_before_it_is_decoded(
    tmp_path, monkeypatch
):
    path, size = tmp_path / "day.wav", 16 * 3600 * 16000 * 2
    header = bytearray(saved(path, voice()).path.read_bytes()[:44])
    header[4:8], header[40:] = (size + 36).to_bytes(4, "little"), size.to_bytes(4, "little")
    path.write_bytes(header)
    os.truncate(path, size + 44)  # A sparse file.
    monkeypatch.delattr(sndfile.SndfileDecoder, "blocks")

    with pytest.raises(InputError, match=r"day\.wav: .*4 hours.*--window"):
        extract(path, cache=False)


def test_a_long_recording_that_breaks_off_keeps_its_rows_and_gets_an_empty_one(
    tmp_path, all_long, caplog
):
    all_long()
    path = saved(tmp_path / "a.flac", voice(10)).path
    sound = extract(path, window=1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    table = extract([path], window=1)

    assert 2 <= len(table) <= 6
    assert_same_values(table[:-1], sound[: len(table) - 1])
    assert table.iloc[-1].isna().all()
    assert table.index[-1][1] == table.index[-2][2]
    assert "a.flac" in caplog.text


@pytest.mark.parametrize("how", [{}, {"level": "frames"}, {"window": 1}, {"features": "mel"}])
def test_a_bad_input_costs_one_empty_row_in_a_list_and_raises_alone(tmp_path, caplog, how):
    bad = [voice()[:300], np.full(8000, np.nan), tmp_path / "gone.wav"]
    table = extract([voice(), *bad, voice()], 16000, **how)

    empty = table.isna().all(axis=1)
    assert [name for name, *_ in table.index[empty]] == ["signal 1", "signal 2", str(bad[2])]
    assert_same_values(table[~empty], extract([voice(), voice()], 16000, **how))
    assert len(caplog.records) == 3
    for source, reason in zip(bad, ["too short", "NaN", "no such file"], strict=True):
        with pytest.raises(InputError, match=reason):
            extract(source, 16000, **how)


def test_a_rate_too_low_costs_one_row_however_many_windows(all_long):
    all_long()
    table = extract([voice(5, 4000)], 4000, window=1, sample_rate="native")

    assert table.isna().all(axis=1).tolist() == [True]


def test_no_input_is_a_table_without_rows():
    assert extract([], features="egemaps").shape == (0, 88)


def test_sets_stand_side_by_side_and_only_shared_names_are_prefixed():
    both = extract(voice(), 16000, features="eGeMAPS, gemaps")
    alone = [extract(voice(), 16000, features=name) for name in ("egemaps", "gemaps")]

    assert_same_values(both, pd.concat(alone, axis=1))
    assert both.columns.is_unique
    assert {"egemaps:loudnessPeaksPerSec", "gemaps:loudnessPeaksPerSec"} < set(both.columns)
    assert "equivalentSoundLevel_dBp" in both.columns


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"sampling_rate": None}, "sampling_rate="),
        ({"sampling_rate": 16}, "16 Hz"),
        ({"sample_rate": 44100}, "'native'"),
        ({"features": ""}, "Name a feature set"),
        ({"features": "waveform"}, "no feature set 'waveform'"),
        ({"features": "egemaps", "level": "deltas"}, "functionals or frames"),
        ({"features": "compare,mel"}, "do not line up"),
        ({"features": ["voc", "egemaps"]}, "do not line up"),
        ({"level": "frames", "window": 1}, "Leave --window out"),
        ({"channel": -1}, "count from 0"),
    ],
)
def test_an_impossible_request_says_what_to_do(how, message):
    with pytest.raises(InputError, match=message):
        extract(voice(), **{"sampling_rate": 16000} | how)


def test_the_transformer_learns_a_planted_class_inside_a_pipeline(tmp_path):
    loud = np.arange(12) % 2
    signals = np.array(
        [voice(0.5, seed=n) * (0.1 + 0.9 * is_loud) for n, is_loud in enumerate(loud)]
    )
    paths = [saved(tmp_path / f"{n}.wav", signal).path for n, signal in enumerate(signals)]
    features = FeatureExtractor("egemaps", sampling_rate=16000)
    from_column = make_column_transformer((clone(features), ["file"]))

    for step, x in [
        (features, signals),
        (features, paths),
        (from_column, pd.DataFrame({"file": paths})),
    ]:
        model = make_pipeline(step, StandardScaler(), SVC(kernel="linear"))
        assert cross_val_score(model, x, loud, cv=2).mean() == 1


def test_the_transformer_names_its_columns_and_guesses_no_row(tmp_path):
    step = FeatureExtractor("egemaps", sampling_rate=16000).set_output(transform="pandas")
    expected = extract(voice(), 16000, features="egemaps").reset_index(drop=True)

    pd.testing.assert_frame_equal(step.fit_transform([voice()]), expected)
    with pytest.raises(InputError, match=r"gone\.wav"):
        step.transform([voice(), tmp_path / "gone.wav"])
