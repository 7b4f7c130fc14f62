"""`segment` and `--split`, on a synthetic call with a speaker on each channel."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from tests.sounds import conversation, saved

LEFT, RIGHT = [(1, 2.3), (5, 6.3)], [(3, 4.3)]


@pytest.fixture
def call(tmp_path):
    saved(tmp_path / "call.wav", np.column_stack([conversation(own, 8) for own in (LEFT, RIGHT)]))
    return tmp_path / "call.wav"


def times(table):
    return table.reset_index()[["start", "end"]].to_numpy()


def test_segment_finds_each_channels_speech(call, command):
    status, output, _ = command("segment", call, "--channel", "each")
    table = pd.read_csv(io.StringIO(output))

    assert (status, [*table]) == (0, ["file", "start", "end", "channel"])
    assert [*table.channel] == [0, 0, 1]
    np.testing.assert_allclose(times(table), LEFT + RIGHT, atol=0.15)
    np.testing.assert_array_equal(times(paravox.segment(call, channel="each")), times(table))


def test_segment_names_a_file_without_speech_and_goes_on_after_a_bad_one(call, tmp_path, command):
    saved(quiet := tmp_path / "quiet.wav", conversation([], 1))
    (bad := tmp_path / "bad.wav").write_text("no audio")
    status, output, messages = command("segment", bad, quiet, call)
    table = pd.read_csv(io.StringIO(output))

    assert status == 2
    assert [*table.file] == [str(bad), *[str(call)] * 3]
    assert [*table.start.isna()] == [True, False, False, False]
    assert "quiet.wav: no speech" in messages
    assert paravox.segment(quiet).shape == (0, 3)


def test_segment_replaces_its_own_table_and_no_other(call, tmp_path, command):
    assert [command("segment", call, "-o", tmp_path / "own.csv")[0] for _ in "ab"] == [0, 0]
    (theirs := tmp_path / "theirs.csv").write_text("file,start,end\na.wav,0.0,2.5\n")

    assert command("segment", call, "-o", theirs)[0] == 2
    assert "a.wav" in theirs.read_text()


@pytest.mark.parametrize("suffix", [".txt", ".TextGrid", ".svg"])
def test_speech_and_utterances_go_into_every_timeline(model, call, tmp_path, suffix):
    paravox.segment_to(speech := tmp_path / f"speech{suffix}", call)
    model.predict_to(styles := tmp_path / f"styles{suffix}", call, split=True)

    assert speech.read_text().count("speech") >= (1 if suffix == ".svg" else 3)
    assert model.predict(call, split=True).prediction[0] in styles.read_text()


def test_an_utterance_gets_the_row_of_the_same_segment(model, call):
    rows = model.predict(call, split=True, channel="each")
    features = paravox.extract(call, features="egemaps", split=True, channel="each")
    listed = rows[["file", "start", "end", "channel"]]

    np.testing.assert_allclose(times(rows), np.add(LEFT + RIGHT, [-0.2, 0.2]), atol=0.15)
    pd.testing.assert_frame_equal(model.predict(listed), rows, atol=1e-5)
    np.testing.assert_array_equal(features, paravox.extract(listed, features="egemaps"))


def test_utterances_are_no_longer_than_the_training_clips(model):
    longer = replace(model.saved.provenance, longest_s=3.0)
    model = replace(model, saved=replace(model.saved, provenance=longer))
    rows = model.predict(conversation([(1, 8)], 9), 16000, split=True)

    assert 2 < (rows.end - rows.start).max() <= 3
    assert (rows.end - rows.start).sum() > 7


def test_a_faint_utterance_is_not_taken_for_silence(model):
    checks = model.saved.input_checks
    checks = replace(checks, thresholds=replace(checks.thresholds, quiet_db=10.0))
    model = replace(model, saved=replace(model.saved, input_checks=checks))
    signal = conversation([(1, 2.3)], 3)

    assert [*model.predict(signal, 16000, window=3).warning] == ["silent"]
    assert [*model.predict(signal, 16000, split=True).prediction.notna()] == [True]


def test_a_recording_without_speech_keeps_one_empty_row(model, caplog):
    room, stream = conversation([], 2), model.stream(16000)
    rows = [*model.iter_predict(room, 16000, split=True), *stream.feed(room), *stream.flush()]
    features = paravox.extract(room, 16000, features="egemaps", split=True)

    assert [(r.start, r.end, r.label, r.warning) for r in rows] == [
        (0, 2, "", "no speech found")
    ] * 2
    assert times(features).tolist() == [[0, 2]]
    assert features.isna().all(axis=None)
    assert "No speech was found" in caplog.text


def test_split_says_so_when_the_model_was_not_trained_on_speech(model, call, tmp_path, caplog):
    clips = [(f"{tmp_path}/{n}.wav", f"s{n // 2}", "ab"[n % 2]) for n in range(12)]
    for n, (file, *_) in enumerate(clips):
        soundfile.write(file, conversation([(0, 1.5)], 1.5), 13000 + 400 * n)  # Other voices.
    corpus = paravox.load_corpus(pd.DataFrame(clips, columns=["file", "speaker", "label"]), "label")

    paravox.train(corpus, "egemaps-svm").predict(call, split=True)
    assert "not trained on speech" not in caplog.text
    model.predict(call, split=True)  # Its voices only buzz.
    assert "not trained on speech" in caplog.text


def test_split_and_window_exclude_each_other(model, call):
    with pytest.raises(paravox.InputError, match="Keep one"):
        model.predict(call, split=True, window=2)
