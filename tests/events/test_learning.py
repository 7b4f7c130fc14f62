"""`evaluate`, `train` and `check` with --task events."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import paravox
from paravox.corpus.events import as_events, event_task
from paravox.evaluation.events.excerpts import EXCERPT
from paravox.evaluation.events.thresholds import thresholds
from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.rbf import RbfRidge
from paravox.learners.trees import BoostedTrees
from paravox.metrics.events import METRICS, Event, count_events
from tests.events.scenes import RATE, scene

QUICK = {"systems": "egemaps-svm", "task": "events"}


def changed(events_table, change):
    table = pd.read_csv(events_table)
    table["file"] = [str(events_table.parent / file) for file in table.file]
    return change(table)


def test_a_fold_finds_what_a_model_of_its_training_part_finds(events_table, tmp_path, caplog):
    soundfile.write(tmp_path / "noise.wav", scene(98, 12, ["knock"])[0], RATE)
    table = changed(
        events_table, lambda t: t.assign(partition=np.where(t.speaker == "s4", "test", "train"))
    )
    corpus, tested = paravox.load_corpus(table), table[table.partition == "test"]
    options = QUICK | {"noise": tmp_path / "noise.wav", "false_alarms": 2}

    result = paravox.evaluate(corpus, folds=2, output=tmp_path / "out", **options)
    model = paravox.train(corpus, **options)

    rows = pd.read_csv(tmp_path / "out/predictions.csv")
    columns = ["start", "end", "score_wail"]
    assert np.allclose(
        rows[rows.fold == "test"][columns], model.predict(tested.file.iloc[0])[columns]
    )
    assert (rows.groupby("speaker").fold.nunique() == 1).all()
    assert "too little background" in caplog.text

    def events(table, file, label):
        own = table[table.file == file].dropna(subset="start")
        return [*map(Event, own.start, own.end, own[label])]

    counts = [
        count_events(events(table, file, "label"), events(rows, file, "prediction"), 24)
        for file in set(table.file[table.partition == "train"])
    ]
    saved = json.loads((tmp_path / "out/results.json").read_text())["scoreboards"][0]
    assert saved["scores"]["event_f1"]["value"] == METRICS["event_f1"](np.sum(counts, axis=0)) > 0.8
    assert set(result.scores["class"]) == {"all", "buzz", "wail"}
    page = (tmp_path / "out/report.html").read_text()
    assert "figures/trade-off.svg" in page
    assert "figures/timeline.svg" in page
    result.save(tmp_path / "out")  # Its own files are no obstacle.


@pytest.mark.parametrize(("held_out", "rate"), [("s0", 16000), ("s4", 8000)])
def test_held_out_recordings_do_not_choose_the_band(events_table, tmp_path, held_out, rate):
    """Two speakers of five are narrow. Without one of them, only a quarter is."""
    table = changed(events_table, lambda t: t)
    narrow = table.file[table.speaker.isin(["s0", "s1"])].unique()
    for number, file in enumerate(narrow):
        path = tmp_path / f"{number}.wav"
        soundfile.write(path, soxr.resample(soundfile.read(file)[0], RATE, 8000), 8000)
        table["file"] = table.file.replace(file, str(path))
    table["partition"] = np.where(table.speaker == held_out, "devel", "train")

    paravox.evaluate(paravox.load_corpus(table), output=tmp_path / "out", **QUICK)

    detections = json.loads((tmp_path / "out/results.json").read_text())["detections"]
    assert detections["devel"]["rate"] == rate


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(start=t.start * 1000, end=t.end * 1000), "--time-unit"),
        (lambda t: t.assign(end=t.start), "end after that"),
        (lambda t: t.assign(end=t.end.mask(t.index == 3)), "must have an end"),
        (lambda t: t[t.speaker.isin(["s0", "s1"])], "takes 3 speakers"),
        (lambda t: t.assign(label="Background"), "lists no event"),
        (lambda t: t.drop(columns="speaker"), "who speaks"),
    ],
)
def test_a_faulty_table_is_refused_before_the_work(events_table, change, message):
    with pytest.raises(paravox.InputError, match=message):
        paravox.train(paravox.load_corpus(changed(events_table, change)), **QUICK)


def test_options_that_events_lack_or_that_would_leak_are_refused(events_table):
    corpus = paravox.load_corpus(events_table)
    for options, message in [
        ({"stress": True}, "has no --stress"),
        ({"false_alarms": 0}, "above 0"),
        ({"noise": events_table.with_name("empty.wav")}, "both a --noise and in the corpus"),
    ]:
        with pytest.raises(paravox.InputError, match=message):
            paravox.evaluate(corpus, **QUICK, **options)


def test_times_alone_are_events(events_table):
    corpus = paravox.load_corpus(changed(events_table, lambda t: t.drop(columns="label")))

    (caution,) = paravox.check(corpus, task="events")

    assert "all its events are of one class" in caution.message


def test_the_label_column_of_sed_evals_tables_is_known(events_table):
    table = changed(events_table, lambda t: t.rename(columns={"label": "event_label"}))

    assert event_task(as_events(paravox.load_corpus(table))).classes[1:] == ("buzz", "wail")


@pytest.mark.parametrize(("rate", "expected"), [(3, 0.96), (10, 0.89), (0.5, 0.98)])
def test_a_rate_lets_so_many_held_out_alarms_pass(rate, expected):
    # An hour of background in 100 recordings, which score 0.00 to 0.99 twice within 5 s.
    excerpts = np.zeros(300, EXCERPT)
    excerpts["owner"], excerpts["start"] = np.arange(300) % 100, np.arange(300) // 100
    excerpts["quiet_s"][:200], excerpts["y"][200:], excerpts["bout"] = 18, 1, np.arange(300)
    scores = np.r_[np.arange(200) % 100 / 100, np.full(100, 0.9)]

    _, threshold, cautions = thresholds(excerpts, scores, rate)

    assert threshold == expected
    assert bool(cautions) == (rate < 1)


def test_the_kernel_takes_what_lies_beyond_the_events_for_background():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    x = rng.normal(0, 0.3, (300, 40)) + np.eye(3, 4).repeat(10, axis=1)[y]
    learner = RbfRidge(width=32)
    train = Examples(FeatureBatch.of_rows(x[:240]), y[:240], np.arange(240) % 5, 3)

    scores = learner.load(learner.fit(train, (("midpoint", 0.3),), Context()))

    assert np.mean(scores(FeatureBatch.of_rows(x[240:])).argmax(axis=1) == y[240:]) > 0.9
    assert not scores(FeatureBatch.of_rows(8 * x[240:])).argmax(axis=1).any()


def test_a_recording_with_an_empty_annotation_is_background(tmp_path):
    for name, labels in {
        "a_1": "0.5\t1\tcry\n",
        "b_1": "1\t2\tcry\n",
        "b_2": "",
        "c_1": None,
    }.items():
        soundfile.write(tmp_path / f"{name}.wav", scene(0, 3)[0], RATE)
        if labels is not None:
            (tmp_path / f"{name}.txt").write_text(labels)

    corpus = paravox.load_corpus(tmp_path, pattern="{speaker}_{}.wav")

    rows = [(clip.file, clip.speaker, clip.label) for clip in as_events(corpus).clips]
    assert rows == [
        ("a_1.wav", "a", "cry"),
        ("b_1.wav", "b", "cry"),
        ("b_2.wav", "b", "background"),
    ]
    assert len(corpus) == 2
    assert corpus.cautions[0].endswith("had no annotation: c_1.")


@pytest.mark.parametrize("present", [[0, 2], [0, 1, 2]])
def test_saved_trees_answer_as_scikit_learn_does(present, monkeypatch):
    from sklearn.ensemble import HistGradientBoostingClassifier as Forest

    rng, fit, fitted = np.random.default_rng(0), Forest.fit, []
    monkeypatch.setattr(Forest, "fit", lambda self, x, y: fitted.append(fit(self, x, y)))
    y = rng.choice(present, 400)
    x, learner = FeatureBatch.of_rows(rng.normal(y[:, None], 1, (400, 5))), BoostedTrees(rounds=5)

    scores = learner.load(learner.fit(Examples(x, y, y, 3), (), Context()))(x)

    assert np.allclose(scores[:, present], fitted[0].predict_proba(x.matrix()))
