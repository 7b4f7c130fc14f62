import numpy as np
import pytest

from paravox import metrics
from paravox.evaluation.baselines.shortcut import SHORTCUT_SYSTEM
from paravox.evaluation.protocol import plan
from paravox.runtime import Runtime
from paravox.systems.fitting import fit
from tests import planted

SPEAKERS = np.arange(400) // 40
CUES = np.random.default_rng(0).lognormal(size=(400, 4)).astype(np.float32)


def held_out_score(y):
    dataset = planted.dataset(CUES, y, SPEAKERS, 2)
    folds = plan(planted.audited(SPEAKERS, y), 5, 0).folds
    recipe = planted.recipe(SHORTCUT_SYSTEM.learner)
    fits, predicted = fit(recipe, dataset, [f.train for f in folds], 0, Runtime(jobs=1)), 0 * y
    for fold, one in zip(folds, fits, strict=True):
        predicted[fold.test] = one.ensemble.scores(dataset.inputs_of(fold.test))["s0"].argmax(1)
    return metrics.score(y, predicted, 2)


def band(cue):
    low, high = np.quantile(CUES[:, cue], [0.28, 0.71])
    return (low < CUES[:, cue]) & (CUES[:, cue] < high)


@pytest.mark.parametrize("cue", range(4))
def test_it_learns_a_middle_band_of_any_cue(cue):
    assert held_out_score(band(cue) * 1) > 0.9


def test_it_nearly_matches_the_rule_that_made_a_noisy_label():
    y = (band(0) ^ (np.random.default_rng(1).random(400) < 0.25)) * 1
    assert held_out_score(y) > metrics.score(y, band(0) * 1, 2) - 0.03


def test_it_learns_what_only_two_cues_together_tell():
    assert held_out_score(((CUES[:, 0] > 1) ^ (CUES[:, 1] > 1)) * 1) > 0.85


def test_it_finds_nothing_in_arbitrary_labels():
    draws = np.random.default_rng(2).integers(2, size=(10, 400))
    assert np.mean([held_out_score(y) for y in draws]) == pytest.approx(0.5, abs=0.025)
