import math

import pytest

from paravox.evaluation.findings.sweeps import sweeps
from paravox.evaluation.results import FoldRun, SystemRun, Trial


def system(name, *folds):
    runs = [FoldRun("", {}, 1.0, [Trial(*trial) for trial in trials], []) for trials in folds]
    return SystemRun(name, "", "", {}, [], runs)


def by_epoch(scores):
    return [({"epoch": epoch}, score) for epoch, score in enumerate(scores, 1)]


def test_means_are_those_of_wagner_et_al():
    # Their table for the Crying task, epochs 7 to 20, in thousandths.
    raw = [714, 718, 713, 737, 727, 721, 728, 719, 745, 737, 700, 752, 714, 715]
    lin = [803, 798, 806, 798, 803, 799, 790, 794, 798, 780, 786, 785, 779, 779]
    unstable = [333] * 6

    (sweep,) = sweeps(
        [system("raw", by_epoch(unstable + raw)), system("lin", by_epoch(unstable + lin))]
    )

    assert [round(sweep.settled_mean(name)) for name in ("raw", "lin")] == [724, 793]
    assert [sweep.best(name) for name in ("raw", "lin")] == [18, 9]
    assert sweep.mean_at(9) == (713 + 806) / 2
    assert sweep.shown == list(range(1, 21))


def test_folds_are_averaged_with_other_settings_at_their_best():
    def fold(*scores):
        grid = [{"words": words, "C": c} for words in (125, 250) for c in (0.1, 0.01)]
        return list(zip(grid, scores, strict=True))

    words, c = sweeps([system("bag", fold(0.1, 0.2, 0.3, 0.4), fold(0.8, 0.7, 0.6, math.nan))])

    assert words.curves["bag"] == pytest.approx({125: (0.2 + 0.8) / 2, 250: (0.4 + 0.6) / 2})
    assert c.curves["bag"] == pytest.approx({0.01: (0.4 + 0.7) / 2, 0.1: (0.3 + 0.8) / 2})
    assert c.values == [0.01, 0.1]


def test_a_long_table_is_thinned_but_keeps_each_best():
    long = system("long", by_epoch(-abs(epoch - 137) for epoch in range(1, 251)))

    (sweep,) = sweeps([long, system("short", by_epoch([0.1, 0.9, 0.2]))])

    assert sweep.shown == [1, 2, 25, 50, 75, 100, 125, 137, 150, 175, 200, 225, 250]
    assert math.isnan(sweep.mean_at(25))  # One system's score is not the mean of both.


def test_a_setting_with_one_value_gets_no_table():
    assert sweeps([system("fixed", [({"C": 1.0}, 0.5)])]) == []
