import math

import numpy as np
import pytest
from scipy import stats

from paravox.metrics import Jackknife, jackknife


def mean_of(values):
    tallies = np.column_stack([values, np.ones(len(values))])
    return jackknife(lambda sums: sums[..., 0] / sums[..., 1], tallies)


def test_the_p_of_a_difference_of_means_is_that_of_the_paired_t_test():
    one, other = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 9))

    assert (mean_of(one) - mean_of(other)).p_value() == pytest.approx(
        stats.ttest_rel(one, other).pvalue
    )


def test_speakers_who_all_differ_alike_give_the_p_of_the_sign_test():
    assert mean_of([0.25] * 4).p_value() == pytest.approx(stats.binomtest(4, 4).pvalue)
    assert mean_of([0.0] * 4).p_value() == 1
    assert math.isnan(Jackknife(0.5, np.array([math.nan])).p_value())
