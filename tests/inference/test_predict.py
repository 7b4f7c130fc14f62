import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox import InputError
from paravox.runtime import Runtime
from tests.inference.freeze import MODELS

SCORES = ["score_calm", "score_lively", "score_tense"]


def test_rows_have_the_promised_columns_and_the_planted_classes(model, table):
    own = table[table.speaker == "voice02"]
    found = model.predict(own.file)

    assert list(found) == ["file", "start", "end", "prediction", "warning", *SCORES]
    assert found.file.tolist() == own.file.tolist()
    assert found.end.tolist() == [soundfile.info(file).duration for file in own.file]
    assert found.prediction.tolist() == own["style"].tolist()
    np.testing.assert_allclose(found[SCORES].sum(axis=1), 1)


def test_a_clip_scores_the_same_alone_in_any_company_and_as_a_signal(model, table, speech):
    files = table.file[:30].tolist()
    together = model.predict(files, jobs=2)[SCORES]

    np.testing.assert_allclose(
        model.predict(files[::-1], jobs=1)[SCORES][::-1], together, atol=1e-9
    )
    np.testing.assert_allclose(model.predict(files[3])[SCORES], together[3:4], atol=1e-9)
    np.testing.assert_allclose(model.predict(speech, 16000)[SCORES], together[:12], atol=1e-9)


def test_jobs_name_the_files_that_a_cluster_must_see(model, corpus, monkeypatch):
    named = set()

    def spy(self, work, jobs, *, reads=lambda job: (), **_):
        for job in jobs:
            named.update(reads(job))
            yield work(job)

    monkeypatch.setattr(Runtime, "map", spy)
    model.predict(corpus.clips[:2])

    assert named == {clip.path for clip in corpus.clips[:2]}


@pytest.mark.parametrize("kind", ["svms", "network"])
def test_threads_that_share_a_model_get_their_own_answers(speech, kind):
    model = paravox.load_model(MODELS / f"format-1-{kind}.paravox")

    def scores(signal):
        return model.predict(signal, sampling_rate=16000).select_dtypes(float).to_numpy()

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(scores, speech * 3))

    np.testing.assert_allclose(found, [scores(signal) for signal in speech] * 3, atol=1e-9)


def test_each_bad_file_costs_one_empty_row_and_the_status_is_2(
    command, model_path, table, tmp_path
):
    (tmp_path / "text.wav").write_text("not audio")
    soundfile.write(tmp_path / "zeros.wav", np.zeros(16000), 16000)
    soundfile.write(tmp_path / "click.wav", np.sin(np.arange(400.0)), 16000)
    bad = [tmp_path / name for name in ("absent.wav", "text.wav", "zeros.wav", "click.wav")]
    status, out, err = command("predict", model_path, table.file[12], *bad, table.file[13])
    found = pd.read_csv(io.StringIO(out))

    assert status == 2
    assert found.prediction.notna().tolist() == [True, False, False, False, False, True]
    assert found[SCORES][1:5].isna().all(axis=None)
    assert list(found.warning[1:5]) == [
        "unreadable",
        "unreadable",
        "silent",
        "too short to analyse",
    ]
    assert all(path.name in err for path in bad)
    assert "4 of 6 inputs" in err


def test_a_lone_silent_signal_gets_no_class_and_a_lone_unreadable_one_raises(model):
    assert model.predict(np.zeros(16000), 16000).prediction.isna().all()
    assert model.predict(["absent.wav"]).warning.tolist() == ["unreadable"]
    assert model.predict([]).empty
    with pytest.raises(InputError, match="no such file"):
        model.predict("absent.wav")
    with pytest.raises(InputError, match="shape"):
        model.predict(np.ones((20, 16000)), 16000)
    with pytest.raises(InputError, match="sampling_rate="):
        model.predict(np.ones(16000))


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_a_written_table_is_the_data_frame(model, interview, tmp_path, name, read):
    summary = model.predict_to(tmp_path / name, interview, window=1.5)
    found, expected = read(tmp_path / name), model.predict(interview, window=1.5)

    assert (summary.rows, summary.problems) == (8, [])
    pd.testing.assert_frame_equal(found.fillna({"warning": ""}), expected, check_dtype=False)


def test_a_terminal_gets_a_line_per_clip(command, model_path, table, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda self: True, raising=False)
    _, out, _ = command("predict", model_path, table.file[12], "absent.wav")
    header, good, bad = map(str.split, out.splitlines())

    assert header == ["file", "start", "end", "prediction", "score", "warning"]
    assert good[3] == "calm"
    assert bad == ["absent.wav", "0.00", "unreadable"]


def test_no_input_is_overwritten(command, model, table, tmp_path):
    table.to_csv(tmp_path / "labels.csv")
    (tmp_path / "link.csv").symlink_to(tmp_path / "labels.csv")
    saved = model.save(tmp_path / "model.npz")
    before = saved.read_bytes(), (tmp_path / "labels.csv").read_bytes()

    for output in (saved, tmp_path / "link.csv"):
        status, _, err = command("predict", saved, tmp_path / "labels.csv", "-o", output)
        assert (status, "is one of the inputs" in err) == (2, True)
    assert (saved.read_bytes(), (tmp_path / "labels.csv").read_bytes()) == before


def test_an_unknown_extension_lists_tables_and_timelines(command, model_path, interview):
    status, _, err = command("predict", model_path, interview, "-o", interview.with_suffix(".eaf"))

    assert status == 2
    assert ".parquet" in err
    assert ".TextGrid" in err


def test_the_command_loads_no_heavy_library(model_path, table):
    arguments = ["-X", "importtime", "-m", "paravox", "predict", model_path, table.file[0]]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}

    assert "numba" in loaded
    assert not loaded & {"pandas", "sklearn", "scipy.special", "matplotlib", "torch", "pyarrow"}


def test_info_says_what_from_what_and_trained_on_what(command, model_path):
    status, out, _ = command("info", model_path)

    assert status == 0
    assert "style, one of 3 classes: calm, lively, tense" in out
    assert "reads compare functionals; shrinkage = " in out
    assert "labels.csv: 60 clips of 5 speakers" in out
    assert "Downloads   nothing" in out


def uar(truth, predicted):
    return (truth == predicted).groupby(truth).mean().mean()


class TestScoring:
    def test_the_score_is_that_of_the_rows_and_training_speakers_are_told_of(self, model, table):
        found = model.predict(table)
        said, new = found.attrs["assessment"], table.speaker == "voice01"

        assert said["score"]["value"] == pytest.approx(uar(table["style"], found.prediction))
        assert said["score"]["low"] < said["score"]["value"] <= said["score"]["high"]
        assert said["unseen"]["value"] == pytest.approx(
            uar(table["style"][new], found.prediction[new])
        )
        assert (said["clips"], said["seen_clips"]) == (72, 60)

    def test_the_command_scores_on_standard_error_even_when_quiet(
        self, command, model_path, voices
    ):
        status, out, err = command("predict", model_path, voices, "--quiet")

        assert (status, len(out.splitlines())) == (0, 73)
        assert "UAR" in err
        assert "too high: the corpus holds training speakers, voice02" in err

    def test_unseen_speakers_bring_no_caution(self, model, table):
        said = model.predict(table[:12]).attrs["assessment"]

        assert said["seen_clips"] == 0
        assert "train" not in said["text"]

    def test_training_clips_are_known_under_other_names_and_under_none(self, model, table):
        renamed = table[:24].assign(speaker=["a"] * 10 + ["b"] * 14)

        assert model.predict(renamed).attrs["assessment"]["seen_clips"] == 14
        assert model.predict(table[:24][["file", "style"]]).attrs["assessment"]["seen_clips"] == 12

    def test_a_name_alone_is_only_a_suspicion(self, model, table):
        said = model.predict(table[:12].assign(speaker="VOICE03")).attrs["assessment"]

        assert "going by their names" in said["text"]

    def test_labels_that_the_model_lacks_and_bad_clips_are_counted_out(self, model, table, caplog):
        table = table[:12].assign(style=table["style"][:12].str.upper())
        table.loc[0, "style"], table.loc[1, "file"] = "bored", "absent.wav"
        said = model.predict(table).attrs["assessment"]

        assert said["clips"] == 10
        assert "1 clip without a prediction" in said["text"]
        assert "lacks: bored" in caplog.text

    def test_other_labels_are_an_error_only_if_asked_for(self, model, table):
        table = table[:3].assign(style="whispered")

        assert not model.predict(table).attrs
        with pytest.raises(InputError, match="holds whispered, but the model knows calm"):
            model.predict(table, label="style")

    def test_subfolders_are_labels_only_if_they_are_classes(self, model, speech, tmp_path):
        for folder in ("a/calm", "a/tense", "b/calm", "b/monday"):
            (tmp_path / folder).mkdir(parents=True)
            soundfile.write(tmp_path / folder / "x.wav", speech[0], 16000)

        assert model.predict(tmp_path / "a").attrs["assessment"]["clips"] == 2
        assert not model.predict(tmp_path / "b").attrs


def test_ratings_are_numbers_scored_by_ccc_and_drawn(table, interview, tmp_path):
    table["arousal"] = table["style"].map({"calm": 10.0, "tense": 30.0, "lively": 40.0})
    trained = paravox.train(paravox.load_corpus(table, "arousal"), "egemaps-svm", task="regression")
    model = paravox.load_model(trained.save(tmp_path / "arousal.paravox"))
    found = model.predict(table)
    x, y = table.arousal, found.prediction
    ccc = 2 * np.cov(x, y, ddof=0)[0, 1] / (np.var(x) + np.var(y) + (x.mean() - y.mean()) ** 2)

    assert list(found) == ["file", "start", "end", "prediction", "warning"]
    assert found.attrs["assessment"]["score"]["value"] == pytest.approx(ccc)
    assert ccc > 0.7

    model.predict_to(tmp_path / "a.svg", interview, window=1)
    model.predict_to(tmp_path / "a.txt", interview, window=1)
    assert ">Rating<" in (tmp_path / "a.svg").read_text()
    labels = np.loadtxt(tmp_path / "a.txt")
    assert labels[:, 0].tolist() == [0, 1, 2, 6, 8, 11]
    assert labels[3].tolist() == [6, 8, 10]  # Two windows at the lowest training rating.
