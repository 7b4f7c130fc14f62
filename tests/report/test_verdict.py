import math
from dataclasses import replace

import pytest

from paravox.evaluation.results import Row
from paravox.metrics import Estimate
from paravox.report.methods import methods
from paravox.report.verdict import answer, verdict
from tests.report.evaluations import evaluation


def results(fusion=(0.8, 0.7, 0.9), *, board=None, **leads):
    """Two classes. `leads` has the fusion's lead over each other system, with its interval."""

    def row(name, score, lead):
        return Row(name, Estimate(*score), lead and Estimate(*lead), [], [], {}, None, [], [])

    rows = [row("fusion", fusion, None)]
    rows += [row(name, (fusion[0] - lead[0], 0, 1), lead) for name, lead in leads.items()]
    base = evaluation(("no", "yes"), ("a", "b", "fusion")).results
    return replace(base, scoreboards=[replace(base.scoreboards[0], rows=rows, **board or {})])


def warnings(found):
    return [remark.text for remark in verdict(found).remarks if remark.warns]


def test_a_clear_result_gives_its_interval_and_no_warning():
    found = results(a=(0.1, 0.05, 0.15), shortcut=(0.25, 0.1, 0.4))

    assert answer(found).startswith(
        "On 120 clips of 6 speakers, fusion predicts mood with a UAR of 80.0 % "
        "(95 % interval 70.0 to 90.0). It beats chance (50.0 %). It beats the shortcut"
    )
    assert "Fusing helped: a alone scores 70.0 %" in answer(found)
    assert warnings(found) == []


@pytest.mark.parametrize(
    ("score", "place"),
    [((0.7, 0.45, 0.95), "includes"), ((0.7, 0.5, 0.9), "includes"), ((0.2, 0, 0.4), "lies below")],
)
def test_chance_is_beaten_only_by_the_whole_interval(score, place):
    assert warnings(results(score)) == [f"It does not beat chance: the interval {place} 50.0 %."]


def test_a_class_that_is_never_recognised_is_named():
    found = results()
    rows = found.scoreboards[0].rows
    rows[0] = replace(rows[0], recalls=[1.0, 0.0])
    assert warnings(found)[0].startswith("It never recognises yes.")


def test_rounding_does_not_lift_a_constant_prediction_above_chance():
    assert "does not beat chance" in answer(results((0.5 + 2e-16,) * 3))


def test_the_shortcut_is_beaten_only_by_the_whole_paired_difference():
    (warning,) = warnings(results(shortcut=(0.2, -0.01, 0.41)))

    assert warning.startswith("It does not beat the shortcut, which scores 60.0 %")
    assert warning.endswith("+20.0 points (-1.0 to 41.0).")


@pytest.mark.parametrize(("lead", "alone"), [(0.0, "80.0"), (1e-16, "80.0"), (-0.02, "82.0")])
def test_fusing_did_not_help_if_a_member_is_as_good(lead, alone):
    found = results(a=(0.3, 0.2, 0.4), b=(lead, -0.1, 0.1))

    assert warnings(found) == [f"Fusing did not help: b alone scores {alone} %."]


def test_a_gain_within_the_noise_is_not_called_help():
    assert "Fusing gained no more than luck could" in answer(results(a=(0.02, -0.01, 0.05)))


def test_a_better_system_outside_the_fusion_is_named_but_not_as_a_member():
    (warning,) = warnings(results(a=(0.1, 0.05, 0.15), outsider=(-0.05, -0.1, 0.0)))

    assert warning.startswith("It scores less than outsider (85.0 %)")


def test_an_optimistic_score_says_so_wherever_it_may_be_quoted():
    on_devel = results(board={"name": "devel", "optimistic": "Devel chose C."})
    picked = replace(results(), headline_optimistic="It is the best of 9.")

    for found, why in ((on_devel, "Devel chose C."), (picked, "It is the best of 9.")):
        assert "an optimistic UAR" in verdict(found).sentence
        assert warnings(found) == [why]
        assert why in methods(found)
    assert "120 devel clips" in answer(on_devel)


def test_unknown_speakers_make_the_intervals_clip_level():
    found = results(board={"speakers": None, "intervals_over": "clips"})

    assert "intervals are clip-level" in warnings(found)[0]
    assert "leave-one-clip jackknife" in methods(found)


def test_ratings_are_not_percentages():
    found = evaluation(()).results

    assert f"a CCC of {found.scoreboards[0].row('fusion').score.value:.3f} (" in answer(found)


def test_without_a_score_nothing_is_claimed():
    assert "without being scored" in answer(evaluation(boards=()).results)
    assert "undefined" in answer(results((math.nan, 0, 1)))


@pytest.mark.parametrize(("of_mean", "beats"), [(9.0, True), (0.1, False)])
def test_ratings_beat_chance_only_if_they_err_less_than_their_mean(of_mean, beats):
    found = evaluation(()).results
    found = replace(found, scoreboards=[replace(found.primary, rmse_of_mean=of_mean)])

    assert ("beats chance" in answer(found)) == beats
    assert f"always guessing the mean is {of_mean:.3f}" in answer(found)
