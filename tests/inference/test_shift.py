"""A planted shift is found, and uneven classes are not taken for one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from paravox.inference.adaptation import shifted
from paravox.inference.shift import estimate_shift

CENTRES = 12 * (np.eye(4) - 0.25)
SHIFT = np.array([3.0, -3.0, 1.0, -1.0])


def scores(shares, shift, clips=200, seed=0):
    """Classes half as far apart as in training, with noise that confuses one clip in twenty."""
    rng = np.random.default_rng(seed)
    y = rng.choice(4, clips, p=shares)
    return softmax(CENTRES[y] / 2 + shift + rng.normal(0, 2, (clips, 4)), axis=1), y


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.05, 0.05, 0.8, 0.1], [0.8, 0.1, 0.05, 0.05]])
@pytest.mark.parametrize("shift", [SHIFT, 0 * SHIFT], ids=["shifted", "unshifted"])
def test_the_planted_shift_is_found_whatever_the_classes_shares(shares, shift):
    assert estimate_shift(scores(shares, shift)[0], CENTRES) == pytest.approx(shift, abs=1)


@pytest.mark.parametrize("only", range(4))
def test_audio_of_one_class_does_not_turn_a_good_model_from_it(only):
    test, y = scores([0.25] * 4, 0, clips=2000, seed=1)
    found = estimate_shift(scores(np.eye(4)[only], 0)[0], CENTRES)
    accuracy = np.mean(shifted(test, found).argmax(axis=1) == y)

    assert accuracy > np.mean(test.argmax(axis=1) == y) - 0.05  # Centring costs 0.3.


@given(st.integers(1, 12), st.integers(0, 99))
def test_any_number_of_clips_in_any_order_gives_one_finite_shift(clips, seed):
    found, _ = scores([0.25] * 4, SHIFT, clips, seed)
    shift = estimate_shift(found, CENTRES)

    assert np.isfinite(shift).all()
    np.testing.assert_allclose(estimate_shift(found[::-1], CENTRES), shift, atol=1e-9)


def test_shifted_ratings_return_to_their_scale():
    rng, centres = np.random.default_rng(0), np.array([[20.0], [30.0], [40.0]])
    ratings = 0.6 * (rng.uniform(15, 45, (300, 1)) - 30) + 30 + 25
    assert estimate_shift(ratings, centres) == pytest.approx(25, abs=4)
