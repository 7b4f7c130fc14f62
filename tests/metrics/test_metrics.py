import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import recall_score, roc_auc_score

from paravox import metrics

seeds = st.integers(0, 2**31)


@given(seeds, st.integers(2, 6))
def test_uar_is_the_mean_recall_of_the_classes_present(seed, classes):
    truth, predicted = np.random.default_rng(seed).integers(classes, size=(2, 12))
    expected = recall_score(truth, predicted, labels=np.unique(truth), average="macro")
    assert metrics.score(truth, predicted, classes) == pytest.approx(expected)


@given(seeds, st.sampled_from([0, 1e9]))
def test_ratings_metrics_follow_their_definitions_at_any_offset(seed, offset):
    x, noise = np.random.default_rng(seed).normal(size=(2, 40))
    y = 0.5 * x + noise + 1
    sums = metrics.tally(x + offset, y + offset, np.arange(40) % 4, 0).sum(axis=0)
    lin = 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert metrics.ccc(sums) == pytest.approx(lin, abs=1e-6)
    assert metrics.correlation(sums) == pytest.approx(stats.pearsonr(x, y)[0], abs=1e-6)
    assert metrics.rmse(sums) == pytest.approx(np.sqrt(np.mean((x - y) ** 2)), abs=1e-6)


def test_the_interval_of_a_mean_is_students():
    # With ten clips each, one class's recall is the mean of the speakers' recalls.
    correct = np.array([9, 6, 7, 4, 8])
    tallies = np.array([[[right, 10 - right], [0, 0]] for right in correct])
    estimate = metrics.jackknife(metrics.uar, tallies).estimate(0, 1)
    expected = stats.ttest_1samp(correct / 10, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_one_speaker_gives_no_certainty():
    estimate = metrics.jackknife(metrics.uar, np.array([[[5, 1], [1, 5]]])).estimate(0, 1)
    assert (estimate.low, estimate.high) == (0, 1)


def test_pairing_cancels_what_speakers_share():
    correct = np.array([2, 5, 8, 3, 9])
    weaker, stronger = (
        metrics.jackknife(metrics.uar, np.array([[[n, 10 - n], [0, 0]] for n in right]))
        for right in (correct, correct + 1)
    )
    gain = (stronger - weaker).estimate(-1, 1)
    assert (gain.low, gain.high) == pytest.approx((0.1, 0.1))


@pytest.mark.parametrize(
    ("speakers", "classes", "one_label"), [(10, 7, False), (24, 3, False), (30, 2, True)]
)
def test_intervals_cover_the_true_score_95_times_in_100(speakers, classes, one_label):
    chance, covered, runs = np.random.default_rng(0), 0, 2000
    for _ in range(runs):
        # Speakers differ in how well they are recognised: 0.7 on average.
        clips = chance.integers(4, 13, size=(speakers, classes))
        if one_label:
            clips *= np.eye(classes, dtype=int)[np.arange(speakers) % classes]
        right = chance.binomial(clips, chance.beta(7, 3, size=(speakers, 1)))
        tallies = np.zeros((speakers, classes, classes))
        own = np.arange(classes)
        tallies[:, own, own], tallies[:, own, own - 1] = right, clips - right
        estimate = metrics.jackknife(metrics.uar, tallies).estimate(0, 1)
        covered += estimate.low <= 0.7 <= estimate.high
    print(f"coverage {covered / runs:.1%}")
    assert 0.93 <= covered / runs <= 0.97


@pytest.mark.parametrize(
    ("patients", "controls", "recall"), [(5, 45, 0.8), (3, 30, 0.7), (10, 40, 0.85)]
)
def test_intervals_hold_where_a_few_patients_may_all_be_recognised(patients, controls, recall):
    chance, covered = np.random.default_rng(0), []
    truth = np.repeat([0, 1], [patients, controls])
    for _ in range(500):
        predicted = np.where(chance.random(len(truth)) < recall, truth, 1 - truth)
        tallies = metrics.tally(truth, predicted, np.arange(len(truth)), 2)
        confusion, plain = (
            tallies.sum(axis=0),
            metrics.jackknife(metrics.uar, tallies).estimate(0, 1),
        )
        estimate = metrics.widen_to_binomial(plain, confusion.diagonal(), confusion.sum(axis=1))
        covered.append(estimate.low <= recall <= estimate.high)
    assert np.mean(covered) > 0.93


def test_speakers_who_tie_leave_the_binomial_margin():
    tied = metrics.widen_to_binomial(
        metrics.Estimate(0.5, 0.5, 0.5), np.array([50]), np.array([100])
    )
    assert (tied.low, tied.high) == pytest.approx((0.402, 0.598))


@given(seeds)
def test_auc_and_its_jackknife_equal_the_library_with_ties(seed):
    scores = np.random.default_rng(seed).integers(5, size=30) / 4
    positive, groups = np.arange(30) % 2 == 0, np.arange(30) // 5
    found = metrics.auc(positive, scores, np.zeros(30), groups)
    without = [roc_auc_score(positive[groups != g], scores[groups != g]) for g in range(6)]
    assert found.value == pytest.approx(roc_auc_score(positive, scores))
    assert found.left_out == pytest.approx(without)


def test_auc_never_compares_scores_of_different_folds():
    # Each fold ranks perfectly, though one fold's negative outscores the other's positive.
    positive, scores = np.array([False, True, False, True]), np.array([0.1, 0.2, 0.8, 0.9])
    assert metrics.auc(positive, scores, np.array([0, 0, 1, 1]), np.arange(4)).value == 1
    assert np.isnan(metrics.auc(positive, scores, np.arange(4), np.arange(4)).value)


def test_calibration_weighs_classes_equally():
    # Always 0.9 for class 0: right for its nine clips, wrong for the other class's one.
    found = metrics.calibration(np.r_[np.zeros(9, int), 1], np.tile([0.9, 0.1], (10, 1)))
    assert (found.correct, found.error) == (pytest.approx([0.5]), pytest.approx(0.4))
