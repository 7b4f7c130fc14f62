"""Effects against SciPy and statsmodels, and against planted answers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.linalg import sqrtm

from paravox.corpus.task import Task
from paravox.description.clip_map import clip_map
from paravox.description.contrasts import findings, questions


def found(values, y, speakers, covariates=None, *, ratings=False, **options):
    values = np.asarray(values, float).reshape(len(y), -1)
    task = Task("label", () if ratings else tuple(map(str, range(int(max(y)) + 1))))
    terms = np.empty((len(y), 0)) if covariates is None else np.column_stack(covariates)
    asked = list(questions(task, np.asarray(y, float), speakers, terms, **options))
    return findings(asked, values, range(values.shape[1]))


def means(values, *keys):
    return pd.Series(values).groupby(list(keys)).mean()


def numbers(effect):
    return [effect.difference.low, effect.difference.high, effect.p_values]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_between_speakers_it_is_welchs_test_and_hedges_g_on_their_means(rng):
    speakers = np.repeat(range(20), rng.integers(1, 9, 20))
    y = (speakers < 7).astype(int)
    x = rng.normal(size=20)[speakers] * (1 + 2 * y) + y + rng.normal(size=len(y))
    patients, controls = means(x, y, speakers)[1], means(x, y, speakers)[0]
    test = stats.ttest_ind(patients, controls, equal_var=False)
    pooled = np.sqrt((6 * patients.var() + 12 * controls.var()) / 18)

    (one,) = found(x, y, speakers)

    assert numbers(one.effect) == pytest.approx([*test.confidence_interval(), test.pvalue])
    hedges = (patients.mean() - controls.mean()) / pooled * (1 - 3 / (4 * 18 - 1))
    assert one.effect.size.value == pytest.approx(hedges)
    ranks = means(stats.rankdata(x), y, speakers)
    assert one.effect.p_ranks == pytest.approx(stats.ttest_ind(ranks[1], ranks[0]).pvalue)
    assert vars(one.effect.sides[0]) == pytest.approx(
        {"speakers": 7, "mean": patients.mean(), "sd": patients.std()}
    )


@pytest.mark.parametrize("reference", [None, 0])
def test_within_speakers_it_is_the_paired_test_and_other_classes_weigh_the_same(reference, rng):
    speakers, y = rng.integers(9, size=400), rng.choice(3, 400, p=[0.7, 0.15, 0.15])
    x = 5 * rng.normal(size=9)[speakers] + y + rng.normal(size=400)
    cells = means(x, y, speakers)
    test = stats.ttest_rel(cells[2], cells[0] if reference == 0 else (cells[0] + cells[1]) / 2)

    (one,) = (f for f in found(x, y, speakers, reference=reference) if f.contrast.name == "2")

    assert one.contrast.within
    assert one.contrast.against == ("0" if reference == 0 else "the rest")
    assert numbers(one.effect) == pytest.approx([*test.confidence_interval(), test.pvalue])


def test_within_speakers_who_has_a_class_most_cannot_turn_the_effect_round(rng):
    # High voices have mostly class 1, but class 1 lowers every voice by 1.
    speakers = np.repeat(range(10), 20)
    y = (np.tile(range(20), 10) < 2 * speakers - (speakers == 9) + 1).astype(int)
    x = 3 * speakers - y + rng.normal(0, 0.1, 200)
    assert x[y == 1].mean() > x[y == 0].mean()

    (one,) = found(x, y, speakers)

    assert one.effect.difference.low < -1 < one.effect.difference.high < -0.8


@pytest.mark.parametrize("in_both", [0, 4])
def test_covariates_give_the_coefficient_of_least_squares_and_its_clustered_error(in_both, rng):
    speakers = np.r_[0:30, 0:in_both]
    y = np.r_[np.arange(30) < 12, np.zeros(in_both)].astype(int)
    age, sex = (60 + 8 * rng.normal(size=30))[speakers] + 5 * y, speakers % 2
    x = 0.1 * age + sex + y + rng.normal(size=len(y))
    terms = sm.add_constant(np.column_stack([y, age, sex]))
    fit = sm.OLS(x, terms).fit()
    spare, scores = np.eye(len(y)) - terms @ np.linalg.pinv(terms), []
    for own in speakers == np.arange(30)[:, None]:
        undone = np.linalg.solve(sqrtm(spare[np.ix_(own, own)]), fit.resid[own])
        scores.append(np.linalg.pinv(terms)[1, own] @ undone)
    error = np.linalg.norm(scores) if in_both else fit.HC2_se[1]

    (one,) = found(x, y, speakers, [age, sex])

    value, low, high = vars(one.effect.difference).values()
    assert value == pytest.approx(fit.params[1])
    # The degrees of freedom for which the margin is so many errors also give the p-value.
    df = np.arange(8, 30, 0.001)
    df = df[abs(stats.t.ppf(0.975, df) * error - (high - low) / 2).argmin()]
    assert 10 < df < 28
    assert one.effect.p_values == pytest.approx(2 * stats.t.sf(abs(value) / error, df), rel=1e-3)


def test_a_covariate_within_speakers_takes_away_what_it_caused(rng):
    speakers, y = np.repeat(range(12), 40), np.tile([0, 1], 240)
    loud = rng.random(480) < 0.2 + 0.6 * y
    x = rng.normal(size=12)[speakers] + 2 * loud + rng.normal(0, 0.3, 480)
    dummies = np.column_stack([y, loud, np.eye(12)[speakers]])

    (plain,), (adjusted,) = found(x, y, speakers), found(x, y, speakers, [loud, speakers % 2])

    assert plain.is_clear
    assert not adjusted.is_clear
    assert adjusted.effect.difference.value == pytest.approx(sm.OLS(x, dummies).fit().params[0])


def test_ratings_give_the_correlation_of_speakers_or_within_them(rng):
    speakers = np.repeat(range(15), 6)
    voice, score, moment = rng.normal(size=15), rng.normal(size=15), rng.normal(size=90)
    x = (voice + score)[speakers] - moment + rng.normal(size=90)

    (between,) = found(x, score[speakers], speakers, ratings=True)
    (within,) = found(x, 3 * score[speakers] + moment, speakers, ratings=True)

    r = stats.pearsonr(score, means(x, speakers)).statistic
    assert (between.contrast.within, between.effect.size.value) == (False, pytest.approx(r))
    centred = (one - means(one, speakers).to_numpy()[speakers] for one in (x, moment))
    r = stats.pearsonr(*centred).statistic
    assert (within.contrast.within, within.effect.size.value) == (True, pytest.approx(r))


def test_copies_of_clips_are_not_more_speakers(rng):
    speakers = np.arange(12)
    x, y = rng.normal(size=12), speakers % 2

    (once,), (often,) = (found(*(np.repeat(a, n) for a in (x, y, speakers))) for n in (1, 50))

    assert often.q == pytest.approx(once.q)


def test_an_undefined_measure_is_compared_on_the_clips_that_have_it(rng):
    speakers = np.repeat(range(16), 3)
    x, y = rng.normal(size=(48, 5)), speakers % 2
    kept = rng.random(48) < 0.6
    x[~kept, 1], x[:, 2], x[:, 3], x[(y == 1) & (speakers > 3), 4] = np.nan, np.nan, 0.1, np.nan

    by_measure = {one.measure: one.effect for one in found(x, y, speakers)}

    assert set(by_measure) == {0, 1}
    (alone,) = found(x[kept, 1], y[kept], speakers[kept])
    assert [*numbers(by_measure[1]), by_measure[1].p] == pytest.approx(
        [*numbers(alone.effect), alone.effect.p]
    )


def test_a_skewed_measure_is_tested_in_logs_and_its_difference_stays_in_its_unit(rng):
    speakers, y = np.arange(60), np.arange(60) % 2
    x = np.exp(1.5 * rng.normal(size=60) + y)

    (one,) = found(x, y, speakers)

    test = stats.ttest_ind(np.log(x[y == 1]), np.log(x[y == 0]), equal_var=False)
    assert (one.in_logs, one.effect.p_values) == (True, pytest.approx(test.pvalue))
    assert one.effect.difference.value == pytest.approx(x[y == 1].mean() - x[y == 0].mean())


@pytest.mark.parametrize("by", ["speaker", "clip"])
def test_of_thirty_classes_the_planted_difference_comes_first(by, rng):
    speakers = np.repeat(range(240), 2) if by == "speaker" else np.repeat(range(10), 60)
    y = (speakers if by == "speaker" else np.arange(600)) % 30
    x = rng.normal(size=(240, 40))[speakers] + rng.normal(size=(len(y), 40))
    x[y == 17, 23] += 5

    first, *others = everything = found(x, y, speakers)

    assert (first.measure, first.contrast.name, first.is_clear) == (23, "17", True)
    assert not any(one.is_clear for one in others if one.measure != 23)
    q = stats.false_discovery_control([one.effect.p for one in everything])
    assert [one.q for one in everything] == pytest.approx(q)


def test_arbitrary_labels_seldom_find_anything_though_measures_are_skewed_and_classes_small(rng):
    speakers = np.repeat(range(48), 3)
    x = rng.exponential(size=(48, 60))[speakers] ** 2 + rng.normal(0, 0.2, (144, 60))
    runs = [found(x, rng.permutation(np.arange(48) < 6)[speakers], speakers) for _ in range(20)]

    assert sum(run[0].is_clear for run in runs) <= 2
    by_t_alone = [stats.false_discovery_control([f.effect.p_values for f in run]) for run in runs]
    assert sum(q.min() < 0.05 for q in by_t_alone) >= 5


@pytest.mark.parametrize(("only", "both"), [(10, 0), (0, 10), (15, 6)])
def test_intervals_hold_a_planted_effect_size_95_times_in_100(only, both, rng):
    speakers = np.r_[0 : 2 * only + both, 2 * only : 2 * only + both]
    y = np.r_[np.ones(only), np.zeros(only + both), np.ones(both)]
    x = rng.normal(size=(40, 1500))[speakers] + rng.normal(size=(len(y), 1500))

    sizes = [one.effect.size for one in found(x / np.sqrt(2) + y[:, None], y, speakers)]

    assert np.mean([size.low < 1 < size.high for size in sizes]) == pytest.approx(0.95, abs=0.02)


def test_the_map_follows_what_many_measures_share_and_no_outlier(rng):
    shared = rng.normal(size=200)
    x = shared[:, None] * np.r_[np.ones(10), np.zeros(10)] + rng.normal(0, 0.5, (200, 20))
    x[0, 15], x[1:50, 3], x[:, 19] = 1e9, np.nan, np.nan

    assert stats.pearsonr(clip_map(x).places[:, 0], shared).statistic > 0.9
    assert clip_map(x[:, :1]) is None
