import numpy as np
import pytest

from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples, balanced_weights
from paravox.learners.lda import ShrinkageLda

CHOICE = (("shrinkage", 0.3),)


def examples(vectors, y, classes):
    return Examples(FeatureBatch.of(vectors), y, np.arange(len(y)), classes)


def planted(sizes, width, seed=0):
    """Return clips whose class shifts the first column, and their classes."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    vectors = np.random.default_rng(seed).normal(size=(len(y), width))
    vectors[:, 0] += 2 * y
    return vectors, y


def scores(learner, train, vectors):
    return learner.load(learner.fit(train, CHOICE, Context()))(FeatureBatch.of(vectors))


@pytest.mark.parametrize("width", [6, 120])
def test_log_odds_are_the_textbook_discriminants_of_the_blocks_summed(width):
    vectors, y = planted((20, 8, 12), width)
    held, weights = planted((3, 3, 3), width, seed=1)[0], balanced_weights(y)
    mean = np.average(vectors, axis=0, weights=weights)
    deviation = np.sqrt(np.average(np.square(vectors - mean), axis=0, weights=weights))
    expected = 0
    for block in np.split(np.tanh((np.r_[vectors, held] - mean) / deviation / 2), 2, axis=1):
        train, test = block[: len(y)], block[len(y) :]
        means = np.array([train[y == k].mean(axis=0) for k in range(3)])
        scatter = (train - means[y]).T * weights @ (train - means[y])
        size = np.mean(weights * np.square(train - means.mean(axis=0)).sum(axis=1))
        precision = np.linalg.inv(scatter + 0.3 * size * np.eye(width // 2))
        offsets = test[:, None] - means
        expected -= np.einsum("nki,ij,nkj->nk", offsets, precision, offsets)

    found = np.log(scores(ShrinkageLda(block=width // 2), examples(vectors, y, 3), held))

    # Up to an offset for each clip and for each class, and a common scale.
    found, expected = (np.diff(np.diff(odds), axis=0) for odds in (found, expected))
    assert found / found.std() == pytest.approx(expected / expected.std(), abs=2e-3)


@pytest.mark.parametrize("width", [3, 300])
def test_a_rare_class_is_recalled_as_well_as_a_common_one(width):
    held, truth = planted((2000, 2000), width, seed=1)

    found = scores(ShrinkageLda(), examples(*planted((400, 60), width), 2), held).argmax(axis=1)

    common, rare = (np.mean(found[truth == k] == k) for k in (0, 1))
    assert rare == pytest.approx(common, abs=0.12)
    assert rare + common > 1.1


def test_clips_without_speakers_still_give_the_class_in_the_middle_its_share():
    vectors, y = planted((200, 200, 200), 3)
    train = Examples(FeatureBatch.of(vectors), y, 0 * y, 3)

    # The best rule recalls 68 % of it.
    assert np.mean(scores(ShrinkageLda(), train, vectors[y == 1]).argmax(axis=1) == 1) > 0.6


def test_a_unit_that_hardly_fired_in_training_cannot_overturn_a_clip():
    vectors, y = planted((50, 50), 2)
    vectors[:, 1] *= 1e-6

    found = scores(ShrinkageLda(), examples(vectors, y, 2), np.array([[3.0, 1], [3.0, -1]]))

    assert found.argmax(axis=1).tolist() == [1, 1]


def test_a_class_without_training_clips_scores_zero():
    vectors, y = planted((10, 10), 4)

    assert (scores(ShrinkageLda(), examples(vectors, 2 * y, 3), vectors)[:, 1] == 0).all()
    assert (scores(ShrinkageLda(), examples(vectors, 0 * y + 1, 3), vectors) == [0, 1, 0]).all()


def test_constant_features_give_even_odds():
    train = examples(np.ones((6, 9)), np.array([0, 0, 0, 0, 1, 1]), 2)

    assert scores(ShrinkageLda(), train, np.eye(9)) == pytest.approx(0.5)


def test_ratings_come_back_in_their_own_unit():
    rng = np.random.default_rng(0)
    ratings = rng.uniform(40, 60, 300)
    vectors = ratings[:, None] + rng.normal(size=(300, 20))

    found = scores(ShrinkageLda(block=5), examples(vectors[:200], ratings[:200], 0), vectors[200:])

    assert np.abs(found[:, 0] - ratings[200:]).mean() < 0.5


def test_a_sweep_scores_as_the_refit_does_and_a_clip_alone_as_in_its_batch():
    vectors, y = planted((15, 15, 15), 70)
    learner, train = ShrinkageLda(block=32), examples(vectors[::2], y[::2], 3)
    together = scores(learner, train, vectors)

    swept = learner.sweep(train, FeatureBatch.of(vectors), Context())[CHOICE]

    assert swept == pytest.approx(together, abs=1e-5)
    assert scores(learner, train, vectors[7:8]) == pytest.approx(together[7:8], abs=1e-9)
