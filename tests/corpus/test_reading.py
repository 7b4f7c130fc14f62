from pathlib import Path

import numpy as np
import pytest

from paravox.corpus import concat, load_corpus
from paravox.errors import InputError


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wav").mkdir()
    for name in "abc":
        Path(f"wav/{name}.wav").touch()


def from_text(text, **options):
    Path("t.csv").write_bytes(text.encode())
    return load_corpus("t.csv", **options)


def column_of(name, cells, **options):
    rows = "".join(f'{row}.wav,"{cell}"\n' for row, cell in enumerate(cells))
    return from_text(f"file,{name}\n{rows}", keep_missing=True, **options)


def test_spellings_of_one_name_are_merged_with_a_warning(caplog):
    cells = ["Ann Lee", "ann lee", "Ann  Lee.", "Ann Lee", "7", "7.0", "07"]

    corpus = column_of("who", cells, speaker="who", label="who")

    merged = ["Ann Lee"] * 4 + ["7", "7", "07"]
    assert [clip.speaker for clip in corpus.clips] == merged
    assert [clip.label for clip in corpus.clips] == corpus.column("WHO") == merged
    assert "'ann lee' as 'Ann Lee'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["joy", "?", "", "NA"], ["joy", None, None, "NA"]),
        (["01", "NA"], ["01", "NA"]),
        (["0", "1", "NA", "nan"], ["0", "1", None, None]),
    ],
)
def test_na_is_a_name_except_among_numbers(cells, labels):
    assert [clip.label for clip in column_of("label", cells).clips] == labels


def test_ratings_are_floats_with_nan_for_no_label():
    ratings = column_of("label", ["3,5", "−1", "", "1,250", "2e1"]).ratings()

    np.testing.assert_array_equal(ratings, [3.5, -1, np.nan, 1.25, 20])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,5", "high"], r"1\.wav.*'high' is not a number"),
        (["1", "inf"], "'inf' is not a number"),
        (["800", "1,250"], "decimals or thousands"),
        (["0,5", "1.250"], "decimals or thousands"),
    ],
)
def test_ratings_that_are_not_clearly_numbers_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column_of("label", cells).ratings()


@pytest.mark.parametrize(
    ("cells", "partitions"),
    [
        (["Training", "dev", "valid", "eval"], ["train", "devel", "devel", "test"]),
        (["train_set", "eval", "TEST"], ["train", "devel", "test"]),
    ],
)
def test_partitions_go_by_many_names(cells, partitions):
    assert [clip.partition for clip in column_of("partition", cells).clips] == partitions


def test_without_speakers_the_segments_of_a_file_are_one_person():
    text = "file,start,end\nwav/a.wav,0,1\nwav/../wav/a.wav,1,\nwav/c.wav,0,\n"

    assert [clip.speaker for clip in from_text(text).clips] == [None] * 3
    speakers = [clip.speaker for clip in from_text(text, speaker="none").clips]
    assert speakers == ["wav/a.wav", "wav/a.wav", "wav/c.wav"]


def test_absolute_paths_are_taken_as_they_are(tmp_path):
    (clip,) = from_text(f"file\n{tmp_path}/wav/a.wav\n").clips

    assert clip.path == tmp_path / "wav/a.wav"


def test_a_path_goes_up_from_where_a_linked_folder_really_is(tmp_path):
    Path("wav/tables").mkdir()
    Path("link").symlink_to("wav/tables")
    Path("link/t.csv").write_text("file\n../a.wav\n")

    assert load_corpus("link/t.csv").clips[0].path == tmp_path / "wav" / "a.wav"


def test_missing_files_are_reported_together_with_the_place(tmp_path):
    text = "file\ngone.wav\nwav/a.wav\nlost.wav\n"

    with pytest.raises(InputError, match=r"2 of 3 .*gone\.wav, lost\.wav.*line 2") as error:
        from_text(text)
    assert str(tmp_path) in str(error.value)
    assert len(from_text(text, keep_missing=True)) == 3


def test_two_paths_from_another_computer_never_land_on_one_file():
    Path("a.wav").touch()

    with pytest.raises(InputError, match="2 of 2"):
        from_text("file\nC:\\study\\s1\\a.wav\nC:\\study\\s2\\a.wav\n")


def test_some_files_may_be_missing_but_not_all():
    assert len(from_text("file\ngone.wav\nwav/a.wav\n", keep_missing="some")) == 2
    with pytest.raises(InputError, match="1 of 1"):
        from_text("file\ngone.wav\n", keep_missing="some")


def test_joined_clips_keep_their_corpus():
    Path("u.csv").write_text("file,label\nwav/b.wav,joy\n")

    both = concat([from_text("file,speaker\nwav/a.wav,s\n"), load_corpus("u.csv")])

    assert [(c.corpus, c.speaker) for c in both.clips] == [("t.csv", "s"), ("u.csv", None)]
    assert (both.label_name, both.tables) == ("label", (Path("t.csv"), Path("u.csv")))
