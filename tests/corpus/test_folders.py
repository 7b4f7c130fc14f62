from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import paravox
from paravox.corpus import load_corpus, read_inputs
from paravox.errors import InputError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(*names):
    for name in names:
        path = Path("data", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return "data"


def test_a_folder_per_class_without_the_litter_of_other_programs():
    litter = ["joy/._b.wav", "joy/notes.txt", "__MACOSX/joy/b.wav", ".git/x.wav", "features.csv"]
    corpus = load_corpus(folder_of("joy/b.WAV", "anger/a.m4a", *litter))

    assert [(clip.file, clip.label) for clip in corpus.clips] == [
        ("data/anger/a.m4a", "anger"),
        ("data/joy/b.WAV", "joy"),
    ]
    assert all(clip.path.is_file() for clip in corpus.clips)


def test_a_folder_per_partition_above_the_classes():
    corpus = load_corpus(folder_of("wav/train/joy/a.wav", "wav/val/anger/b.wav"))

    assert [(c.partition, c.label) for c in corpus.clips] == [("train", "joy"), ("devel", "anger")]


def test_of_two_levels_neither_is_guessed_to_be_the_class():
    folder = folder_of("s1/joy/a.wav", "s2/anger/b.wav", "labels.csv")

    with pytest.raises(InputError, match=r"no column 'label'.*--pattern.*labels\.csv"):
        load_corpus(folder, label="label")


def test_linked_folders_are_followed_but_not_in_circles():
    folder_of("joy/a.wav", "../elsewhere/b.wav")
    Path("data/anger").symlink_to("../elsewhere")
    Path("data/joy/up").symlink_to("..")

    assert [clip.label for clip in load_corpus("data").clips] == ["anger", "joy"]


@pytest.mark.parametrize(
    ("pattern", "name", "speaker", "label"),
    [
        ("{speaker}_{label}_{}.wav", "x/s1_joy_take_2.WAV", "s1", "joy"),
        ("{speaker}_{label}", "s1_joy.flac", "s1", "joy"),
        ("{speaker}_{label}.{}", "s1_joy.flac", "s1", "joy"),
        ("{speaker}/{label}/{}.wav", "x/s1/joy/a.wav", "s1", "joy"),
        ("{speaker:2}{:3}{label:1}{}.wav", "03a01Fa.wav", "03", "F"),
        ("{speaker}_{label:pain|belly_pain}_{}.wav", "s1_belly_pain_1.wav", "s1", "belly_pain"),
        ("({speaker}) {label}+.wav", "(s1) joy+.wav", "s1", "joy"),
    ],
)
def test_a_pattern_reads_speaker_and_label_from_the_name(pattern, name, speaker, label):
    (clip,) = load_corpus(folder_of(name), pattern=pattern).clips

    assert (clip.speaker, clip.label) == (speaker, label)


def test_a_pattern_adds_speakers_to_a_table_or_to_class_folders():
    folder = folder_of("joy/s1_a.wav", "anger/s2_b_copy.wav")
    Path("t.csv").write_text(
        "file,label\ndata/anger/s2_b_copy.wav,anger\ndata\\joy\\s1_a.wav,joy\n"
    )

    for source in (folder, "t.csv"):
        clips = load_corpus(source, pattern="{speaker}_{}.wav").clips
        assert [(clip.speaker, clip.label) for clip in clips] == [("s2", "anger"), ("s1", "joy")]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{speaker}_{label}_{}.wav", "s2_belly_pain_1.wav: .*several ways.*'belly'"),
        ("{speaker}_{}_{}_{}.wav", "1 of 2 file names do not fit.*s1_hungry_1.wav"),
        ("{speaker}{label}.wav", "Give a width"),
        ("{speaker_{}.wav", "malformed"),
        ("*.wav", "must name one field"),
    ],
)
def test_a_pattern_that_does_not_settle_the_matter_is_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        load_corpus(folder_of("s1_hungry_1.wav", "s2_belly_pain_1.wav"), pattern=pattern)


def test_inputs_keep_their_order_their_spelling_and_missing_files():
    folder = folder_of("joy/a.wav", "anger/b.wav")
    Path("t.csv").write_text("file,speaker,emotion\ngone.wav,s1,joy\n")
    inputs = ["./lost.wav", "t.csv", Path(folder), pd.DataFrame({"file": ["x.wav"]})]

    corpus = read_inputs(inputs, label="emotion")

    assert [(clip.file, clip.speaker, clip.label) for clip in corpus.clips] == [
        ("./lost.wav", None, None),
        ("gone.wav", None, "joy"),  # Not all have a speaker, so none has.
        ("data/anger/b.wav", None, None),
        ("data/joy/a.wav", None, None),
        ("x.wav", None, None),
    ]
    assert corpus.tables == (Path("t.csv"),)
    with pytest.raises(InputError, match="no column 'mood'"):
        read_inputs(inputs, label="mood")


def test_one_source_needs_no_list_around_it():
    folder = folder_of("joy/a.wav")

    for source in (folder, Path(folder), pd.DataFrame({"file": ["data/joy/a.wav"]})):
        corpora = read_inputs(source), *paravox.load_corpora(source, source)
        assert [clip.file for one in corpora for clip in one.clips] == ["data/joy/a.wav"] * 3


def test_a_gap_among_the_speakers_does_not_stop_an_extraction():
    Path("t.csv").write_text("file,speaker,partition\na.wav,s1,1\nb.wav,,2\n")

    assert [clip.speaker for clip in read_inputs(["t.csv"]).clips] == [None, None]


def test_a_folder_without_audio_says_so():
    with pytest.raises(InputError, match="no audio files"):
        read_inputs([folder_of("notes.md")])


def test_real_names_give_what_their_table_says(shared):
    emodb = shared / "corpora" / "emodb"
    table = load_corpus(emodb / "labels.csv", label="emotion")

    named = load_corpus(emodb, pattern="{speaker:2}{:3}{label:1}{}")

    by_path = {clip.path: clip for clip in table.clips}
    assert all(by_path[clip.path].speaker == f"s{clip.speaker}" for clip in named.clips)
    pairs = Counter((clip.label, by_path[clip.path].label) for clip in named.clips)
    assert (len(pairs), pairs["W", "anger"], pairs.total()) == (7, 127, 535)


def test_features_saved_under_the_names_of_partitions_leave_a_folder_as_it_was(wav):
    wav("d/train/joy/a.wav", "d/test/fear/b.wav", seconds=1)
    for name in ("train", "test", "train"):
        paravox.extract_to(f"d/{name}.csv", "d", features="gemaps", window=0.5, cache=False)

    clips = paravox.load_corpus("d").clips

    assert [(clip.label, clip.end) for clip in clips] == [("fear", None), ("joy", None)]


def test_a_recording_that_no_table_lists_is_named_though_it_has_a_listed_namesake(wav):
    wav("d/a/1.wav", "d/b/1.wav")
    Path("d/metadata.csv").write_text("file_name\na/1.wav\n")

    (caution,) = paravox.load_corpus("d").cautions

    assert "1 recording: b/1.wav" in caution
