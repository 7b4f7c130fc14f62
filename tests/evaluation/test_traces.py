"""Ratings over time, on a synthetic tone whose pitch is the planted trace."""

import pickle

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox import InputError
from paravox.corpus.traces import ratings_at
from paravox.features.batch import FeatureBatch, Steps

SMALL = {"cells": 16, "dropout": 0, "learning_rate": 0.001, "part_seconds": 0.12}
OPTIONS = {"settings": {f"cnn-lstm.{name}": value for name, value in SMALL.items()}}


def planted(number, time_s):
    """Every recording has the same mean and level, so only its course can be learnt."""
    return 5 + np.sin(2 * np.pi * (time_s / 0.8 + number / 7))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("traces"), np.random.default_rng(0)
    (folder / "arousal").mkdir()
    time_s, rated_s = np.arange(25_700) / 16000, np.arange(41) * 0.04
    for n in range(7):
        tone = np.sin(2 * np.pi * np.cumsum(1200 * 2 ** (planted(n, time_s) - 5)) / 16000)
        soundfile.write(folder / f"P{n}.wav", 0.5 * tone + rng.normal(0, 0.02, len(tone)), 16000)
        raters = {"time": rated_s, "r1": planted(n, rated_s) - 1, "r2": planted(n, rated_s) + 1}
        pd.DataFrame(raters).to_csv(folder / "arousal" / f"P{n}.csv", sep=";", index=False)
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    table = pd.DataFrame({"file": sorted(map(str, folder.glob("*.wav"))), "speaker": [*"abcdefg"]})
    table["partition"] = np.repeat(["train", "devel", "test"], [3, 1, 3])
    return paravox.load_corpus(table, "*", traces=folder / "arousal")


@pytest.fixture(scope="module")
def model(corpus, folder):
    return paravox.load_model(paravox.train(corpus, epochs=1, **OPTIONS).save(folder / "model"))


def ccc(x, y):
    return 2 * np.cov(x, y, ddof=0)[0, 1] / (np.var(x) + np.var(y) + (np.mean(x) - np.mean(y)) ** 2)


def test_a_planted_trace_is_learnt_and_scored_step_by_step(corpus):
    result = paravox.evaluate(corpus, epochs=8, **OPTIONS)

    rows = result.predictions.query("system == 'cnn-lstm' and fold == 'test'")
    assert (len(rows), rows.truth.count()) == (3 * 41, 3 * 40)  # The last 6 ms have no rating.
    rows = rows.dropna()
    number = rows.speaker.map("abcdefg".index)
    np.testing.assert_allclose(rows.truth, planted(number, rows.end))
    own, shortcut = (row.score for row in result.findings.primary.rows)
    assert own.value == pytest.approx(ccc(rows.truth, rows.prediction))
    assert shortcut.value < 0.5 < own.low < own.value < own.high
    assert own.value > 0.85
    assert "120 test steps of 3 speakers" in result.verdict


def test_the_saved_model_gives_the_trace_and_the_score_of_its_fold(corpus, model):
    result = paravox.evaluate(corpus, epochs=1, **OPTIONS)
    rows = result.predictions.query("system == 'cnn-lstm' and fold == 'test'")

    predicted = model.predict(corpus.take([4, 5, 6]))

    columns = ["start", "end", "prediction"]
    np.testing.assert_allclose(predicted[columns], rows[columns], atol=1e-5)
    score = predicted.attrs["assessment"]["score"]["value"]
    assert score == pytest.approx(result.findings.primary.rows[0].score.value, abs=1e-5)
    assert model.description["rating_range"] == pytest.approx((4, 6), abs=0.01)


def test_one_training_recording_gives_its_steps_and_no_interval(corpus, folder, model):
    table = model.predict(corpus.clips[0].path, traces=folder / "arousal", label="*")

    assert "one recording gives no interval" in table.attrs["assessment"]["text"]
    assert "trained on 40 steps" in table.attrs["assessment"]["text"]


def test_repeats_and_the_learning_curve_count_steps(corpus, tmp_path):
    result = paravox.evaluate(corpus, epochs=1, repeats=2, learning_curve=True, **OPTIONS)
    page = result.save(tmp_path).read_text()

    rows = pd.read_csv(tmp_path / "predictions-seed-1.csv")
    rows = rows.query("system == 'cnn-lstm' and fold == 'test'").dropna()
    second = result.findings.repeats.row("cnn-lstm").scores[1]
    assert second == pytest.approx(ccc(rows.truth, rows.prediction))
    curve = pd.read_csv(tmp_path / "tables/learning-curve.csv")
    assert [*curve.Steps] == [*40 * curve.Speakers]
    assert "in 283 steps (11 s) of 7 speakers" in page


def test_a_bad_recording_costs_one_row_and_windows_give_their_steps(corpus, model):
    signal = soundfile.read(corpus.clips[0].path)[0][:3200]

    assert model.predict([np.zeros(3200), signal], 16000).prediction.isna().tolist() == [
        *(True, *[False] * 5)
    ]
    assert model.predict(signal, 16000, window=0.1).end.tolist() == pytest.approx(
        [0.04, 0.08, 0.1, 0.14, 0.18, 0.2]
    )


def test_what_is_not_for_traces_is_refused(corpus, model):
    for options in {"systems": "egemaps-svm"}, {"settings": {"all.trim": True}}, {"stress": True}:
        with pytest.raises(InputError, match=r"over time|races"):
            paravox.evaluate(corpus, **options)
    with pytest.raises(InputError, match="not events"):
        paravox.train(corpus, task="events")
    with pytest.raises(InputError, match="cannot be adapted"):
        model.adapt(corpus)
    with pytest.raises(InputError, match="cannot score --traces"):
        paravox.fuse(pd.DataFrame({"file": [corpus.clips[0].file], "prediction": [5]}), corpus)


def test_steps_reach_another_machine_with_their_audio_once():
    steps = Steps.along(FeatureBatch.of([np.ones((700, 1)), np.zeros((6400, 1))])).take(slice(1, 9))

    arrived = pickle.loads(pickle.dumps(steps))

    assert (len(arrived.values), arrived.numbers.tolist()) == (7100, [1, *range(7)])
    assert arrived.lengths.tolist() == [700] + [6400] * 7


def read(folder, tmp_path, text, label=None, name="P0.csv"):
    (tmp_path / name).write_text(text)
    table = pd.DataFrame({"file": [str(folder / "P0.wav")]})
    return paravox.load_corpus(table, label, traces=tmp_path).clips[0]


ARFF = """@relation GOLDSTANDARD
@attribute Instance_name string
@attribute frameTime numeric
@attribute GoldStandard numeric
@data
P0,0.0,0.5
P0,1.0,1.5
"""


@pytest.mark.parametrize(
    ("text", "label", "name"),
    [
        ("time;FM1 ;FF1 \n0.00;0;1\n1.00;1.5;\n", "F*", "P0.csv"),
        ("Time (s);arousal\n0,0;0,5\n1,0;1,5\n", None, "p0.CSV"),
        ("name,timestamp,arousal,valence\nP0,0,0.5,9\nP0,1,1.5,9\n", "arousal", "P0.csv"),
        ("time (ms)\tvalue\n0\t0.5\n1000\t1.5\n", None, "P0.tsv"),
        ("time,r1,r2,remark\n0,0.5,NA,cough\n1,1.5,NA,\n", "*", "P0.csv"),
        ("Time [ms],r\n0,0.5\n1000,1.5\n", None, "P0.csv"),
        (
            "Unnamed: 0,frame,time,time_ms,speaker,r\n0,1,0,0,7,0.5\n1,2,1,1000,7,1.5\n",
            "*",
            "P0.csv",
        ),
        (
            "Bild,time_sec,r\n" + "".join(f"{n},{n / 16},{0.5 + n / 16}\n" for n in range(17)),
            "*",
            "P0.csv",
        ),
        (ARFF, None, "P0.arff"),
    ],
)
def test_a_trace_is_read_as_corpora_give_it(folder, tmp_path, text, label, name):
    clip = read(folder, tmp_path, text, label, name)

    np.testing.assert_array_equal(ratings_at(clip, np.array([0.25, 1, 1.1])), [0.75, 1.5, np.nan])


def test_a_gap_in_a_trace_is_not_filled_in(folder, tmp_path):
    clip = read(folder, tmp_path, "time,r\n0,1\n0.5,2\n1,\n1.5,4\n")

    found = ratings_at(clip, np.array([0.5, 0.7, 1.2, 1.5]))

    np.testing.assert_array_equal(found, [2, np.nan, np.nan, 4])


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("time,arousal,valence\n0,1,2\n", "P0.csv", "arousal, valence.*--label"),
        ("timestamp,r\n0,1\n1000,2\n", "P0.csv", "run to 1000 s.*milliseconds"),
        ("time,r\n1,1\n0,2\n", "P0.csv", "line 3: the time goes back"),
        ("time,r\n0,1\n1,high\n", "P0.csv", "line 3, column 'r'"),
        ("0,1\n1,2\n", "P0.csv", "needs a header"),
        ("time,r\n0,1\n", "P1.csv", "no table there.*P0.csv"),
    ],
)
def test_a_trace_in_doubt_is_refused(folder, tmp_path, text, name, message):
    with pytest.raises(InputError, match=message):
        read(folder, tmp_path, text, name=name)
