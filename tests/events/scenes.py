"""Synthetic recordings with planted events: wails and buzzes, among knocks and hiss."""

import numpy as np
import soundfile

from paravox.metrics.events import Event

RATE = 16000


def sound(kind, seconds, pitch, rng):
    time = np.arange(int(seconds * RATE)) / RATE
    if kind == "knock":
        return rng.standard_normal(len(time)) * np.exp(-time / 0.04)
    if kind == "wail":
        hz = 450 * pitch * (1 + 0.25 * np.sin(np.pi * time / seconds))
        wave = sum(np.sin(2 * np.pi * k * np.cumsum(hz) / RATE) / k for k in range(1, 6))
    else:
        wave = (time * 110 * pitch % 1 - 0.5) * (2 + np.sin(2 * np.pi * 25 * time))
    return wave * np.minimum(1, np.minimum(time, time[::-1]) / 0.02)


def scene(seed, seconds=24, kinds=("wail", "buzz", "knock")):
    """Return one speaker's samples, and the events in them. Knocks are none."""
    rng = np.random.default_rng(seed)
    samples, events = rng.normal(0, 0.003, seconds * RATE), []
    pitch, start, turn = rng.uniform(0.9, 1.1), rng.uniform(0.5, 1.5), seed
    while start < seconds - 1.5:
        kind, length = kinds[turn % len(kinds)], round(rng.uniform(0.6, 1.1), 2)
        wave = sound(kind, length, pitch, rng) * rng.uniform(0.1, 0.2)
        samples[int(start * RATE) :][: len(wave)] += wave
        if kind != "knock":
            events.append(Event(round(start, 3), round(start + length, 3), kind))
        start, turn = start + length + rng.uniform(1.2, 2), turn + 1
    return samples.astype(np.float32), events


def write_corpus(folder, speakers=5):
    """Write a recording of each speaker, and one of knocks alone. Return their table."""
    lines = ["file,start,end,speaker,label", "empty.wav,,,,"]
    soundfile.write(folder / "empty.wav", scene(99, kinds=["knock"])[0], RATE)
    for speaker in range(speakers):
        samples, events = scene(speaker)
        soundfile.write(folder / f"{speaker}.wav", samples, RATE)
        lines += (f"{speaker}.wav,{start},{end},s{speaker},{kind}" for start, end, kind in events)
    (folder / "events.csv").write_text("\n".join(lines) + "\n")
    return folder / "events.csv"
