from dataclasses import replace

import numpy as np
import pytest

from paravox import InputError
from paravox.evaluation.protocol import plan
from tests import planted


def protocol(speakers, y, partitions=None, folds=None, external=False, **columns):
    audited = planted.audited(speakers, y, partitions, **columns)
    if external:
        clips = (replace(clip, corpus=clip.partition) for clip in audited.corpus.clips)
        audited = replace(audited, corpus=audited.corpus.with_clips(clips))
    made = plan(audited, folds, 0)
    for fold in made.folds:
        learnt = np.setdiff1d(fold.train.rows, fold.test) if fold.from_tuning else fold.train.rows
        assert speakers is None or not set(speakers[fold.test]) & set(speakers[learnt])
    return made


@pytest.mark.parametrize(("speakers", "folds"), [(3, 3), (12, 12), (13, 10), (200, 10)])
def test_up_to_twelve_speakers_are_left_out_in_turn_and_more_go_into_ten_folds(speakers, folds):
    clips = np.arange(speakers * 4)
    made = protocol(clips // 4, clips % 2)
    assert len(made.folds) == folds
    assert sorted(np.concatenate([fold.test for fold in made.folds])) == list(clips)


def test_patients_and_controls_get_a_fold_for_each_speaker_of_the_rarer_class():
    speakers = np.arange(36) // 3
    y = (speakers < 5).astype(int)
    made = protocol(speakers, y)
    assert [set(y[fold.test]) for fold in made.folds] == [{0, 1}] * 5
    assert not made.cautions
    assert "below chance" in protocol(speakers, y, folds="loso").cautions[0].message


SPEAKERS, Y = np.arange(24) // 4, np.arange(24) % 2
OFFICIAL = np.repeat(["train", "devel", "test"], [12, 8, 4]).tolist()


def test_the_official_protocol_is_one_fit_and_an_optimistic_devel():
    made = protocol(SPEAKERS, Y, OFFICIAL)
    devel, fold = made.folds
    assert devel.train is fold.train
    assert (made.primary.name, made.selection.name) == ("test", "devel")
    assert (list(fold.train.rows), list(fold.train.devel)) == ([*range(20)], [*range(12, 20)])
    assert [(b.name, bool(b.optimistic)) for b in made.groups] == [("devel", True), ("test", False)]


def test_without_devel_train_is_cross_validated_and_test_stays_out_of_it():
    made = protocol(SPEAKERS, Y, ["train"] * 20 + ["test"] * 4)
    assert [group.name for group in made.groups] == ["cross-validation", "test"]
    assert len(made.folds) == 6
    assert max(fold.train.rows.max() for fold in made.folds) == 19


def test_cross_validating_unknown_speakers_is_called_optimistic():
    assert "unknown" in protocol(None, Y, ["train"] * 20 + ["test"] * 4).groups[0].optimistic


def test_a_test_corpus_costs_one_fit():
    made = protocol(SPEAKERS, Y, ["train"] * 20 + ["test"] * 4, external=True)
    assert [fold.name for fold in made.folds] == ["test"]


def test_given_folds_are_followed():
    made = protocol(SPEAKERS, Y, folds="Site", site=np.array([10, 2, 10, 2, 1, 1])[SPEAKERS])
    found = [(fold.name, set(SPEAKERS[fold.test])) for fold in made.folds]
    assert found == [("1", {4, 5}), ("2", {1, 3}), ("10", {0, 2})]


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        ("take", "'s000'.* in the folds '0' and '1'"),
        ("tak", "Did you mean 'take'"),
        ("lonely", "nobody left to choose"),
        (7, "from 2 to 6"),
        ("1", "from 2 to 6"),
    ],
)
def test_folds_that_would_leak_or_cannot_work_are_refused(folds, message):
    with pytest.raises(InputError, match=message):
        protocol(SPEAKERS, Y, folds=folds, take=Y, lonely=SPEAKERS > 0)


def test_uneven_folds_are_not_called_even():
    speakers = np.repeat([0, 1, 2, 3], [82, 4, 12, 2])
    text = protocol(speakers, np.arange(100) % 2, folds=4).text
    assert ("4 folds of 2 to 82 clips" in text, "even" in text) == (True, False)
