from dataclasses import replace

import numpy as np
import pytest

from paravox import InputError
from paravox.corpus.task import Task
from paravox.evaluation import record
from paravox.evaluation.protocol import Protocol
from paravox.evaluation.scoring import FoldPredictions, ScoreGroup, Scorer
from tests import planted

# speaker  label  site  P(b) of its clips   its mean
#    0       a     x    0.1 0.2 0.6          0.3  right
#    1       a     y    0.9 0.4 0.8          0.7  wrong
#    2       b     x    0.9 0.4 0.8          0.7  right
#    3       b     y    0.9 0.9 0.9          0.9  right
SPEAKERS = np.arange(12) // 3
Y = SPEAKERS // 2
P = np.array([0.1, 0.2, 0.6, 0.9, 0.4, 0.8, 0.9, 0.4, 0.8, 0.9, 0.9, 0.9])
CORPUS = planted.corpus(SPEAKERS, Y, site=np.array(["x", "y"])[SPEAKERS % 2])
GROUP = ScoreGroup("all", ["1"])


def output(p):
    scores = np.column_stack([1 - p, p])
    return FoldPredictions(np.arange(12), np.full(12, "1"), scores.argmax(axis=1), scores)


def scoreboard(**options):
    return Scorer(CORPUS, Task.of(CORPUS), options).scoreboard({"one": output(P)}, GROUP, "one")


def test_speakers_with_one_label_each_are_scored_as_speakers():
    assert (scoreboard().unit, scoreboard().rows[0].confusion) == ("speaker", [[1, 1], [0, 2]])
    assert scoreboard(unit="clip").rows[0].confusion == [[3, 3], [1, 5]]


def test_a_positive_class_gets_sensitivity_specificity_and_auc():
    others = scoreboard(positive="B").rows[0].others
    found = [others[name].value for name in ("sensitivity", "specificity", "AUC")]
    assert found == pytest.approx([1, 0.5, 3.5 / 4])
    # Two patients out of two: the exact bound is 0.025 ** (1 / 2), not 100 %.
    assert others["sensitivity"].low == pytest.approx(0.158, abs=1e-3)


def test_scores_break_down_by_a_column_and_by_speaker():
    (row,) = scoreboard(by="site").rows
    assert [(one.name, one.speakers, one.score.value) for one in row.by] == [
        ("x", 2, 1),
        ("y", 2, 0.5),
    ]
    assert [one.score.value for one in row.speakers] == pytest.approx([2 / 3, 1 / 3, 2 / 3, 1])


def test_the_best_of_several_rows_is_called_optimistic_and_is_never_the_shortcut():
    outputs = {"poor": output(1 - P), "good": output(P), "shortcut": output(Y * 1.0)}
    scorer, protocol = Scorer(CORPUS, Task.of(CORPUS), {}), Protocol("", [], GROUP)
    results = record.results(scorer, protocol, outputs, None, systems=[], corpus=None)
    assert (results.headline, "optimistic" in results.headline_optimistic) == ("good", True)
    assert results.primary.row("shortcut").behind_headline.value == pytest.approx(-0.25)


def test_speakers_with_several_labels_cannot_be_the_unit():
    corpus = planted.corpus(SPEAKERS, np.arange(12) % 2)
    assert not Scorer(corpus, Task.of(corpus), {}).by_speaker
    with pytest.raises(InputError, match="several labels for 's000'"):
        Scorer(corpus, Task.of(corpus), {"unit": "speaker"})


def test_one_stray_label_does_not_switch_the_unit_to_clips():
    speakers = np.arange(30) // 3
    y = speakers % 2
    y[0] = 1
    corpus, scores = planted.corpus(speakers, y), np.eye(2)[speakers % 2]
    made = FoldPredictions(np.arange(30), np.full(30, "1"), speakers % 2, scores)
    found = Scorer(corpus, Task.of(corpus), {}).scoreboard({"one": made}, GROUP, "one")
    assert (found.unit, found.rows[0].confusion) == ("speaker", [[5, 0], [1, 5]])


def test_ratings_of_speakers_are_averaged_and_one_speaker_has_no_concordance():
    ages = np.array([20, 30, 40, 50])[SPEAKERS]
    clips = (replace(c, label=str(age)) for c, age in zip(CORPUS.clips, ages, strict=True))
    made = FoldPredictions(np.arange(12), np.full(12, "1"), ages + np.tile([0.0, 1, 5], 4), None)
    scorer = Scorer(CORPUS.with_clips(clips), Task("age", ()), {})
    found = scorer.scoreboard({"one": made}, GROUP, "one")
    assert list(scorer.units(made, GROUP).predicted) == [22, 32, 42, 52]
    assert (found.rows[0].others["RMSE"].value, found.rmse_of_mean) == pytest.approx((2, 125**0.5))
    assert np.isnan([one.score.value for one in found.rows[0].speakers]).all()
