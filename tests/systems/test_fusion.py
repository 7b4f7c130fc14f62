import numpy as np
import pytest
from scipy.special import softmax

from paravox import metrics
from paravox.systems.fusion import Fusion

WEIGHTED = Fusion("product", "weighted")
TRUTH = np.arange(6000) % 3


def witness(strength, seed):
    """Return the true posterior of a member that sees the class through noise of its own."""
    noise = np.random.default_rng(seed).normal(size=(len(TRUTH), 3))
    return softmax(strength * (strength * np.eye(3)[TRUTH] + noise), axis=1)


def weigh(held, truth=TRUTH):
    return WEIGHTED.weigh(held, truth, score=lambda scores: 0.0)


def test_a_product_raises_each_member_to_its_weight():
    scores = {"a": np.array([[0.2, 0.8]]), "b": np.array([[0.9, 0.1]])}

    # The odds are (1 : 4) times the root of (9 : 1).
    assert WEIGHTED.fuse(scores, {"a": 1, "b": 0.5})[0] == pytest.approx([3 / 7, 4 / 7])


def test_independent_members_count_in_full_and_a_copy_shares_its_weight():
    weights = weigh({"a": witness(1.5, 0), "b": witness(1, 1), "copy of b": witness(1, 1)})

    assert weights == pytest.approx({"a": 1, "b": 0.5, "copy of b": 0.5}, abs=0.08)


def test_a_member_that_is_wrong_is_dropped_and_not_turned_round():
    assert list(weigh({"right": witness(1, 0), "wrong": witness(2, 1)[:, [1, 2, 0]]})) == ["right"]


def test_members_that_know_nothing_stay_equal():
    flat = np.full((len(TRUTH), 3), 1 / 3)

    assert weigh({"a": flat, "b": flat}) == pytest.approx({"a": 0.5, "b": 0.5})


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_ratings_are_weighted_by_their_precision_in_any_unit(unit):
    truth, *errors = unit * np.random.default_rng(0).normal(size=(3, 5000))
    held = {"fine": (truth + errors[0])[:, None], "rough": (truth + 2 * errors[1])[:, None]}

    weights = weigh(held, truth)

    assert weights["fine"] / weights["rough"] == pytest.approx(4, rel=0.15)
    assert np.std(WEIGHTED.fuse(held, weights)[:, 0] - truth) < 0.92 * unit


def test_a_tied_vote_goes_to_the_best_ranked_member_among_those_tied():
    votes = dict(zip("abcde", np.eye(3)[[0, 2, 1, 1, 2], None], strict=True))
    shares = Fusion("vote").fuse(votes, dict.fromkeys("abcde", 0.2))
    assert shares.argmax() == 2
    assert shares[0] == pytest.approx([0.2, 0.4, 0.4], abs=1e-5)


def test_n_best_fusion_drops_a_member_that_harms():
    truth = np.array([0, 1, 0, 1])
    good, bad = 0.4 + 0.2 * np.eye(2)[truth], np.eye(2)[1 - truth]
    weights = Fusion(members="best").weigh(
        {"bad": bad, "good": good, "fine": good},
        truth,
        lambda s: metrics.score(truth, s.argmax(1), 2),
    )
    assert weights == {"good": 0.5, "fine": 0.5}
