import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from paravox.errors import InputError
from paravox.learners.ridge import ridge


@given(st.integers(6, 30), st.integers(1, 40), st.sampled_from([4, 13]), st.integers(0, 99))
def test_ridge_equals_scikit_learn_refitted_without_each_speaker(clips, width, count, seed):
    rng = np.random.default_rng(seed)
    weights, speakers = rng.uniform(0.5, 2, clips), np.arange(clips) % count
    vectors, targets = (
        rows - np.average(rows, axis=0, weights=weights)
        for rows in (rng.normal(size=(clips, width)), rng.normal(size=(clips, 2)))
    )
    squared_length = np.mean(weights * np.square(vectors).sum(axis=1))

    found = ridge(vectors.astype(np.float32), targets, weights, speakers, (0.3, 3))

    # With more clips than columns, speakers are left out in five groups at most.
    groups = speakers % 5 if clips > width else speakers
    for shrinkage, coefficients, outputs in zip((0.3, 3), *found, strict=True):
        peer = Ridge(shrinkage * squared_length)
        assert coefficients == pytest.approx(peer.fit(vectors, targets, weights).coef_.T, abs=1e-4)
        for own in groups == np.unique(groups)[:, None]:
            peer.fit(vectors[~own], targets[~own], weights[~own])
            assert outputs[own] == pytest.approx(vectors[own] @ peer.coef_.T, abs=2e-3)


def test_a_shrinkage_too_small_for_equal_columns_is_refused():
    vectors = np.tile(np.float32([[-1], [1]]), (16, 3))

    with pytest.raises(InputError, match="larger shrinkage"):
        ridge(vectors, vectors[:, :1], np.ones(32), np.arange(32) // 8, [1e-20])
