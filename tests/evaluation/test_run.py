"""The whole job, from audio to a result, as a user runs it."""

import io
import json
import shutil
import subprocess
import sys

import arff
import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import recall_score

import paravox
from paravox import InputError
from paravox.demo import USUAL_VOICE, babble
from paravox.report.methods import methods
from paravox.systems.selection import select

SCORES = ["score_calm", "score_lively", "score_tense"]
QUICK, UNBALANCED = "egemaps-svm", "compare-svm-unbalanced"


def load(table, label="style", **options):
    return paravox.load_corpus(table, label, **options)


def rows_of(result, system):
    return result.predictions[result.predictions.system == system].reset_index(drop=True)


def partitioned(table):
    names = np.select(
        [table.speaker < "voice04", table.speaker < "voice06"], ["train", "devel"], "test"
    )
    return table.assign(partition=names)


def test_evaluate_writes_scores_that_its_predictions_bear_out(voices, tmp_path, command):
    status, output, messages = command("evaluate", voices, "--label", "style", "-o", tmp_path)
    assert (status, str(tmp_path / "report.html") in messages) == (0, True)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert list(predictions) == [
        *["system", "file", "start", "end", "speaker", "fold", "truth", "prediction"],
        *SCORES,
    ]
    assert (predictions.fold == predictions.speaker).all()
    assert predictions[SCORES].sum(axis=1).to_numpy() == pytest.approx(1)

    scores = pd.read_csv(io.StringIO(output)).set_index("system").score
    assert list(scores.index) == [*select("standard").fused, "fusion", "shortcut"]
    for system, rows in predictions.groupby("system"):
        assert list(rows.file) == list(pd.read_csv(voices).file)
        assert scores[system] == pytest.approx(
            recall_score(rows.truth, rows.prediction, average="macro")
        )
    assert scores["fusion"] > 0.6 > scores["shortcut"]
    saved = json.loads((tmp_path / "results.json").read_text())
    assert saved["command"].startswith(f"paravox evaluate {voices} --label style")


def test_a_saved_model_in_a_new_process_gives_the_scores_of_its_fold(table, tmp_path):
    options = {"epochs": 2, "settings": {"blstm-modattn.cells": 8, "blstm-modattn.frames": 200}}
    systems, held = "standard,blstm-modattn", table.speaker == "voice03"
    table["fold"] = np.where(held, "one", np.where(table.speaker < "voice03", "two", "three"))
    fold = rows_of(paravox.evaluate(load(table), systems, folds="fold", **options), "fusion")[held]
    shuffled = table[~held].sample(frac=1, random_state=0)
    paravox.train(load(shuffled), systems, cache=False, jobs=1, **options).save(tmp_path / "m")
    line = [sys.executable, "-m", "paravox", "predict", tmp_path / "m", *table.file[held]]
    predicted = pd.read_csv(
        io.BytesIO(subprocess.run(line, capture_output=True, check=True).stdout)
    )
    assert predicted[SCORES].to_numpy() == pytest.approx(fold[SCORES].to_numpy(), abs=1e-5)


def test_test_labels_change_no_prediction_and_train_leaves_test_out(table):
    table = partitioned(table)
    test = table.partition == "test"
    scored = paravox.evaluate(load(table), QUICK)
    hidden = paravox.evaluate(load(table.assign(style=table["style"].mask(test, "?"))), QUICK)
    assert [board.name for board in scored.findings.scoreboards] == ["devel", "test"]
    assert [board.name for board in hidden.findings.scoreboards] == ["devel"]
    assert rows_of(hidden, QUICK)[SCORES].equals(rows_of(scored, QUICK)[SCORES])
    expected = rows_of(scored, QUICK).query("fold == 'test'")[SCORES].to_numpy()
    predicted = paravox.train(load(table), QUICK).predict(list(table.file[test]))
    assert predicted[SCORES].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_a_challenge_package_runs_from_folder_to_submission(table, tmp_path, command):
    table, package = partitioned(table), tmp_path / "package"
    table["file_name"] = [f"{part}_{row:04}.wav" for row, part in enumerate(table.partition)]
    for folder in ("wav", "lab"):
        (package / folder).mkdir(parents=True)
    for source, name in zip(table.file, table.file_name, strict=True):
        shutil.copy(source, package / "wav" / name)
    labels = table.query("partition != 'test'").rename(columns={"style": "label"})
    labels[["file_name", "label"]].to_csv(
        package / "lab/ComParE2018_Style.tsv", sep="\t", index=False
    )
    assert command("evaluate", package, "--systems", QUICK, "-o", tmp_path / "out")[0] == 0
    (submission,) = (tmp_path / "out").glob("*.arff")
    names = [row[0] for row in arff.loads(submission.read_text())["data"]]
    assert names == list(table.query("partition == 'test'").file_name)
    (board,) = json.loads((tmp_path / "out/results.json").read_text())["scoreboards"]
    assert board["intervals_over"] == "clips"


def test_a_second_corpus_is_predicted_and_must_be_new(table):
    own, other = table[table.speaker < "voice05"], table[table.speaker >= "voice05"]
    shouted = other.assign(style=other["style"].str.upper())
    findings = paravox.evaluate(load(own), QUICK, test=load(shouted)).findings
    assert [(board.name, board.clips) for board in findings.scoreboards] == [("test", 24)]
    assert (findings.corpus.clips, findings.test_corpus.speakers) == (48, 2)
    with pytest.raises(InputError, match="voice04: train and test"):
        paravox.evaluate(load(own), QUICK, test=load(other.replace("voice05", "VOICE04")))
    with pytest.raises(InputError, match=r"no class 'tired' to learn from, but .* does"):
        paravox.evaluate(load(own), QUICK, test=load(other.assign(style="tired")))


def test_a_second_corpus_without_labels_is_predicted_by_every_system_named(
    table, tmp_path, command
):
    table[:48].to_csv(tmp_path / "own.csv", index=False)
    table[48:].drop(columns="style").to_csv(tmp_path / "new.csv", index=False)
    systems = "--systems", QUICK, "--systems", "compare-svm"
    line = tmp_path / "own.csv", "--label", "style", "--test", tmp_path / "new.csv", *systems
    status, _, messages = command("evaluate", *line, "-o", tmp_path)
    assert (status, "predicted but not scored" in messages) == (0, True)
    tested = pd.read_csv(tmp_path / "predictions.csv").query("fold == 'test'")
    assert dict(tested.system.value_counts()) == dict.fromkeys(
        [QUICK, "compare-svm", "fusion", "shortcut"], 24
    )


@pytest.fixture(scope="module")
def pitches(tmp_path_factory):
    """Synthetic voices whose rating is their pitch, in semitones above 100 Hz."""
    folder, chance = tmp_path_factory.mktemp("pitches"), np.random.default_rng(0)
    table = pd.DataFrame({"speaker": np.arange(96) // 12, "rating": chance.uniform(0, 12, 96)})
    table["file"] = [str(folder / f"{row}.wav") for row in table.index]
    for row in table.itertuples():
        voice = USUAL_VOICE._replace(
            pitch_hz=100 * 2 ** (row.rating / 12), formant_scale=0.9 + row.speaker / 40
        )
        soundfile.write(row.file, babble(voice, 1.0, chance), 16000)
    return table


def test_a_planted_rating_is_recovered_and_traced_to_pitch(pitches):
    findings = paravox.evaluate(load(pitches, "rating"), QUICK, task="regression").findings
    (board,) = findings.scoreboards
    assert board.row(QUICK).score.low > 0.85 > 0.3 > board.row("shortcut").score.value
    assert (
        max(findings.importance.loss, key=lambda kind: findings.importance.loss[kind].value)
        == "pitch"
    )


def test_a_median_split_of_pitch_is_traced_to_pitch_among_thousands_of_features(pitches):
    halves = pitches.assign(voice=np.where(pitches.rating > pitches.rating.median(), "high", "low"))
    loss = paravox.evaluate(load(halves, "voice"), "compare-svm", folds=4).findings.importance.loss
    assert max(loss, key=lambda kind: loss[kind].value) == "pitch"


def test_the_methods_name_what_epochs_and_set_changed(table):
    settings = {"egemaps-svm.C": [0.1, 1.0], "blstm-modattn.cells": 4, "blstm-modattn.frames": 50}
    systems = [QUICK, "blstm-modattn"]
    result = paravox.evaluate(load(table), systems, folds=2, epochs=1, settings=settings)
    assert "blstm-modattn.epochs = 1; egemaps-svm.C = 0.1, 1;" in methods(result.findings)


def test_a_system_that_leans_to_large_classes_is_not_said_to_have_equal_priors(table):
    skewed = load(table.assign(style=table["style"].mask(table["style"] != "calm", "other")))
    for system, equal in ((QUICK, True), (UNBALANCED, False)):
        result = paravox.evaluate(skewed, system, folds=2)
        assert result.findings.systems[0].equal_priors is equal
        assert ("lean to the large ones" in result.verdict) is not equal


def test_the_predictions_of_channels_name_them_and_are_fused_by_them(table, tmp_path):
    for row in table.index[::2]:
        left, right = (soundfile.read(file)[0][:12000] for file in table.file[row : row + 2])
        soundfile.write(path := tmp_path / f"{row}.wav", np.column_stack([left, right]), 16000)
        table.loc[row : row + 1, "file"] = str(path)
    corpus = load(table.assign(channel=table.index % 2))
    result = paravox.evaluate(corpus, QUICK, folds=2, output=tmp_path / "out")
    assert list(rows_of(result, QUICK).channel) == ["0", "1"] * 36
    result.save(tmp_path / "out")  # It knows its own table.
    fused = paravox.fuse(tmp_path / "out/predictions.csv", corpus)
    assert fused.scores.score[0] == result.scores.score[0]


def test_many_different_numbers_get_a_question(pitches):
    with pytest.raises(InputError, match=r"96 different numbers.*Are they ratings\?"):
        paravox.evaluate(load(pitches, "rating"))


def test_without_speakers_it_asks_and_takes_none_for_an_answer(table):
    table = table.drop(columns="speaker")
    for function in (paravox.evaluate, paravox.train):
        with pytest.raises(InputError, match="--speaker none"):
            function(load(table))
    assert (
        paravox.evaluate(load(table, speaker="none"), QUICK, folds=3).findings.corpus.speakers == 72
    )


def test_bad_clips_stop_the_run_together_or_are_skipped_by_name(table, tmp_path, command):
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    table.loc[[4, 40], "file"] = ["silent.wav", "gone.wav"]
    table.to_csv(tmp_path / "labels.csv", index=False)
    line = (
        "evaluate",
        tmp_path / "labels.csv",
        "--label",
        "style",
        "--systems",
        QUICK,
        "-o",
        tmp_path / "out",
    )
    status, _, messages = command(*line)
    assert (status, "silent.wav" in messages, "gone.wav" in messages) == (2, True, True)
    assert command(*line, "--skip-unreadable", "--quiet")[0] == 0
    for name in ("results.json", "report.html"):
        text = (tmp_path / "out" / name).read_text()
        assert ("silent.wav" in text, "gone.wav" in text) == (True, True)


def test_scaling_per_speaker_leaves_age_and_sex_to_their_baseline(table):
    is_woman, take = table.speaker < "voice04", table.groupby("speaker").cumcount()
    table["sex"] = np.where(is_woman, "f", "m")
    table["style"] = np.where(is_woman == (take < 9), "a", "b")  # Sex tells 9 clips of 12.

    scores = paravox.evaluate(load(table), QUICK, scale_per_speaker=True).scores

    assert scores.set_index("system").score["demographics"] == pytest.approx(0.75)


def test_scaling_per_speaker_is_another_protocol_and_refused_for_patients_and_controls(table):
    plain, scaled = (
        paravox.evaluate(load(table), QUICK, scale_per_speaker=on) for on in (False, True)
    )
    assert "different protocol" in scaled.findings.protocol
    assert "different protocol" not in plain.findings.protocol
    assert scaled.scores.score[0] > plain.scores.score[0]
    patients = table.assign(style=np.where(table.speaker < "voice04", "ill", "well"))
    with pytest.raises(InputError, match="would take away the label"):
        paravox.evaluate(load(patients), QUICK, scale_per_speaker=True)
