from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from paravox.corpus import Clip
from paravox.corpus.splits import speaker_groups, stratified_folds


@given(st.integers(0, 2**31), st.integers(2, 10), st.sampled_from([0, 2, 5]))
def test_folds_keep_speakers_whole_and_ignore_the_order_of_clips(seed, count, classes):
    rng = np.random.default_rng(seed)
    speakers = np.r_[np.arange(14), rng.integers(14, size=80)]
    y = rng.integers(classes, size=94) if classes else rng.normal(size=94)
    folds = stratified_folds(speakers, y, classes, count=count, seed=1)
    assert len(set(zip(speakers, folds, strict=True))) == 14
    assert set(folds) == set(range(count))
    order = rng.permutation(94)
    shuffled = stratified_folds(speakers[order], y[order], classes, count=count, seed=1)
    assert (shuffled == folds[order]).all()


@given(st.integers(0, 2**31), st.integers(3, 20), st.integers(3, 20))
def test_patients_and_controls_are_dealt_evenly_however_many_clips_they_have(seed, ill, well):
    labels = np.repeat([0, 1], [ill, well])
    speakers = np.repeat(
        np.arange(ill + well), np.random.default_rng(seed).integers(1, 30, ill + well)
    )
    count = min(10, ill, well)
    folds = stratified_folds(speakers, labels[speakers], 2, count=count, seed=seed)
    fold_of_speaker = folds[np.unique(speakers, return_index=True)[1]]
    for label in (0, 1):
        assert np.ptp(np.bincount(fold_of_speaker[labels == label], minlength=count)) <= 1


def test_speakers_who_share_a_recording_stay_together():
    talks = [("1", "d"), ("1", "b"), ("2", "c"), ("3", "b"), ("3", "a"), ("4", "e"), ("4", "c")]
    clips = [Clip(file, Path(file), speaker=speaker) for file, speaker in talks]
    assert speaker_groups(clips).tolist() == [0, 0, 1, 0, 0, 1, 1]
