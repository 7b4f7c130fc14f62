"""Repeats with other seeds, and the learning curve."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import paravox
from paravox import InputError
from paravox.api.findings import write_columns
from paravox.evaluation.findings.learning_curve import LearningCurve
from paravox.evaluation.protocol import plan
from paravox.evaluation.scoring import ScoredUnits
from tests import planted

QUICK = {"quiet": True, "jobs": 1}


def units(predicted, y=(0, 1) * 6):
    y = np.array(y)
    return ScoredUnits(y, np.array(predicted), None, np.zeros(12), np.arange(12) // 4, 2)


def test_the_mean_of_repeats_has_the_interval_of_its_speakers():
    # Three speakers score 1, 1/2, 3/4 in one repeat and 1/2, 1/2, 3/4 in the other.
    first = units([0, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1])
    second = units([1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 1])

    mean = ScoredUnits.mean([first, second]).estimate()

    margin = 4.302653 * np.std([3 / 4, 1 / 2, 3 / 4], ddof=1) / np.sqrt(3)
    assert (mean.value, mean.low) == pytest.approx((2 / 3, 2 / 3 - margin))
    assert vars(ScoredUnits.mean([first] * 50).estimate()) == pytest.approx(vars(first.estimate()))


def test_an_interval_cut_at_its_range_is_still_written_as_numbers(tmp_path):
    low = units([1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1]).estimate().low

    write_columns({"system": ["a", None], "low": [low, np.nan]}, tmp_path / "scores.csv")

    assert (tmp_path / "scores.csv").read_text().split() == ["system,low", "a,0.0", ","]


def test_speakers_of_unequal_size_get_other_folds_that_stay_even():
    groups = np.repeat(np.arange(30), np.arange(30) + 20)
    y, dealt = np.arange(len(groups)) % 2, set()
    for seed in range(5):
        protocol = plan(planted.audited(groups, y), 5, seed)
        dealt.add(frozenset(fold.test.tobytes() for fold in protocol.folds))
        assert max(len(fold.test) for fold in protocol.folds) < 1.15 * len(y) / 5
    assert len(dealt) == 5


def test_each_repeat_is_the_run_of_its_seed(voices, tmp_path, command):
    usual = "evaluate", voices, "--label", "style", "--systems", "egemaps-svm", "--folds", 2
    status, output, messages = command(*usual, "--seed", 1, "--repeats", 3, "-o", tmp_path)
    command(*usual, "--seed", 3, "-o", tmp_path / "alone")

    assert status == 0
    last, alone = tmp_path / "predictions-seed-3.csv", tmp_path / "alone/predictions.csv"
    assert last.read_text() == alone.read_text() != (tmp_path / "predictions.csv").read_text()
    results = json.loads((tmp_path / "results.json").read_text())
    (board,), repeats = results["scoreboards"], results["repeats"]
    assert (board["clips"], board["speakers"], repeats["seeds"]) == (72, 6, [1, 2, 3])
    files = "predictions.csv", "predictions-seed-2.csv", "predictions-seed-3.csv"
    runs = (pd.read_csv(tmp_path / name).query("system == 'egemaps-svm'") for name in files)
    scores = [np.mean(run.truth == run.prediction) for run in runs]  # The classes are equal.
    row = repeats["rows"][0]
    assert row["scores"] == pytest.approx(scores)
    assert (row["mean"]["value"], row["deviation"]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )
    assert (
        f"Over 3 seeds, each with its own folds, the mean is {100 * np.mean(scores):.1f}"
        in messages
    )
    assert output.splitlines()[0].endswith("repeats_high,repeats_deviation")
    assert pd.read_csv(tmp_path / "tables/repeats.csv").SD[0] == pytest.approx(
        100 * row["deviation"]
    )


@pytest.fixture
def patients(table):
    """Each clip is a speaker, in 12 clusters of 6 that alternate between two labels."""
    cluster = np.arange(72) % 12
    table = table.assign(speaker=np.arange(72), ill=cluster % 2, cluster=cluster * 1.0)
    return paravox.load_corpus(table[["file", "speaker", "ill"]], "ill"), table


def test_the_curve_rises_only_where_more_speakers_tell_more(patients, tmp_path):
    corpus, table = patients

    def evaluate(feature):
        own = table[["file"]].assign(x=table[feature] + np.arange(72) / 1000)
        system = paravox.System("nearest", own, KNeighborsClassifier(1))
        return paravox.evaluate(corpus, system, folds=6, learning_curve=True, **QUICK)

    rising, flat = evaluate("cluster"), evaluate("ill")

    # A nearest neighbour is right once it has met a speaker of the same cluster.
    points = rising.findings.learning_curve
    assert [point.speakers for point in points] == [8, 15, 30, 45, 60]
    scores = [point.scores["nearest"].value for point in points]
    assert scores == sorted(scores)
    assert (scores[0] < 0.7, scores[-1], points[0].gain.low > 0) == (True, 1, True)
    assert {point.scores["nearest"].value for point in flat.findings.learning_curve} == {1}
    assert "from 30 to 60 training speakers changed its score by +0.0 points" in flat.verdict
    assert "Would more speakers help?" in rising.save(tmp_path).read_text()
    assert pd.read_csv(tmp_path / "tables/learning-curve.csv")["UAR (%)"][0] == pytest.approx(
        100 * scores[0]
    )


def test_a_share_too_small_for_an_estimator_costs_only_its_point(patients, caplog):
    corpus, table = patients
    system = paravox.System("nearest", table[["file", "cluster"]], KNeighborsClassifier(17))

    result = paravox.evaluate(corpus, system, folds=6, learning_curve=True, **QUICK)

    assert [point.speakers for point in result.findings.learning_curve] == [30, 45, 60]
    assert "no point at 15 clips" in caplog.text


@given(
    st.integers(16, 40), st.booleans(), st.sampled_from([None, "devel", "test"]), st.integers(0, 9)
)
def test_a_curve_learns_from_whole_nested_training_speakers(count, one_label, last, seed):
    speakers = np.repeat(np.arange(count), 4)
    y = speakers % 2 if one_label else np.arange(len(speakers)) % 2
    partitions = last and np.select([speakers < 4, speakers < 8], [last, "devel"], "train").tolist()
    audited = planted.audited(speakers, y, partitions)
    protocol = plan(audited, None, seed)

    curve = LearningCurve.of(audited, protocol, {"learning_curve": True, "seed": seed})

    for draws in zip(*curve.draws, strict=True):
        for *smaller, whole in zip(*draws, protocol.primary_folds, strict=True):
            for fold, larger in zip(smaller, [*smaller[1:], whole], strict=True):
                rows = fold.train.rows
                assert fold.test is whole.test
                assert set(rows) < set(larger.train.rows)
                assert set(np.bincount(speakers[rows])) <= {0, 4}
                assert set(y[rows]) == {0, 1}
                assert not fold.from_tuning or set(fold.train.devel) == set(fold.test)


def test_what_cannot_be_repeated_or_thinned_is_refused(table):
    corpus = paravox.load_corpus(table, "style")
    with pytest.raises(InputError, match="--repeats is 0"):
        paravox.evaluate(corpus, repeats=0)
    with pytest.raises(InputError, match="too few speakers for --learning-curve"):
        paravox.evaluate(corpus.take(range(36)), learning_curve=True)
