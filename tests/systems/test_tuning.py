import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.corpus.task import Task
from paravox.systems.tuning import fit_temperature, temper, tune


def test_the_choice_goes_by_pooled_uar_and_not_by_the_mean_over_sweeps():
    # Sweep 1 holds one clip, sweep 2 four. Choice a wins the first, and b the pool: 5/6 to 2/3.
    def sweep(a, b):
        return {(("C", "a"),): np.eye(2)[a], (("C", "b"),): np.eye(2)[b]}

    sweeps, y = [sweep([0], [1]), sweep([1, 1, 1, 1], [0, 0, 1, 1])], np.array([0, 0, 0, 1, 1])
    tuning = tune(sweeps, np.arange(5), y, Task("label", ("x", "y")))
    assert tuning.params == (("C", "b"),)
    assert list(tuning.trials.values()) == pytest.approx([2 / 3, 5 / 6])


def test_the_temperature_undoes_overconfidence_under_equal_priors():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [18_000, 2_000])
    log_odds = 2 * rng.normal(2 * y - 1)  # The true ones, for classes at ±1 with equal priors.
    boastful = 1 / (1 + np.exp(np.outer(3 * log_odds, [1, -1])))
    assert fit_temperature(boastful, y) == pytest.approx(3, rel=0.08)
    y[:50] = 2  # A class that the fit never saw.
    assert fit_temperature(np.pad(boastful, [(0, 0), (0, 1)]), y) == pytest.approx(3, rel=0.08)


def test_true_probabilities_of_many_classes_stay_about_as_they_are():
    y = np.arange(600) % 30
    heard = np.random.default_rng(0).normal(y)  # Classes in a row, as ages or notes are.
    true = np.exp(-np.square(heard[:, None] - np.arange(30)) / 2)

    assert fit_temperature(true / true.sum(axis=1, keepdims=True), y) == pytest.approx(1, rel=0.25)


@given(st.integers(0, 2**31))
def test_no_temperature_changes_a_decision_even_of_a_system_that_is_always_wrong(seed):
    scores = np.random.default_rng(seed).dirichlet([0.3] * 4, size=30)
    tempered = temper(scores, fit_temperature(scores, scores.argmin(axis=1)))
    assert (tempered.argmax(axis=1) == scores.argmax(axis=1)).all()
    assert tempered.sum(axis=1) == pytest.approx(1)
