import numpy as np
import pandas as pd
import pytest

import paravox
from paravox.systems.operating_point import FalseAlarms


def two_columns(second):
    return np.column_stack([1 - np.asarray(second), second])


@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
def test_new_negatives_raise_the_share_of_alarms_that_was_asked_for(share):
    random, y = np.random.default_rng(0), np.repeat([0, 1], 99)
    # The negatives' scores are uniform, so 1 - threshold is their true share of alarms.
    draws = (two_columns(random.random(198) ** (1 - y / 2)) for _ in range(300))
    shares = [1 - FalseAlarms(share, 1).operating_point(one, y).threshold for one in draws]

    assert np.mean(shares) == pytest.approx(share, rel=0.1)


def test_no_false_alarm_is_spent_where_it_finds_nothing_more():
    scores, y = two_columns([0.0, 0.1, 0.2, 0.3, 0.4, 0.9]), np.array([0, 0, 0, 0, 1, 1])

    assert [*FalseAlarms(0.5, 1).operating_point(scores, y).decide(scores)] == [*y]


@pytest.fixture
def arbitrary(table):
    """Labels that the voices do not tell, so that only the threshold sets the share of alarms."""
    return table.assign(call=np.random.default_rng(0).choice(["alarm", "quiet"], len(table)))


def test_a_fold_and_a_saved_model_decide_at_the_same_point(arbitrary, tmp_path):
    options = {"systems": "egemaps-svm,compare-svm", "false_alarms": 0.1, "positive": "ALARM"}
    corpus = paravox.load_corpus(arbitrary, label="call")
    result = paravox.evaluate(corpus, output=tmp_path / "results", **options)
    rows = pd.read_csv(tmp_path / "results" / "predictions.csv").query("system == 'fusion'")
    own = arbitrary.speaker == arbitrary.speaker[0]
    learnt = paravox.load_corpus(arbitrary[~own], label="call")
    paravox.train(learnt, output=tmp_path / "model.paravox", **options)
    model = paravox.load_model(tmp_path / "model.paravox")
    predicted = model.predict(arbitrary[own])

    found, alarms = 100 * (rows.prediction == "alarm").groupby(rows.truth).mean()
    assert alarms < 25
    assert f"10 % false alarms, it finds {found:.1f} % (" in result.verdict
    assert f"raises an alarm on {alarms:.1f} % (" in result.verdict
    assert [*predicted.prediction] == [*rows.prediction[own.to_numpy()]]
    assert np.any((rows.score_alarm > 0.5) & (rows.prediction == "quiet"))
    assert "alarm wherever its score exceeds" in repr(model)
    assert "at most 10 % false alarms" in (tmp_path / "results" / "report.html").read_text()
    with pytest.raises(paravox.InputError, match="Leave --priors out"):
        model.predict(arbitrary[own], priors="alarm=0.1")


def test_too_few_negatives_still_give_a_threshold_with_a_warning(arbitrary, caplog):
    corpus = paravox.load_corpus(arbitrary, label="call")
    model = paravox.train(corpus, "egemaps-svm", false_alarms=0.001, positive="alarm")

    assert "takes 999 held-out negatives" in caplog.text
    assert "exceeds" in repr(model)


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("style", {"false_alarms": 0.1}, "has 3 classes. Make two with --map"),
        ("call", {"false_alarms": 5, "positive": "alarm"}, "write 0.05"),
        ("call", {"false_alarms": 0.1}, "--positive alarm or --positive quiet"),
        (
            "call",
            {"false_alarms": 0.1, "positive": "alarm", "settings": {"fusion.rule": "vote"}},
            "A vote has no score",
        ),
    ],
)
def test_an_operating_point_that_cannot_be_set_is_refused(arbitrary, label, options, message):
    with pytest.raises(paravox.InputError, match=message):
        paravox.train(paravox.load_corpus(arbitrary, label=label), **options)
