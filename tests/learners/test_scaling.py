import numpy as np
import pytest

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.boaw import BagOfWords
from paravox.learners.lda import ShrinkageLda
from paravox.learners.scaling import Scaler
from paravox.learners.svm import Svm
from tests import planted


def test_the_scaler_weighs_clips_and_silences_constant_features():
    clips = [np.array([[1, 0.1], [3, 0.1]], np.float32), np.array([[8, 0.1]], np.float32)]
    scaler = Scaler.fit(FeatureBatch.of(clips), np.array([1, 2]))  # As if 1, 3, 8, 8.
    assert scaler(np.array([[5, 7], [8, 7]], np.float32)) == pytest.approx(
        np.array([[0, 0], [3 / np.std([1, 3, 8, 8]), 0]])
    )


def test_the_scaler_measures_only_defined_values():
    x = np.random.default_rng(0).normal(5, 2, (300, 1000)).astype(np.float32)
    x[:, 0] = 0.1
    x[:200, :2] = x[::3, 2] = x[:, -1] = np.nan

    scaler = Scaler.fit(FeatureBatch.of(x))

    assert scaler.mean[:-1] == pytest.approx(np.nanmean(x[:, :-1], axis=0), rel=1e-5)
    assert scaler.gain[1:-1] == pytest.approx(1 / np.nanstd(x[:, 1:-1], axis=0), rel=1e-5)
    assert (scaler.gain[0], scaler.gain[-1], scaler.mean[-1]) == (0, 0, 0)


@pytest.mark.parametrize(
    "learner", [Svm(), Svm(exact_up_to=1), ShrinkageLda(), BagOfWords((32,), nearest=3)]
)
def test_an_undefined_feature_counts_as_its_training_mean(learner):
    speakers, y = np.arange(120) // 12, np.arange(120) % 2
    x = planted.vectors(speakers, y, signal=6, width=6)
    x[::4, 2] = x[:, 3] = np.nan
    params = (("C", 0.01), ("shrinkage", 3), ("words", 32))
    state = learner.fit(Examples(FeatureBatch.of(x), y, speakers, 2), params, Context())
    filled = np.nan_to_num(x, nan=np.nanmean(x[:, 2]))

    scores = learner.load(state)(FeatureBatch.of(x))

    assert np.mean(scores.argmax(axis=1) == y) > 0.9
    assert scores == pytest.approx(learner.load(state)(FeatureBatch.of(filled)), abs=1e-4)
