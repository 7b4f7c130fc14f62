"""The set `voice` beside Praat: agreement, speed on one core, and the memory of an hour.

python -m benchmarks.voice [agreement] [speed] [hour]
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import paravox
from benchmarks import common
from benchmarks.common import CORPORA, row, table
from paravox.features.voice.analysis import Analysis
from paravox.features.voice.settings import Settings
from paravox.features.voice.sound import Sound
from tests.features.voice import praat
from tests.features.voice.synthesis import full_band

STANDARD = 75, 600
COMPARED = {"`als`": ("als/*/*.flac", 1), "`emodb`": ("emodb/wav/*.flac", 5)}
COMPARED |= {"`ravdess`": ("ravdess/*/*.flac", 29)}
# Each with the work that it rests on. Praat's formants need no pitch, and ours do.
RACES = {
    "Pitch": (praat.pitch, Analysis.pitch),
    "Jitter and shimmer": (praat.perturbation, Analysis.perturbation),
    "HNR": (praat.harmonicity, lambda analysis: analysis.harmonicity),
    "CPPS": (praat.cepstrum, Analysis.cepstrum),
    "Formants": (lambda sound: sound.to_formant_burg(), Analysis.formants),
    "Intensity": (
        lambda sound: sound.to_intensity(75, 0.01),
        lambda analysis: analysis.intensity_db,
    ),
}


def read(pattern, every):
    return [soundfile.read(p, dtype="float32")[0] for p in sorted(CORPORA.glob(pattern))[::every]]


def ours(signal, rate, pitch_range=STANDARD):
    return paravox.extract(signal, rate, features="voice", pitch_range=pitch_range, jobs=1).iloc[0]


def agreement():
    sets = {name: (read(*chosen), 16000) for name, chosen in COMPARED.items()}
    for name in ("`als`", "`emodb`"):
        sets[f"{name}, 44.1 kHz"] = [full_band(one) for one in sets[name][0][::3]], 44100
    cells = {}
    for signals, rate in sets.values():
        pairs = [(ours(one, rate), praat.measures(one, rate)) for one in signals]
        for column in pairs[0][1]:
            # A value that only one program gives counts as wholly wrong.
            both = np.array([(a[column], b[column]) for a, b in pairs])
            both = both[~np.isnan(both).all(axis=1)]
            errors = np.nan_to_num(100 * np.abs(both[:, 0] / both[:, 1] - 1), nan=100)
            middle, high, worst = np.percentile(errors, [50, 95, 100])
            cells.setdefault(column, []).append(f"{middle:.2f} / {high:.1f} / {worst:.0f}")
    table("Column", *(f"{name} ({len(signals)})" for name, (signals, _) in sets.items()))
    for column, own in cells.items():
        row(f"`{column}`", *own)


def cpu_s(work, inputs, runs=1):
    times = []
    for _ in range(runs):
        start = time.process_time()
        for one in inputs:
            work(one)
        times.append(time.process_time() - start)
    return min(times)


def race(signals, rate):
    """Return a column of cells: each program's milliseconds a second of audio, and their ratio."""
    seconds, sounds = sum(map(len, signals)) / rate, [praat.sound(one, rate) for one in signals]

    def cell(theirs_s, work):
        ours_s = cpu_s(work, signals, runs=3)
        theirs_ms, ours_ms = 1e3 * theirs_s / seconds, 1e3 * ours_s / seconds
        return f"{theirs_ms:.1f} / {ours_ms:.2f} = {theirs_ms / ours_ms:.0f}"

    def alone(work):
        return lambda signal: work(Analysis(Sound([signal], rate), Settings(STANDARD)))

    theirs = [cpu_s(work, sounds) for work, _ in RACES.values()]
    return [
        *(cell(s, alone(work)) for s, (_, work) in zip(theirs, RACES.values(), strict=True)),
        cell(sum(theirs), lambda signal: ours(signal, rate)),
        cell(sum(theirs), lambda signal: ours(signal, rate, None)),
    ]


def speed():
    clips = read("als/*/*.flac", 16) + read("emodb/wav/*.flac", 45)
    long = [np.concatenate(read("emodb/wav/*.flac", 8))]
    columns = {}
    for name, signals in {"Clips": clips, f"{len(long[0]) / 960_000:.0f} min": long}.items():
        columns[f"{name}, 16 kHz"] = race(signals, 16000)
        columns[f"{name}, 44.1 kHz"] = race([*map(full_band, signals)], 44100)
    table("Measure", *columns)
    names = *RACES, "All, by `extract`", "All, with no range given"
    for cells in zip(names, *columns.values(), strict=True):
        row(*cells)


def hour():
    minute = full_band(np.concatenate(read("emodb/wav/*.flac", 20))[: 60 * 16000])
    table("An hour at 44.1 kHz", "CPU time (s)", "Peak memory (MB)")
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := Path(folder, "hour.wav"), "w", 44100, 1) as file:
            for _ in range(60):
                file.write(minute)
        for output, level in (
            ("a.csv", "functionals"),
            ("b.parquet", "frames"),
            ("c.png", "frames"),
        ):
            options = "--features", "voice", "--level", level, "--no-cache", "--jobs", 1
            cost = common.paravox("extract", path, *options, "-o", Path(folder, output))
            row(f"{level} to {Path(output).suffix}", f"{cost.cpu_s:.0f}", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # The caution on running speech.
    for part in sys.argv[1:] or ("agreement", "speed", "hour"):
        {"agreement": agreement, "speed": speed, "hour": hour}[part]()
