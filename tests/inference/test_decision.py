from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paravox
from paravox.corpus.task import Task
from paravox.inference.decision import Decision
from paravox.metrics.decisions import decisions

TASK = Task("mood", ("calm", "glad", "sad"))
ROW = paravox.Prediction("a.wav", 0, 1, scores=np.array([0.2, 0.2, 0.6]))


@pytest.mark.parametrize(
    "priors", ["calm=0.6, glad=0.3, sad=0.1", "glad=30%,Sad=10%", {"calm": 0.6, "glad": 0.3}]
)
def test_priors_follow_bayes_rule(priors):
    row = Decision.of(TASK, None, {"priors": priors})(ROW)

    assert row.scores == pytest.approx([0.5, 0.25, 0.25])  # 0.12, 0.06 and 0.06 of 0.24.
    assert row.label == "calm"


def test_the_threshold_applies_after_the_priors_and_keeps_the_scores():
    sure = Decision.of(TASK, None, {"threshold": 0.6})(ROW)
    doubtful = Decision.of(TASK, None, {"threshold": 0.6, "priors": "sad=0.2"})(ROW)

    assert (sure.label, doubtful.label, doubtful.warning) == ("sad", "", "below the threshold")
    assert doubtful.scores == pytest.approx(np.array([2, 2, 3]) / 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 70}, "from 0 to 1"),
        ({"threshold": np.nan}, "from 0 to 1"),
        ({"priors": "sad"}, "such as calm=0.05"),
        ({"priors": "sad=0,1"}, "such as"),
        ({"priors": "sad=-0.1"}, "from 0 to 1"),
        ({"priors": "sadd=0.1"}, "Did you mean 'sad'"),
        ({"priors": "sad=0.1,sad=0.2"}, "twice"),
        ({"priors": "sad=0.7,calm=0.7"}, "add up to 1.4"),
        ({"priors": "sad=0.1,calm=0.1,glad=0.1"}, "add up to 0.3"),
    ],
)
def test_impossible_decisions_are_refused(options, message):
    with pytest.raises(paravox.InputError, match=message):
        Decision.of(TASK, None, options)


@pytest.mark.parametrize("options", [{"threshold": 0.5}, {"priors": "sad=0.1"}])
def test_a_rating_takes_no_decision(options):
    with pytest.raises(paravox.InputError, match="gives a rating"):
        Decision.of(replace(TASK, classes=()), None, options)


def test_the_command_decides_and_scores_only_what_got_a_class(
    model, model_path, voices, command, tmp_path
):
    sure = model.predict(voices).filter(like="score_").max(axis=1)
    threshold, output = sure.quantile(0.25), tmp_path / "decided.csv"
    status, _, messages = command(
        "predict", model_path, voices, "--threshold", threshold, "-o", output
    )

    assert status == 0
    assert [*pd.read_csv(output).prediction.isna()] == [*(sure < threshold)]
    assert f"Left out of it: {sum(sure < threshold)} clips" in messages


def test_what_each_decision_would_give():
    # Class 0 has the scores 0.95, 0.85, 0.65 and 0.45 for itself; class 1 has 0.99 and 0.55.
    first = np.array([0.95, 0.85, 0.65, 0.45, 0.01, 0.45])
    found = decisions(np.array([0, 0, 0, 0, 1, 1]), np.column_stack([first, 1 - first]))
    at = {one.threshold: (one.answered, one.correct) for one in found.thresholds}
    own, _, rare = found.priors

    assert at[0.0] == pytest.approx((1, (3 / 4 + 1) / 2))
    assert at[0.8] == pytest.approx((1 / 2, 1))
    assert own.priors == pytest.approx([2 / 3, 1 / 3])
    assert rare.priors == pytest.approx([0.95, 0.05])
    assert rare.recall == pytest.approx([1, 1 / 2])
    assert rare.precision == pytest.approx([0.05 / (0.05 + 0.95 / 4), 1])
    assert rare.accuracy == pytest.approx([0.95 * 3 / 4 + 0.05, 0.95 + 0.025])


def test_the_recall_that_each_share_of_false_alarms_would_give():
    # Of 20 negatives, 5 % lets the highest through, 10 % the next, and 20 % two more.
    second = np.array([*np.linspace(0.01, 0.3, 16), 0.4, 0.5, 0.7, 0.9, 0.35, 0.6, 0.8, 0.95])
    found = decisions(np.repeat([0, 1], [20, 4]), np.column_stack([1 - second, second]))

    assert [one.recalls[1] for one in found.false_alarms] == [1 / 4, 2 / 4, 3 / 4, 1]
