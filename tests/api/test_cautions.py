"""`extract` names the clips whose values are no measurements, and no others."""

import numpy as np
import pytest
import soundfile

import paravox
from paravox.features import pipeline, segment


def voice(pitch_hz, seconds=1.0, second_harmonic=0.5):
    time_s = np.arange(round(16000 * seconds)) / 16000
    phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + 0.01 * np.sin(30 * time_s))) / 16000
    levels = {k: 1 / k for k in range(1, 7500 // pitch_hz)} | {2: second_harmonic}
    signal = sum(level * np.sin(k * phase) for k, level in levels.items())
    return 0.5 * signal / signal.max() + whisper(seconds) / 10


def whisper(seconds=1.0):
    return np.random.default_rng(0).normal(0, 0.05, round(16000 * seconds))


@pytest.mark.parametrize("level", ["functionals", "frames"])
@pytest.mark.parametrize(("features", "ceiling_hz"), [("compare", 620), ("egemaps", 1000)])
def test_a_pitch_above_the_sets_range_is_named(features, ceiling_hz, level, caplog):
    pitches_hz = [120, 330, 450, 590, 660, 700, 950, 1100, 1500, 1900]
    signals = [*map(voice, pitches_hz), voice(350, second_harmonic=5)]
    paravox.extract(signals, 16000, features=features, level=level)

    high = [f"signal {place}" for place, hz in enumerate(pitches_hz) if hz > ceiling_hz]
    (message,) = caplog.messages
    assert message.startswith("The pitch is probably above")
    assert message.endswith(f": {', '.join(high)}.")


@pytest.mark.parametrize("level", ["functionals", "frames"])
@pytest.mark.parametrize("streamed", [False, True])
def test_the_command_names_each_clip_also_from_the_cache(
    streamed, level, command, tmp_path, monkeypatch
):
    if streamed:
        monkeypatch.setattr(segment, "HELD_S", 0)
        monkeypatch.setattr(pipeline, "WHOLE_FRAMES_S", 0)
    monkeypatch.chdir(tmp_path)
    one_spike = np.column_stack([voice(200)] * 2)
    one_spike[900, 1] = -1.2
    clips = {
        "fine": np.concatenate([whisper(12), voice(200)]),
        "full": voice(200) / voice(200).max(),
        "hiss": whisper(),
        "cry": voice(700),
        "hot": one_spike,
    }
    for name, samples in clips.items():
        soundfile.write(f"{name}.wav", samples, 16000, "FLOAT")

    for _ in ("cold", "warm"):
        arguments = *(f"{name}.wav" for name in clips), "--level", level, "--cache", "cache"
        status, _, messages = command("extract", *arguments, "--quiet", "-o", "f.parquet")
        found = [(line.split()[0], line.split(": ")[-1]) for line in messages.splitlines()]
        assert (status, found) == (
            0,
            [("No", "hiss.wav."), ("The", "cry.wav."), ("Samples", "hot.wav.")],
        )


def test_windows_are_counted(caplog):
    signal = np.concatenate([voice(200), whisper(2), 3 * voice(200)])
    paravox.extract(signal, 16000, features="gemaps", window=1)

    assert sorted(line.split(": ")[1] for line in caplog.messages) == [
        "signal (2 of 4 windows).",
        "signal.",
    ]


def test_no_speech_of_emodb_is_said_to_be_too_high_or_unvoiced(shared, caplog):
    angry = sorted((shared / "corpora/emodb/wav").glob("*W?.flac"))
    table = paravox.extract(angry, features="compare,egemaps")

    assert (table["F0final_sma_quartile3"] > 300).sum() > 30
    assert caplog.messages == []


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_a_window_equals_the_same_segment_at_any_rate(rate, tmp_path):
    soundfile.write(tmp_path / "a.flac", voice(150, 3.3 * rate / 16000), rate)
    windows = paravox.extract(tmp_path / "a.flac", features="egemaps", window=1, hop=0.73)
    segments = paravox.extract(windows.index.to_frame(index=False), features="egemaps")

    assert len(windows) == 5
    assert windows.equals(segments)


def test_a_preview_in_a_terminal_warns_too(command, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "cry.wav", voice(700), 16000)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    messages = command("extract", tmp_path / "cry.wav", "--level", "frames")[2]

    assert ("This is a preview" in messages, "probably above" in messages) == (True, True)
