import os
from pathlib import Path

import pandas as pd
import pytest

import paravox
from paravox.errors import InputError


def found(corpus):
    return [clip.path.relative_to(Path.cwd()).as_posix() for clip in corpus.clips]


@pytest.mark.parametrize(
    "name",
    [
        *("{}.wav", "{}", "/home/me/study/wav/{}.wav", "D:\\x\\{}.WAV", "../old/{}.wav"),
        *("{{data_root}}/{}.wav", "https://example.org/a/{}.wav", "/data/upload/1/0a1b2c3d-{}.wav"),
    ],
)
def test_the_audio_root_is_searched_at_any_depth(wav, read, name):
    wav("disk/day1/a.wav", "disk/day2/deep/b.wav")

    corpus = read(f"file / {name.format('a')} / {name.format('b')}", audio_root="disk")

    assert found(corpus) == ["disk/day1/a.wav", "disk/day2/deep/b.wav"]


@pytest.mark.parametrize(
    ("table", "name", "file"),
    [
        ("t.csv", "a", "a.wav"),
        ("t.csv", "take.1", "take.1.wav"),
        ("t.csv", "/home/someone/study/wav/a.wav", "wav/a.wav"),
        ("t.tsv", "a.wav", "clips/a.wav"),
        ("meta/t.csv", "a.wav", "audio/fold1/a.wav"),
        ("meta/t.csv", "takes/a.wav", "takes/a.wav"),
    ],
)
def test_usual_places_need_no_option(wav, read, table, name, file):
    wav(file)

    assert found(read(f"file / {name}", table)) == [file]


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (["a.wav", "a.flac"], {}),
        (["audio/a.wav", "clips/a.wav"], {}),
        (["disk/s1/a.wav", "disk/s2/a.wav"], {"audio_root": "disk"}),
    ],
)
def test_two_files_that_fit_one_name_are_an_error(wav, read, files, options):
    wav(*files)

    with pytest.raises(InputError, match="2 files fit the name 'a'"):
        read("file / a", keep_missing=True, **options)


@pytest.mark.parametrize("options", [{}, {"audio_root": "wav"}])
def test_a_lost_file_is_never_replaced_by_its_namesake(wav, read, options):
    wav("wav/s1/a.wav", "wav/s3/b.wav")

    with pytest.raises(InputError, match=r"2 of 3 .*s2/a\.wav, .*s2/b\.wav"):
        read("file / /old/wav/s1/a.wav / /old/wav/s2/a.wav / /old/wav/s2/b.wav", **options)


def test_the_audio_root_wins_over_paths_that_hold_here(wav, read):
    wav("raw/a.wav", "clean/a.wav")

    assert found(read(f"file / {Path.cwd()}/raw/a.wav", audio_root="clean")) == ["clean/a.wav"]
    with pytest.raises(InputError, match="no such folder"):
        read("file / a.wav", audio_root="typo")


def test_a_template_builds_paths_from_columns(wav, read):
    wav("wav/park_007.wav")
    text = "Scene,Line ID / park,7"

    assert found(read(text, file="wav/{scene}_{Line ID:03}.wav")) == ["wav/park_007.wav"]
    with pytest.raises(InputError, match="Did you mean 'Line ID'"):
        read(text, file="wav/{Scene}_{Line}.wav")
    with pytest.raises(InputError, match="only a width"):
        read(text, file="{Scene:>999999999}.wav")


def test_a_latin_1_name_goes_through_tables_and_outputs(wav, read):
    wav("audio/x.wav")
    odd = os.fsdecode(b"audio/caf\xe9.wav")
    try:
        Path("audio/x.wav").rename(odd)
    except OSError:
        pytest.skip("this file system takes only UTF-8")

    for source in (odd, "audio", [Path(odd)]):
        assert paravox.extract(source, features="mel").index[0][0] == "audio/caf\\udce9.wav"
    paravox.extract_to("out.csv", "audio", features="mel")
    assert (
        found(paravox.load_corpus("out.csv"))[0] == found(read("file / audio/café.wav"))[0] == odd
    )
    frame = pd.DataFrame({"file": [odd]}, dtype=object)
    assert paravox.load_corpus(frame, pattern="audio/{label}.wav").clips[0].label == "caf\\udce9"


@pytest.mark.parametrize("name", ["test/a.wav", "/home/me/s2/a.wav"])
def test_a_lost_file_is_not_replaced_by_its_namesake_in_another_folder(wav, read, name):
    wav("root/train/a.wav", "root/s2/b.wav")

    with pytest.raises(InputError, match="cannot be found"):
        read(f"file / {name}", audio_root="root")
