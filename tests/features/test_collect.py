import os
import pickle
from dataclasses import replace

import numpy as np
import pytest

from paravox.audio import Recording, Signal
from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.features import (
    Feature,
    FeatureBatch,
    cache,
    collect,
    compute,
    extract_inputs,
    inspect_clips,
    registry,
    resolve,
)
from paravox.features.segment import Segment
from paravox.runtime import Cache, Runtime
from tests.sounds import saved, voice

VECTOR = (Feature("compare"),)
FRAMES = (Feature("compare", "frames"), Feature("compare", "deltas"))
MEL = (Feature("mel", "frames"),)


@pytest.fixture
def clips(tmp_path):
    return [saved(tmp_path / f"{n}.wav", voice(0.5 + n / 10, seed=n)) for n in range(5)]


@pytest.fixture
def cached(tmp_path):
    return Runtime(jobs=2, cache=Cache(tmp_path / "cache"))


@pytest.fixture
def decoded(monkeypatch):
    """The clips that have been decoded."""
    seen, read = [], Recording.read
    monkeypatch.setattr(Recording, "read", lambda one, rate: seen.append(one) or read(one, rate))
    return seen


def compute_inputs(signal, specs):
    return Segment(Recording(Signal(signal, 16000))).inputs(specs)


def vector_of(signal):
    return compute(signal, 16000, VECTOR)[0]


def test_an_input_is_its_features_side_by_side_cut_to_the_shortest():
    frames, deltas = compute(voice(), 16000, FRAMES)
    joined = compute_inputs(voice(), [FRAMES, MEL])[FRAMES]

    assert len(deltas) > len(frames)
    np.testing.assert_array_equal(joined, np.hstack([frames, deltas[: len(frames)]]))


@pytest.mark.parametrize("held_bytes", [collect.HELD_BYTES, 70_000])
def test_a_corpus_gives_each_clips_own_values_in_memory_or_on_disk(
    clips, cached, monkeypatch, held_bytes
):
    monkeypatch.setattr(collect, "HELD_BYTES", held_bytes)
    for runtime in (Runtime(jobs=1), cached, cached):
        inputs = extract_inputs(clips, [VECTOR, FRAMES, MEL], runtime)

        assert isinstance(inputs[FRAMES].values, np.memmap) == (held_bytes == 70_000)
        for n in range(5):
            for wanted, values in compute_inputs(voice(0.5 + n / 10, seed=n), inputs).items():
                np.testing.assert_array_equal(inputs[wanted][n], values)
    assert [path.name for path in cached.cache.root.iterdir()] == ["entries"]


def test_inputs_sent_to_a_worker_leave_the_other_clips_behind():
    inputs = FeatureBatch.of([np.full((100 + n, 50), n) for n in range(40)])
    sent = pickle.dumps(inputs.take(np.array([7, 3])))

    assert len(sent) < 1.05 * (107 + 103) * 50 * 4
    assert [(len(clip), clip.mean()) for clip in pickle.loads(sent)] == [(107, 7), (103, 3)]


def test_on_a_cluster_a_map_travels_as_its_path_and_goes_with_its_last_user(
    clips, cached, monkeypatch
):
    monkeypatch.setattr(collect, "HELD_BYTES", 0)
    monkeypatch.setattr(Runtime, "map", lambda self, work, jobs, **_: map(work, jobs))
    last = extract_inputs(clips, [MEL], replace(cached, scheduler="a"))[MEL].take(slice(4, 5))
    sent = pickle.dumps(last)

    assert len(sent) < 1000
    np.testing.assert_array_equal(pickle.loads(sent)[0], last[0])
    del last
    assert [path.name for path in cached.cache.root.iterdir()] == ["entries"]


def test_a_second_run_decodes_nothing_even_if_the_files_have_moved(clips, cached, decoded):
    first = inspect_clips(clips, cached)
    extract_inputs(clips, [VECTOR, FRAMES], cached)
    moved = [replace(clip, path=clip.path.rename(f"{clip.path}.moved")) for clip in clips]
    decoded.clear()

    assert inspect_clips(moved, cached) == first
    extract_inputs(moved, [FRAMES, VECTOR], cached)
    assert decoded == []


@pytest.mark.parametrize("end", [None, 1.0])
def test_new_audio_under_the_old_name_size_and_date_is_not_stale(tmp_path, cached, end):
    clip = replace(saved(tmp_path / "a.wav", voice(seed=1)), end=end)
    before = clip.path.stat()
    extract_inputs([clip], [VECTOR], cached)
    saved(clip.path, voice(seed=2))
    os.utime(clip.path, ns=(before.st_atime_ns, before.st_mtime_ns))

    found = extract_inputs([clip], [VECTOR], cached)[VECTOR]
    np.testing.assert_array_equal(found[0], vector_of(voice(seed=2)))


def test_a_file_that_changes_while_it_is_read_leaves_no_entry(tmp_path, cached, monkeypatch):
    clip, read = saved(tmp_path / "a.wav", voice(1)), Recording.read
    with monkeypatch.context() as patch:
        patch.setattr(Recording, "read", lambda *call: saved(clip.path, voice(2)) and read(*call))
        extract_inputs([clip], [VECTOR], cached)
    saved(clip.path, voice(1))

    found = extract_inputs([clip], [VECTOR], cached)[VECTOR]
    np.testing.assert_array_equal(found[0], vector_of(voice(1)))


def test_a_new_feature_version_computes_afresh(clips, cached, decoded, monkeypatch):
    extract_inputs(clips, [VECTOR], cached)
    newer = replace(registry.feature_set("compare"), version=2)
    monkeypatch.setattr(registry, "feature_set", lambda name: newer)
    extract_inputs(clips, [VECTOR], cached)

    assert len(decoded) == 2 * len(clips)


def test_segments_have_their_own_entries_and_their_file_is_hashed_once(
    tmp_path, cached, monkeypatch
):
    signal, hashed, hash_file = voice(6), [], cache._hash
    whole = saved(tmp_path / "long.wav", signal)
    segments = [replace(whole, start=n / 8, end=n / 8 + 1) for n in range(40)]
    monkeypatch.setattr(cache, "_hash", lambda path: hashed.append(path) or hash_file(path))

    found = extract_inputs(segments, [VECTOR], cached)[VECTOR]

    assert hashed == [whole.path]
    np.testing.assert_array_equal(found[39], vector_of(signal[78000:94000]))


def test_waveforms_are_not_worth_keeping(clips, cached):
    extract_inputs(clips, [(Feature("waveform", "frames"),)], cached)
    assert not cached.cache.root.exists()


def test_inspection_says_in_place_why_a_clip_cannot_be_analysed(tmp_path, clips, cached):
    silent = saved(tmp_path / "silent.wav", np.zeros(8000))
    found = inspect_clips([silent, clips[0], Clip("gone.wav", tmp_path / "gone.wav")], cached)

    assert found[0].startswith("silent.wav: it holds only digital silence")
    assert found[1].seconds == 0.5
    assert found[2].startswith("gone.wav: there is no such file")


@pytest.mark.parametrize(
    ("feature", "message"),
    [(Feature("egemap"), "Did you mean 'egemaps'"), (Feature("mel"), "Ask for frames")],
)
def test_an_unknown_set_or_level_is_refused_with_the_nearest(feature, message):
    with pytest.raises(InputError, match=message):
        resolve(feature)
