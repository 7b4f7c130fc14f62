"""What every learner owes to its contract."""

import numpy as np
import pytest

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.boaw import BagOfWords
from paravox.learners.lda import ShrinkageLda
from paravox.learners.networks.config import AttentionRnn, FrameGru
from paravox.learners.svm import Svm

QUICK = {"learning_rate": 0.03, "cells": 4, "batch": 40}
PARAMS = (("C", 0.01), ("shrinkage", 3), ("words", 16), ("epoch", 8))


@pytest.mark.parametrize("classes", [2, 0])
@pytest.mark.parametrize(
    "learner",
    [
        *(Svm(), Svm(exact_up_to=1), ShrinkageLda(), BagOfWords(nearest=2)),
        *(AttentionRnn(**QUICK), FrameGru(max_seconds=0.01, **QUICK)),
    ],
)
def test_few_heavy_clips_outweigh_many_light_ones_that_contradict_them(learner, classes):
    y, heavy = np.arange(160) % 2, np.arange(160) < 40
    x = np.random.default_rng(0).normal(0, 0.1, (160, 2)) + (y == heavy)[:, None]
    x, weights = FeatureBatch.of(x), np.where(heavy, 3.7, 0.1)
    train = Examples(x, y if classes else 1.0 * y, np.arange(160) % 5, classes, weights)

    scores = learner.load(learner.fit(train, PARAMS, Context()))(x)

    assert np.corrcoef(scores[heavy, -1], y[heavy])[0, 1] > 0.8
