"""The databases are written by audformat itself."""

from pathlib import Path

import pandas as pd
import pytest

from paravox.corpus import load_corpus
from paravox.errors import InputError

audformat = pytest.importorskip("audformat")


def add_table(database, name, index, split=None, **columns):
    database[name] = audformat.Table(index, split_id=split)
    for column, values in columns.items():
        scheme = column if column in database.schemes else None
        database[name][column] = audformat.Column(scheme_id=scheme)
        database[name][column].set(values)


@pytest.fixture
def database():
    database = audformat.Database("synthetic")
    database["people"] = audformat.MiscTable(pd.Index([3, 8], name="id"))
    database["people"]["gender"] = audformat.Column()
    database["people"]["gender"].set(["f", "m"])
    database.schemes["speaker"] = audformat.Scheme("int", labels="people")
    database.schemes["text"] = audformat.Scheme(labels={"01": {"language": "de"}})
    database.splits["a"], database.splits["b"] = audformat.Split("train"), audformat.Split("dev")
    files = audformat.filewise_index(["a.wav", "b.wav", "c.wav"])
    add_table(database, "files", files, speaker=[3, 8, 8], text=["01", None, "01"])
    segments = audformat.segmented_index(["a.wav"] * 2, ["0s", "2.25s"], ["2.25s", pd.NaT])
    add_table(database, "emotion.train", segments, "a", emotion=["anger", None])
    add_table(database, "emotion.dev", audformat.filewise_index(["b.wav"]), "b", emotion=["joy"])
    add_table(database, "unused", audformat.filewise_index())
    return database


def read(folder, **options):
    return load_corpus(folder, keep_missing=True, **options)


@pytest.mark.parametrize("storage", ["csv", "parquet"])
def test_labels_are_joined_with_speakers_and_splits(database, tmp_path, storage):
    database.save(tmp_path, storage_format=storage)

    corpus = read(tmp_path, label="emotion")

    assert {(c.path, c.start, c.end, c.speaker, c.partition, c.label) for c in corpus.clips} == {
        (tmp_path / "a.wav", 0, 2.25, "3", "train", "anger"),
        (tmp_path / "a.wav", 2.25, None, "3", "train", None),
        (tmp_path / "b.wav", 0, None, "8", "devel", "joy"),
    }
    assert set(zip(corpus.column("gender"), corpus.column("language"), strict=True)) == {
        ("f", "de"),
        ("m", ""),
    }


def test_a_fact_about_the_speaker_can_be_the_label(database, tmp_path):
    database.save(tmp_path)

    clips = read(tmp_path / "db.yaml", label="gender").clips

    assert [(c.file, c.label) for c in clips] == [("a.wav", "f"), ("b.wav", "m"), ("c.wav", "m")]


def test_without_a_label_each_file_comes_whole_or_in_segments_but_not_both(database, tmp_path):
    database.save(tmp_path)

    names = sorted(clip.name for clip in read(tmp_path).clips)

    assert names == ["a.wav (0 s to 2.25 s)", "a.wav (2.25 s to end)", "b.wav", "c.wav"]


def test_tables_that_disagree_are_refused_until_one_is_named(database, tmp_path):
    add_table(database, "rater2", audformat.filewise_index(["b.wav"]), emotion=["fear"])
    database.save(tmp_path)

    with pytest.raises(InputError, match=r"b\.wav is 'joy' in table 'emotion\.dev' but 'fear'"):
        read(tmp_path, label="emotion")
    (clip,) = read(tmp_path / "db.rater2.parquet", label="emotion").clips
    assert (clip.speaker, clip.label) == ("8", "fear")


def test_pickled_tables_are_refused(database, tmp_path):
    database.save(tmp_path, storage_format="pkl")

    with pytest.raises(InputError, match="pickle can run code"):
        read(tmp_path, label="emotion")


@pytest.mark.parametrize(
    "header", ["tables: [", "tables: 3", "- a", "tables: !!python/object/apply:os.mkdir [ran]"]
)
def test_a_strange_header_gets_a_message_and_runs_nothing(tmp_path, monkeypatch, header):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "db.yaml").write_text(header)

    with pytest.raises(InputError, match=r"db\.yaml"):
        read(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_real_table_without_its_header(shared):
    clips = read(shared / "formats" / "labels" / "filewise.csv", label="emotion").clips

    assert ({clip.speaker for clip in clips}, len({clip.label for clip in clips})) == ({"3"}, 7)


def test_splits_in_tables_of_their_own_are_kept_to(database, tmp_path):
    database.drop_tables(["emotion.train", "emotion.dev"])
    database.splits["c"] = audformat.Split("test")
    add_table(database, "train", audformat.filewise_index(["a.wav"]), "a")
    add_table(database, "test", audformat.filewise_index(["b.wav"]), "c")
    index = audformat.segmented_index(["a.wav", "b.wav", "c.wav"], ["0s"] * 3, ["1s"] * 3)
    add_table(database, "emotion", index, emotion=["joy", "fear", "joy"])
    database.save(tmp_path)

    with pytest.raises(InputError, match=r"c\.wav: the partition is ''.*--partition none"):
        read(tmp_path, label="emotion")
    clips = read(tmp_path, label="emotion", drop="partition=").clips
    assert [clip.partition for clip in clips] == ["train", "test"]


def test_splits_may_list_speakers(database, tmp_path):
    database.drop_tables(["emotion.train", "emotion.dev"])
    for name, split, speaker in ("learn", "a", 3), ("tune", "b", 8):
        database[name] = audformat.MiscTable(pd.Index([speaker], name="speaker"), split_id=split)
    database.save(tmp_path)

    assert [c.partition for c in read(tmp_path, label="gender").clips] == [
        "train",
        "devel",
        "devel",
    ]


def test_tables_named_after_partitions_are_splits_without_saying_so(wav):
    wav("db/a.wav", "db/b.wav")
    tables = {
        "mood": "file,mood\na.wav,x\nb.wav,y",
        "train": "file\na.wav",
        "files.test": "file\nb.wav",
    }
    for name, text in tables.items():
        Path(f"db/db.{name}.csv").write_text(text)
    Path("db/db.yaml").write_text(
        "tables: {mood: {type: filewise, columns: {mood: {}}}, train: {}, files.test: {}}"
    )

    assert [clip.partition for clip in load_corpus("db", "mood").clips] == ["train", "test"]
