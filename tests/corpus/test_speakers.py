import random

import pytest

from paravox.corpus import concat
from paravox.corpus.splits import speaker_groups
from paravox.errors import InputError


@pytest.fixture
def column(read):
    def of(header, *rows, **options):
        lines = [f"file,{header}", *(f"{n}.wav,{row}" for n, row in enumerate(rows))]
        return read(" / ".join(lines), keep_missing=True, **options)

    return of


@pytest.mark.parametrize(
    "names", [("01", "1"), ("P01", "P-01"), ("p_1", "P001"), ("José", "jose"), ("20-01", "2001")]
)
def test_names_that_may_be_one_person_stay_together_with_a_caution(column, names):
    corpus = column("speaker", *names, "P10", "10")

    groups = speaker_groups(corpus.clips).tolist()
    assert groups[0] == groups[1]
    assert len(set(groups)) == 3
    assert all(repr(name) in corpus.cautions[0] for name in names)


@pytest.mark.parametrize("seed", range(5))
def test_respelling_speakers_changes_nobodys_company(column, seed):
    rng = random.Random(seed)
    people = [rng.randrange(1, 15) for _ in range(40)]
    forms = ["S{}", "s{:02}", "S-{:03}", "s_{}.", "S {}"]

    groups = speaker_groups(column("speaker", *(rng.choice(forms).format(n) for n in people)).clips)

    assert len(set(zip(people, groups, strict=True))) == len(set(people)) == len(set(groups))


@pytest.mark.parametrize("word", ["NA", "nan", "Unknown", "-", "n/a", "None", "N.A.", "?", "-1"])
def test_a_word_for_nobody_is_no_speaker_and_its_rows_can_be_left_out(column, word):
    with pytest.raises(InputError, match=r"line 3: there is no speaker.*--drop"):
        column("speaker", "s1", word)
    assert len(column("speaker", "s1", word, drop=f"speaker={word}")) == 1


@pytest.mark.parametrize(
    "name", ["speaker_id", "spk", "SpkrID", "participant", "client_id", "Subject ID", "ActorID"]
)
def test_a_plain_column_of_speakers_is_used(column, name):
    corpus = column(f"{name},speaker_gender,partition", "s1,f,train", "s2,f,test")

    assert [clip.speaker for clip in corpus.clips] == ["s1", "s2"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [("subject", ["a", "b"]), ("patient", ["a", "b"]), ("spk,client_id", ["a,x", "a,y"])],
)
def test_a_doubtful_column_is_asked_for_by_name(column, header, rows):
    name = header.partition(",")[0]
    lines = f"{rows[0]},train", f"{rows[1]},test"

    with pytest.raises(InputError, match=f"'{name}'.* may say who speaks"):
        column(f"{header},partition", *lines)
    assert column(f"{header},partition", *lines, speaker=name).clips[0].speaker == "a"
    assert repr(name) in column(header, *rows).cautions[0]


def test_listeners_and_counts_are_no_speakers(read):
    text = "file,participant,num_speakers,label / a.wav,p1,1,x / a.wav,p2,1,x / a.wav,p3,1,y"

    corpus = read(text, keep_missing=True)

    assert [(clip.speaker, clip.label) for clip in corpus.clips] == [(None, "x")]
    assert corpus.cautions == ()


def test_equal_names_in_two_corpora_are_one_person_unless_said_to_be_distinct(read):
    corpora = [read(f"file,speaker / {n}.wav,01", f"{n}.csv", keep_missing=True) for n in "ab"]

    assert speaker_groups(concat(corpora).clips).tolist() == [0, 0]
    assert speaker_groups(concat(corpora, distinct_speakers=True).clips).tolist() == [0, 1]


def test_several_test_sets_keep_their_names(column):
    cells = "Train", "Development", "Test1", "test-1", "Test2"

    clips = column("Split_Set", *cells).clips

    assert [clip.partition for clip in clips] == ["train", "devel", "test", "test", "test"]
    assert [clip.test_set for clip in clips] == [None, None, "Test1", "Test1", "Test2"]


def test_partitions_are_found_under_any_name_unless_switched_off(column):
    assert column("Usage", "Training", "test").clips[1].partition == "test"
    assert column("Usage", "Training", "test", partition="none").clips[1].partition is None
    assert column("id,language", "train_1,tr", "test_1,te").clips[1].partition is None
    with pytest.raises(InputError, match="'a', 'b' each hold partitions"):
        column("a,b", "train,test", "test,train")
    with pytest.raises(InputError, match="line 2: the partition is 'spare'"):
        column("split", "spare", "train", "test")
    with pytest.raises(InputError, match="the partition is 'learn'"):
        column("split", "learn", "test")


def test_one_file_under_two_speakers_does_not_hide_their_column(read):
    corpus = read("file,speaker_id / a.wav,s1 / a.wav,s2", keep_missing=True)

    assert [clip.speaker for clip in corpus.clips] == ["s1", "s2"]


def test_a_split_into_train_and_something_else_is_asked_about(wav, read):
    wav("a.wav", "b.wav")

    with pytest.raises(InputError, match="the partition is 'holdout'"):
        read("file,speaker,split / a.wav,x,train / b.wav,y,holdout")
