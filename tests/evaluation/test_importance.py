from dataclasses import replace

import numpy as np
import pytest

from paravox.evaluation.findings.importance import importance
from paravox.evaluation.protocol import plan
from paravox.evaluation.scoring import Scorer
from paravox.features import Feature, feature_set
from paravox.systems.selection import select
from tests import planted

KINDS = np.array(feature_set("compare").kinds("functionals"))
SPEAKERS = np.arange(200) // 25


@pytest.mark.parametrize("kind", sorted(set(KINDS)))
def test_the_planted_kind_comes_first_though_thousands_of_spectral_features_echo_it(kind):
    rng = np.random.default_rng(0)
    x, cause = rng.normal(size=(200, len(KINDS))), rng.normal(size=200)
    x[:, KINDS == "spectrum"] += cause[:, None]
    x[:, np.flatnonzero(kind == KINDS)[7]] = cause
    y = (cause > np.median(cause)) * 1
    dataset, audited = planted.dataset(x, y, SPEAKERS, 2), planted.audited(SPEAKERS, y)
    dataset = replace(dataset, inputs={(Feature("compare"),): dataset.inputs[planted.FEATURES]})
    scorer = Scorer(audited.corpus, audited.task, {})

    found = importance(select("compare-svm"), "compare-svm", plan(audited, 4, 0), dataset, scorer)

    planted_loss = found.loss.pop(kind)
    assert planted_loss.low > max(loss.value for loss in found.loss.values())
