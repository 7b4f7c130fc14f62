from pathlib import Path

import numpy as np
import pytest

import paravox
from paravox.audio import Recording
from paravox.corpus.splits import speaker_groups
from paravox.errors import InputError


def tones_hz(corpus):
    """The planted tone of channel n is 110 (n + 1) Hz."""
    samples = [Recording.of(clip).read().samples[:16000] for clip in corpus.clips]
    return [int(np.abs(np.fft.rfft(one)).argmax()) for one in samples]


@pytest.fixture(autouse=True)
def _call(wav):
    wav("call.wav", channels=2)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("channel", 0, 1), ("Channel ID", "A", "B"), ("ch", "left", "Right"), ("chan", "0.0", "1.0")],
)
def test_each_party_of_a_call_gets_its_own_channel_and_both_stay_together(
    read, name, first, second
):
    corpus = read(f"file,{name},speaker / call.wav,{second},caller / call.wav,{first},agent")

    assert tones_hz(corpus) == [220, 110]
    assert speaker_groups(corpus.clips).tolist() == [0, 0]


def test_the_option_takes_one_channel_or_each_or_their_mean(read):
    text = "file,channel / call.wav,0"

    assert tones_hz(read(text, channel=1)) == [220]
    assert read(text, channel="mean").clips[0].channel is None
    each = read("file / call.wav", channel="each", speaker="none")
    assert tones_hz(each) == [110, 220]
    assert speaker_groups(each.clips).tolist() == [0, 0]


def test_a_column_that_counts_from_one_is_asked_about(read):
    text = "file,channel / call.wav,1 / call.wav,2"

    with pytest.raises(InputError, match=r"line 3.*--first-channel 1"):
        read(text)
    assert tones_hz(read(text, first_channel=1)) == [110, 220]


def test_another_name_for_a_channel_is_asked_about(read):
    text = "file,side / call.wav,A / call.wav,B"

    with pytest.raises(InputError, match="'side' could say which channel"):
        read(text)
    assert tones_hz(read(text, channel="side")) == [110, 220]


@pytest.mark.parametrize(
    "text",
    [
        "file,channel / call.wav,telephone",
        "file,channels / call.wav,2",
        "file,track / call.wav,7",
        "file,channel / mono.wav,3",
    ],
)
def test_columns_that_cannot_mean_a_channel_are_left_alone(wav, read, text):
    wav("mono.wav")

    assert read(text).clips[0].channel is None


@pytest.mark.parametrize(
    "files",
    [
        {"reco2file_and_channel": "r1 call B\nr2 call A"},
        {"reco2file_and_channel": "r1 call 2\nr2 call 1"},
        {"reco2file_and_channel": "r1 call B\nr2 call A", "segments": "u r1 0 2\nv r2 0 -1.00"},
        {"segments": "u r1 0 2 1\nv r2 0 2 0"},
    ],
)
def test_kaldi_names_channels_in_two_ways(files):
    for name, text in {"wav.scp": "r1 call.wav\nr2 call.wav", **files}.items():
        Path(name).write_text(text)

    assert tones_hz(paravox.load_corpus(".")) == [220, 110]


def test_the_option_reaches_files_corpora_and_signals(read):
    stereo = Recording(Path("call.wav"), channel=1).read().samples[:, None] * [0, 1]
    second = paravox.extract("call.wav", features="mel", channel=1).to_numpy()

    for source in ("call.wav", read("file / call.wav"), stereo):
        both = paravox.extract(source, 16000, features="mel", channel="each").to_numpy()
        np.testing.assert_allclose(both[len(second) :], second, atol=1e-3)
        assert not np.allclose(both[: len(second)], second)


def test_outputs_tell_the_channels_of_one_file_apart(read):
    model = paravox.load_model(Path(__file__).parents[1] / "inference/models/format-1-svms.paravox")
    for _ in range(2):  # They are known again as Paravox's own.
        paravox.extract_to("features.csv", "call.wav", features="gemaps", channel="each")
        model.predict_to("predicted.csv", "call.wav", channel="each")

    table = paravox.extract("call.wav", features="gemaps", channel="each")

    assert table.index.get_level_values("channel").tolist() == [0, 1]
    for name in ("features.csv", "predicted.csv"):
        assert tones_hz(paravox.load_corpus(name)) == [110, 220]


def test_predictions_are_matched_by_channel(read):
    rows = [f"{n}.wav,{channel},{'ab'[channel]}" for n in range(6) for channel in (0, 1)]
    corpus = read(" / ".join(["file,channel,label", *rows]), speaker="none", keep_missing=True)
    Path("p.csv").write_text("\n".join(["file,channel,prediction", *reversed(rows)]))

    predictions = paravox.fuse("p.csv", corpus).predictions

    assert list(predictions.prediction) == list(predictions.truth) == list("ab" * 6)


@pytest.mark.parametrize(
    "table",
    [
        "file,channel_selector / a.wav,0 / a.wav,1",
        "file,Kanal / a.wav,0 / a.wav,1",
        "file,channel / a.wav,agent / a.wav,customer",
    ],
)
def test_other_ways_to_name_a_party_are_asked_about(wav, read, table):
    wav("a.wav", channels=2)

    with pytest.raises(InputError, match="--channel mean"):
        read(table)
    assert [clip.channel for clip in read(table, channel="mean").clips] == [None, None]


@pytest.mark.parametrize(("name", "format"), [("f.arff", None), ("f.csv", "opensmile")])
def test_opensmiles_formats_tell_channels_apart(wav, name, format):
    wav("a.wav", seconds=1, channels=2)
    for _ in range(2):  # The second run must know the first one's table.
        paravox.extract_to(name, "a.wav", features="gemaps", channel="each", format=format)

    assert [clip.channel for clip in paravox.load_corpus(name).clips] == [0, 1]
