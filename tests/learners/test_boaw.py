from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.boaw import BagOfWords, count_words, draw_spread


@given(st.integers(0, 2**31), st.integers(1, 600), st.sampled_from([1, 3, 10, 12]))
def test_each_frame_counts_for_its_nearest_words(seed, length, nearest):
    rng = np.random.default_rng(seed)
    frames, words = (rng.normal(size=(n, 4)).astype(np.float32) for n in (length, 37))
    (counts,) = count_words([frames], words, [5, 37], nearest)
    for count in counts:
        ranks = cdist(frames, words[: len(count)]).argsort(axis=1)[:, :nearest]
        # Rounding may swap two words that are all but equally near.
        assert np.abs(count - np.bincount(ranks.ravel(), minlength=len(count))).sum() <= 2


def test_spread_words_are_drawn_with_the_odds_of_k_means_plus_plus():
    points, runs = np.array([0.0, 1, 3, 7]), 1500
    rng = np.random.default_rng(0)
    drawn = Counter(tuple(draw_spread(points[:, None], 3, rng)[:, 0]) for _ in range(runs))
    for a, b, c in permutations(points, 3):
        second, third = (points - a) ** 2, np.minimum((points - a) ** 2, (points - b) ** 2)
        odds = (b - a) ** 2 / second.sum() * third[points == c][0] / third.sum() / 4
        assert drawn[a, b, c] / runs == pytest.approx(odds, abs=4 * np.sqrt(odds / runs) + 1e-3)


def test_fewer_frames_than_words_still_fill_a_codebook():
    words = draw_spread(np.array([[0.0], [0.0], [2.0]]), 5, np.random.default_rng(0))
    assert set(words[:, 0]) == {0, 2}
    assert len(words) == 5


@pytest.mark.parametrize("sampling", ["random++", "uniform"])
def test_words_tell_classes_apart_that_have_the_same_mean_frame(sampling):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    clips = [rng.normal(size=(50, 4)) * (1, 1 + label, 1, 1) for label in y]
    everything = Examples(FeatureBatch.of(clips), y, np.arange(60), 2)
    train, held = everything.take(np.arange(40)), everything.take(np.arange(40, 60))
    learner = BagOfWords(words=(16, 32), sampling=sampling, nearest=3, C=(0.01,))
    choice = (("words", 32), ("C", 0.01))
    scores = learner.load(learner.fit(train, choice, Context()))(held.x)
    assert np.mean(scores.argmax(axis=1) == held.y) >= 0.9
    assert learner.sweep(train, held.x, Context())[choice] == pytest.approx(scores)
