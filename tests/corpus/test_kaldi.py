from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.corpus import load_corpus
from paravox.errors import InputError

FILES = {
    "wav.scp": "r1 audio/r 1.wav\r\nr2\tr2.wav\n",
    "segments": "u1 r1 0.00 2.35\nu2 r1 2.35 -1\nu3 r2",
    "utt2spk": "u1 s1\nu2 s2\nu3 s1\n",
    "utt2emo": "u2 very sad\nu1 joy\n",
    "spk2gender": "s1 f\ns2 m\n",
}


def directory(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("label", ["emo", "utt2emo", "data/utt2emo"])
def test_utterances_are_joined_with_their_recordings_speakers_and_labels(
    tmp_path, monkeypatch, label
):
    monkeypatch.chdir(tmp_path)
    directory(Path("audio"), {"r 1.wav": ""})  # Found from the working directory,
    folder = directory(Path("data"), FILES | {"r2.wav": ""})  # and from the data directory.

    corpus = load_corpus(folder, label=label)

    assert [(c.path, c.start, c.end, c.speaker, c.label) for c in corpus.clips] == [
        (tmp_path / "audio/r 1.wav", 0, 2.35, "s1", "joy"),
        (tmp_path / "audio/r 1.wav", 2.35, None, "s2", "very sad"),
        (tmp_path / "data/r2.wav", 0, None, "s1", None),
    ]
    assert corpus.column("gender") == ["f", "m", "f"]


def test_utterances_that_stand_for_their_speakers_are_no_speakers(tmp_path):
    directory(tmp_path, {"wav.scp": "u1 a.wav\nu2 b.wav\n", "utt2spk": "u1 u1\nu2 u2\n"})

    clips = load_corpus(tmp_path / "wav.scp", keep_missing=True).clips

    assert [(clip.file, clip.speaker) for clip in clips] == [("a.wav", None), ("b.wav", None)]


@pytest.mark.parametrize("source", ["touch ran |", "| touch ran", "-", "x.ark:123", ""])
def test_a_source_that_is_no_file_is_refused_and_nothing_runs(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    directory(tmp_path, {"wav.scp": f"r1 a.wav\nr2 {source} \n"})

    with pytest.raises(InputError, match=r"wav\.scp, line 2: .*not an audio file"):
        load_corpus(tmp_path, keep_missing=True)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"segments": "u1 r9 0 1\n"}, "segments, line 1: the recording 'r9'"),
        ({"segments": "\nu1 r1 0\n"}, "segments, line 2: expected"),
        ({"segments": ""}, "no utterances"),
        ({"utt2spk": "u1 s1\nu3 s1\n"}, "segments, line 2: there is no speaker"),
        ({"utt2spk": "u1 s1\nu1 s2\n"}, "utt2spk, line 2: 'u1' has another value"),
    ],
)
def test_files_that_do_not_fit_together_are_named_by_line(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_corpus(directory(tmp_path, FILES | change), keep_missing=True)


ids = st.text("abé-_019", min_size=1, max_size=6)
utterances = st.tuples(ids, ids, st.integers(0, 10**6), st.integers(1, 10**4))


junk = st.text("\0\t\n\r \"',;|{}%@-.:/\\09eé", max_size=4)


@given(
    planted=st.dictionaries(ids, utterances, min_size=1, max_size=6),
    gap=st.sampled_from([" ", "\t", "   "]),
    line_end=st.sampled_from(["\n", "\r\n", " \n\n"]),
)
def test_a_planted_directory_is_read_back(tmp_path_factory, planted, gap, line_end):
    expected = {
        f"u{key}": (f"{recording}.wav", f"s{speaker}", start / 100, (start + length) / 100)
        for key, (recording, speaker, start, length) in planted.items()
    }
    lines = {
        "wav.scp": sorted({(file, file) for file, *_ in expected.values()}),
        "segments": [(key, file, start, end) for key, (file, _, start, end) in expected.items()],
        "utt2spk": sorted((key, speaker) for key, (_, speaker, *_) in expected.items()),
    }
    files = {
        name: line_end.join(gap.join(map(str, fields)) for fields in rows)
        for name, rows in lines.items()
    }
    folder = directory(tmp_path_factory.getbasetemp() / "planted", files)

    clips = load_corpus(folder, keep_missing=True).clips

    assert [(c.file, c.speaker, c.start, c.end) for c in clips] == list(expected.values())


@given(name=st.sampled_from(list(FILES)), at=st.integers(0, 30), junk=junk)
def test_a_damaged_directory_gives_sound_clips_or_a_message(tmp_path_factory, name, at, junk):
    damaged = {name: FILES[name][:at] + junk + FILES[name][at + 2 :]}
    folder = directory(tmp_path_factory.getbasetemp() / "damaged", FILES | damaged)

    try:
        outcome = all(clip.speaker for clip in load_corpus(folder, keep_missing=True).clips)
    except InputError as error:
        outcome = str(folder) in str(error)
    assert outcome


def test_real_directories(shared):
    with pytest.raises(InputError, match=r"wav\.scp, line 1: "):
        load_corpus(shared / "formats" / "kaldi_pipes")

    clips = load_corpus(shared / "formats" / "kaldi_plain", keep_missing=True).clips
    assert [clip.end for clip in clips] == [None, None, 15, 25, None]
    assert (len({clip.file for clip in clips}), len({clip.speaker for clip in clips})) == (4, 3)
