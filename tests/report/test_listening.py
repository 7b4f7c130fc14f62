"""Which clips the report offers, and that a real browser plays just those."""

import base64
import csv
import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox.audio.clip import Clip
from paravox.evaluation.findings.listening import with_listening
from paravox.report import players
from paravox.report.data import RESULTS
from tests.report.evaluations import evaluation

RATE = 8000
ODD_NAME = "a #1 100% ü?&'怒.wav"
PLAY = """audio => new Promise(done => {
    audio.onplaying = () => { audio.began = audio.currentTime }
    audio.onpause = () => done([audio.began, audio.currentTime])
    audio.lastElementChild.onerror = () => done(null)
    audio.play()
})"""


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("paravox.report.page.draw", lambda evaluation: ())


def tone(hz, seconds):
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)


def pitch_and_length(source):
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(source.partition(",")[2])))
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), len(samples) / rate


def fused(folder, labels, said, speakers=None, clips=None, **options):
    """Score planted probabilities of 'b', or ratings. `clips` has more of the table's columns."""
    rows = range(len(labels))
    about = {"file": [f"{n}.wav" for n in rows], **(clips or {})}
    speakers = [n % 6 for n in rows] if speakers is None else speakers
    pd.DataFrame({**about, "speaker": speakers, "label": labels}).to_csv(
        folder / "labels.csv", index=False
    )
    said = np.array(said)
    given = {"prediction": said}
    if isinstance(labels[0], str):
        given = {"prediction": np.where(said > 0.5, "b", "a"), "score_a": 1 - said, "score_b": said}
    pd.DataFrame(about | given).to_csv(folder / "mine.csv", index=False)
    corpus = paravox.load_corpus(folder / "labels.csv", "label", keep_missing=True)
    return paravox.fuse(folder / "mine.csv", corpus, **options)


def files(heard):
    return [int(one.file.removesuffix(".wav")) for one in heard]


@pytest.fixture
def segments(tmp_path):
    """Half-second segments of one recording for each speaker. The third of one is mistaken."""
    (tmp_path / "project").mkdir()
    names = [ODD_NAME, *(f"{n}.wav" for n in range(5))]
    for name in names:
        tones = [tone(hz, 0.5) for hz in (200, 400, 600, 800, 1000, 1200)]
        soundfile.write(tmp_path / "project" / name, np.concatenate(tones), RATE)
    starts = np.tile(np.arange(6) / 2, 6)
    clips = {"file": np.repeat(names, 6), "start": starts, "end": starts + 0.5}
    said = [0.1, 0.9, 0.99, 0.9, 0.1, 0.9] + [0.1, 0.9] * 15
    return fused(tmp_path / "project", ["a", "b"] * 18, said, np.repeat(range(6), 6), clips)


def test_planted_mistakes_typical_clips_and_wrong_labels_are_found_in_order(tmp_path):
    said = np.repeat([0.2, 0.8], 30)
    said[[0, 6, 1, 2, 40]] = 0.99, 0.98, 0.9, 0.6, 0.04  # 0 and 6 are of one speaker.
    said[[10, 11, 50, 51]] = 0.01, 0.02, 0.97, 0.99

    result = fused(tmp_path, ["a"] * 30 + ["b"] * 30, said, output=tmp_path / "out")

    heard = result.findings.listening
    assert files(heard.mistakes) == [0, 40, 1]
    assert files(heard.typical) == [10, 11, 51, 50]
    assert files(heard.suspects) == [0, 6, 40, 1]
    with (tmp_path / "out/tables/suspect-labels.csv").open(newline="") as file:
        name, _, label, own, taken_for, other = list(csv.reader(file))[1]
    assert (name, label, taken_for) == ("0.wav", "a", "b")
    assert (float(own), float(other)) == pytest.approx((1, 99))
    assert "from a test set inflates the score" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_list_of_suspects_with_someones_notes_stops_the_next_run_before_its_work(tmp_path):
    said = [0.99] + [0.2] * 29 + [0.8] * 30
    fused(tmp_path, ["a"] * 30 + ["b"] * 30, said, output=tmp_path / "out")
    (tmp_path / "out/tables/suspect-labels.csv").write_text("0.wav,I agree")

    with pytest.raises(paravox.InputError, match=r"suspect-labels\.csv exists"):
        RESULTS.check(tmp_path / "out", (), force=False)


def test_a_system_that_guesses_suspects_no_label(tmp_path):
    said = np.random.default_rng(0).choice([0.01, 0.99], 60)

    heard = fused(tmp_path, ["a"] * 30 + ["b"] * 30, said).findings.listening

    assert heard.mistakes
    assert heard.suspects is None


def test_where_speakers_have_the_label_one_odd_clip_is_no_suspect(tmp_path):
    said = np.repeat([0.1, 0.9], 50)
    said[0], said[5:10] = 0.999, 0.9

    result = fused(tmp_path, ["a"] * 50 + ["b"] * 50, said, speakers=np.arange(100) // 5)

    assert [one.speaker for one in result.findings.listening.suspects] == ["1"]


def test_a_rating_that_is_far_off_is_a_suspect(tmp_path):
    truth = np.linspace(1, 7, 60)
    said = truth + np.resize([0.1, -0.2, 0.3], 60)
    truth[7] = 6.5

    heard = fused(tmp_path, truth, said, task="regression").findings.listening

    assert files(heard.suspects) == [7]
    assert files(heard.mistakes)[0] == 7
    assert len(heard.typical) == 6


def test_a_common_label_takes_more_to_overturn():
    whole = evaluation(("a", "b"), clips=240, hidden=[n for n in range(1, 240, 2) if n % 10 != 1])
    scores = whole.predictions["fusion"].scores
    scores[:] = np.resize([[0.9, 0.1], [0.1, 0.9]], scores.shape)
    scores[[0, 2, 1]] = [0.1, 0.9], [0.05, 0.95], [0.5, 0.5]
    object.__setattr__(whole.results.systems[-1], "equal_priors", True)

    heard = with_listening(whole.results, whole.scorer, whole.predictions).listening

    # With five of a to each b, the odds of 9, 19 and 1 are really 1.8, 3.8 and 5.
    assert [one.number for one in heard.suspects] == [1, 2]


def test_a_report_holds_audio_only_when_asked_and_then_just_the_segment(segments, tmp_path):
    plain = segments.save(tmp_path / "plain").read_text("utf-8")
    asked = segments.save(tmp_path / "asked", embed_audio=True).read_text("utf-8")

    assert "data:audio" not in plain
    assert "It holds no audio" in plain
    assert not list((tmp_path / "plain").rglob("*.flac"))
    assert "It holds no audio" not in asked
    assert "<script" not in plain + asked
    assert pitch_and_length(re.search('src="(.*?)"', asked)[1]) == (600, 0.5)


@pytest.mark.parametrize("embed", [False, True])
def test_a_browser_plays_the_segment_and_a_moved_report_says_why_not(
    browser, segments, tmp_path, embed
):
    report = segments.save(tmp_path / "project/results", embed_audio=embed)
    page = browser.new_page(offline=True)

    def played(path):
        page.goto(path.as_uri())
        page.click("text=The most confident mistakes")
        return page.locator("audio").first.evaluate(PLAY)

    began, ended = played(report)
    if embed:
        assert (began < 0.4, ended) == (True, 0.5)
    else:  # A browser stops at its next tick, well before the file's end at 3 s.
        assert 1 <= began <= ended
        assert 1.5 <= ended < 2.5

    shutil.move(tmp_path / "project", tmp_path / "together")
    assert played(tmp_path / "together/results/report.html")
    shutil.move(tmp_path / "together/results", tmp_path / "alone")
    assert bool(played(tmp_path / "alone/report.html")) == embed
    assert page.get_by_text("have been moved").is_visible() != embed


def test_one_channel_is_never_played_as_the_mix(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.column_stack([tone(300, 1), tone(700, 1)]), RATE)
    clip = Clip("call.wav", tmp_path / "call.wav", channel=1)

    assert players.linked(clip, tmp_path) == players.Player(
        note="Browsers do not play one channel. Add --embed-audio."
    )
    assert pitch_and_length(*players.embedded(clip).sources) == (700, 1)


@pytest.mark.parametrize("coding", [("NIST", "PCM_16"), ("AIFF", "PCM_16"), ("WAV", "GSM610")])
def test_what_browsers_cannot_play_is_named_and_can_be_embedded(tmp_path, coding):
    path = tmp_path / "named.wav"
    soundfile.write(path, tone(500, 2), RATE, format=coding[0], subtype=coding[1])
    clip = Clip(path.name, path)

    assert "do not play its format" in players.linked(clip, tmp_path).note
    assert pitch_and_length(*players.embedded(clip).sources) == (500, 2)


def test_a_long_clip_is_cut_and_a_missing_one_costs_its_player_only(tmp_path):
    soundfile.write(tmp_path / "long.wav", tone(500, 30), RATE)
    missing = Clip("gone.wav", tmp_path / "gone.wav")

    player = players.embedded(Clip("long.wav", tmp_path / "long.wav", start=2))

    assert (pitch_and_length(*player.sources), player.note) == ((500, 20), "The first 20 s")
    assert players.embedded(missing) == players.Player(note="The recording could not be read.")
    assert players.linked(missing, tmp_path) == players.Player(note="The recording was not found.")


def test_the_command_line_asks_for_audio_and_pdf(segments, tmp_path, command, monkeypatch):
    monkeypatch.undo()
    project, out = tmp_path / "project", tmp_path / "out"
    fuse = "fuse", project / "mine.csv", "--corpus", project / "labels.csv", "--label", "label"

    assert command(*fuse, "-o", out, "--embed-audio", "--pdf")[0] == 0
    assert "data:audio/flac" in (out / "report.html").read_text("utf-8")
    assert (out / "figures/scores.pdf").read_bytes().startswith(b"%PDF")

    assert command(*fuse, "-o", out)[0] == 0
    assert "data:audio" not in (out / "report.html").read_text("utf-8")
    assert not list(out.rglob("*.pdf"))
