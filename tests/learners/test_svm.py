from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from paravox import metrics
from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.svm import Svm
from paravox.learners.svm.probabilities import couple, fit_platt
from paravox.runtime import Runtime
from paravox.systems.dataset import TrainSplit
from paravox.systems.fitting import fit
from tests import planted


def examples(sizes, signal=3.0, classes=None, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = planted.vectors(np.arange(len(y)), y, signal=signal, seed=seed)
    return Examples(FeatureBatch.of(x), y, np.arange(len(y)), classes or len(sizes))


def cosines(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.mark.parametrize("sizes", [(60, 20), (60, 30, 20, 60)])
def test_the_normals_are_those_of_an_svm_on_repeated_clips(sizes):
    train = examples(sizes)
    repeated = np.repeat(np.arange(len(train)), 60 // np.array(sizes)[train.y])
    x = StandardScaler().fit_transform(train.x.matrix()[repeated])
    expected = SVC(kernel="linear", C=0.01, tol=1e-5).fit(x, train.y[repeated]).coef_
    normals = Svm().fit(train, (("C", 0.01),), Context())["normals"][0]
    assert np.abs(cosines(normals, expected)).min() > 0.9999


def test_ratings_follow_an_svr_in_their_own_unit():
    x = np.random.default_rng(0).normal(size=(200, 5)).astype(np.float32)
    y = 50 + 10 * x[:, 0] + np.random.default_rng(1).normal(size=200)
    scaled = StandardScaler().fit_transform(x)
    expected = SVR(kernel="linear", C=0.1).fit(scaled, (y - y.mean()) / y.std()).predict(scaled)
    state = Svm().fit(Examples(FeatureBatch.of(x), y, np.arange(200), 0), (("C", 0.1),), Context())
    found = Svm().load(state)(FeatureBatch.of(x))[:, 0]
    assert found == pytest.approx(expected * y.std() + y.mean(), abs=0.2)


@pytest.mark.parametrize("c", [1e-4, 1e-2])
@pytest.mark.parametrize("ratings", [False, True])
def test_coordinate_descent_stands_in_for_the_exact_solver_and_says_so(c, ratings):
    train, context = examples((400, 200, 130)), Context()
    if ratings:
        train = Examples(train.x, train.x.matrix()[:, 5] + train.y, train.speakers, 0)
    exact = Svm().fit(train, (("C", c),), Context())
    rough = Svm(exact_up_to=100).fit(train, (("C", c),), context)
    assert cosines(exact["normals"], rough["normals"]).min() > 0.97
    assert np.abs(Svm().load(exact)(train.x) - Svm().load(rough)(train.x)).mean() < 0.04
    assert "coordinate descent" in context.notes[0]


@pytest.mark.parametrize("c", [1e-6, 1e-4, 1e-3])
def test_both_solvers_leave_the_bias_free(c):
    train = examples((1400, 400, 200))  # Unequal, so that the bias has far to go.

    exact, rough = (
        Svm(upsample=False, exact_up_to=most).fit(train, (("C", c),), Context())["normals"]
        for most in (4000, 100)
    )

    assert cosines(exact, rough).min() > 0.97


def test_a_sweep_takes_the_solver_that_its_refit_will():
    speakers, y = np.arange(120) // 12, np.arange(120) % 2
    dataset = planted.dataset(planted.vectors(speakers, y, signal=3), y, speakers, 2)

    def held_out_scores(most):
        recipe = planted.recipe(Svm(exact_up_to=most))
        (fitted,) = fit(recipe, dataset, [TrainSplit(np.arange(120))], 0, Runtime(jobs=1))
        return fitted.tunings["s0"].scores.tolist()

    assert held_out_scores(1) == held_out_scores(119) != held_out_scores(120)


def test_recentring_recalls_a_rare_class_as_well_as_a_common_one():
    def clips(sizes, seed):
        y = np.repeat([0, 1], sizes)
        x = np.random.default_rng(seed).normal(size=(len(y), 300)) + 0.15 * y[:, None]
        return Examples(FeatureBatch.of(x), y, np.arange(len(y)) % 10, 2)

    def recalls(learner, context):
        predict = learner.load(learner.fit(clips((360, 40), 0), (("C", 0.01),), context))
        return (predict(held.x).argmax(axis=1) == held.y).reshape(2, -1).mean(axis=1)

    held, context = clips((1000, 1000), 1), Context()

    assert recalls(Svm(recentre=True), context) == pytest.approx([0.8, 0.8], abs=0.1)
    assert not context.notes
    assert recalls(Svm(), context)[1] < 0.5  # As published, and the report says so.
    assert "leans to the common" in context.notes[0]


def test_a_rare_class_of_one_speaker_is_not_recentred():
    train = examples((60, 5))
    train = replace(train, speakers=np.arange(65) // 5)

    states = (Svm(recentre=on).fit(train, (("C", 0.01),), Context()) for on in (True, False))

    np.testing.assert_array_equal(*(state["biases"] for state in states))


@pytest.mark.parametrize("learner", [Svm(), Svm(upsample=False, noise=0.1)])
def test_a_sweep_gives_what_each_fit_would(learner):
    train, held = examples((40, 25, 30)), examples((30, 30, 30), seed=1)
    sweep = learner.sweep(train, held.x, Context())
    for choice, scores in sweep.items():
        alone = learner.load(learner.fit(train, choice, Context()))(held.x)
        assert scores == pytest.approx(alone, abs=2e-3)
    assert metrics.score(held.y, sweep[(("C", 0.01),)].argmax(axis=1), 3) > 0.7


@pytest.mark.parametrize("sizes", [(1400, 1000), (1500, 1000)])
def test_probabilities_have_equal_priors_whichever_way_the_up_sampling_rounds(sizes):
    train = examples(sizes, signal=0)
    scores = Svm().load(Svm().fit(train, (("C", 1e-4),), Context()))(train.x)
    assert scores.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_class_without_training_clips_keeps_its_column():
    train = examples((30, 0, 30))
    scores = Svm().load(Svm().fit(train, (("C", 0.01),), Context()))(train.x)
    assert not scores[:, 1].any()
    assert np.mean(scores.argmax(axis=1) == train.y) > 0.9
    lonely = examples((0, 30), classes=2)
    assert Svm().sweep(lonely, train.x, Context())[(("C", 0.1),)][:, 1] == pytest.approx(1)


@given(st.integers(0, 2**31), st.floats(0, 30), st.sampled_from([1e-6, 1.0]))
def test_platts_fit_minimises_cross_entropy_even_if_classes_separate(seed, gap, scale):
    rng, first = np.random.default_rng(seed), np.arange(40) < 6
    margins, weights = rng.normal(size=40) + gap * first, np.where(first, 3.0, 1.0)
    targets = np.where(first, 19 / 20, 1 / 36)

    def loss(line):
        logits = line[0] * margins + line[1]
        return weights @ (np.logaddexp(0, logits) - targets * logits)

    slope, intercept = fit_platt(scale * margins, first, weights)
    assert loss([slope * scale, intercept]) <= minimize(loss, [0, 0]).fun + 1e-6


@given(st.integers(0, 2**31), st.integers(2, 7))
def test_coupling_recovers_the_probabilities_behind_consistent_pairs(seed, classes):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet(np.full(classes, 3.0), size=4)
    first, second = np.triu_indices(classes, 1)
    found = couple(np.log(p[:, first] / p[:, second]), rng.integers(20, 40, classes))
    assert found == pytest.approx(p, abs=0.01)
