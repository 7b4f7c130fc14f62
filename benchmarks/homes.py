"""Cries in made-up homes: episodes found and false alarms, or with --night the time for 8 hours.

A home is an hour of steady noise, on which lie the cry clips of infants that no model has heard,
and 250 other sounds. Three in ten are heard through a measured room.
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import fftconvolve

import paravox
from benchmarks import common
from benchmarks.common import CORPORA
from paravox.audio import RATE, Recording
from paravox.metrics.events import Event, count_events

HOUR_S, OTHERS, NIGHT_HOURS = 3600, 250, 8
THRESHOLDS = 0.9, 0.95, 0.99
BED_DB, SNR_DB = -55, (8, 30)


def listed(corpus, table="labels.csv"):
    rows = pd.read_csv(CORPORA / corpus / table)
    return rows.assign(file=[str(CORPORA / corpus / file) for file in rows.file])


def cries():
    """Return the events to learn from, and the clips of the other quarter of the infants."""
    events = listed("donateacry", "events.csv")
    unseen = events.speaker.map(lambda name: zlib.crc32(name.encode()) % 4 == 0)
    return events[~unseen], events[unseen].file.unique().tolist()


def other_sounds(more):
    """Return what may be learnt as background, and for each home its kinds of other sounds."""
    esc, acted = listed("esc").query("label == 'noise'"), listed("ravdess")
    is_known = acted.speaker.isin(sorted(set(acted.speaker))[:12])
    background = [esc.query("fold > 3"), acted[is_known][::2], listed("emodb")[::2]]
    familiar = [esc.query("fold <= 3"), acted[~is_known].query("intensity == 'strong'")]
    familiar.append(listed("emospeech"))
    unfamiliar = [listed(name).file for name in ("emotiontts", "als")]
    if more:
        files = [str(clip.path) for clip in paravox.read_inputs(more).clips]
        unfamiliar += 2 * [[file for file in files if "cry" not in Path(file).stem.lower()]]
    homes = {"familiar": [kind.file for kind in familiar], "unfamiliar": unfamiliar}
    return pd.concat(background)[["file"]], homes


def read(file):
    return Recording(Path(file)).read().samples[: 7 * RATE]


def make_home(path, clips, kinds, seed):
    """Write a home, and return its episodes and what lies where."""
    rng = np.random.default_rng(seed)
    drawn = (np.resize(rng.permutation([*kind]), OTHERS // len(kinds) + 1) for kind in kinds)
    files = rng.permutation([*clips, *np.concatenate([*drawn])[:OTHERS]]).tolist()
    sounds, rooms = [*map(read, files)], [read(file) for file in listed("rooms").file]
    spare_s = HOUR_S - sum(map(len, sounds)) / RATE - len(sounds) - 1
    gaps = 1 + spare_s * rng.dirichlet(np.full(len(sounds) + 1, 2))

    minute = np.fft.rfft(rng.standard_normal(60 * RATE))
    minute = np.fft.irfft(minute / np.sqrt(np.maximum(np.arange(len(minute)), 60 * 50)))
    home = np.resize(minute * 10 ** (BED_DB / 20) / minute.std(), HOUR_S * RATE).astype(np.float32)
    placed, start = [], 0
    for file, sound, gap in zip(files, sounds, gaps, strict=False):
        if rng.random() < 0.3:
            room = rooms[rng.integers(len(rooms))]
            room = room[np.abs(room).argmax() :][:RATE]
            # These halls ring longer than a home.
            sound = fftconvolve(sound, room * np.exp(-8 * np.arange(len(room)) / RATE))[
                : len(sound)
            ]
        level = sound[np.abs(sound) >= 0.02 * np.abs(sound).max()].std() + 1e-9
        start += int(gap * RATE)
        home[start:][: len(sound)] += sound * 10 ** ((BED_DB + rng.uniform(*SNR_DB)) / 20) / level
        placed.append(Event(start / RATE, (start + len(sound)) / RATE, file))
        start += len(sound)
    soundfile.write(path, home.clip(-1, 1), RATE)
    return [one._replace(label="cry") for one in placed if one.label in clips], placed


def scored(episodes, rows):
    """Return the episodes found, the false alarms, and the events' length over the episodes'."""
    events = [Event(row.start, row.end, "cry") for row in rows.dropna(subset="start").itertuples()]
    counts = count_events(episodes, events, HOUR_S)
    lengths = [sum(end - start for start, end, _ in own) for own in (events, episodes)]
    found = f"{counts.found:.0f} of {counts.events:.0f} ({counts.found / counts.events:.0%})"
    return found, counts.false_alarms, f"{lengths[0] / lengths[1]:.2f}"


def accuracy(folder, systems, more):
    (events, clips), (background, kinds) = cries(), other_sounds(more)
    background.to_csv(noise := folder / "background.csv", index=False)
    homes = {name: make_home(folder / f"{name}.flac", clips, kinds[name], 0)[0] for name in kinds}
    trainings = {"no background": {}, "background": {"noise": noise}}
    trainings["background, --false-alarms 3"] = {"noise": noise, "false_alarms": 3}
    common.table("System", "Trained with", "Home", "Episodes found", "False alarms", "Length")
    for system in systems:
        for training, options in trainings.items():
            model = paravox.train(paravox.load_corpus(events), system, task="events", **options)
            for name, episodes in homes.items():
                rows = model.predict(folder / f"{name}.flac")
                common.row(system, training, name, *scored(episodes, rows))
                for threshold in THRESHOLDS:
                    kept = rows[rows.score_cry > threshold]
                    common.row("", f"--threshold {threshold}", name, *scored(episodes, kept))


def night(folder, systems):
    (events, clips), (_, kinds) = cries(), other_sounds(None)
    make_home(hour := folder / "familiar.flac", clips, kinds["familiar"], 0)
    with soundfile.SoundFile(whole := folder / "night.flac", "w", RATE, 1) as file:
        for _ in range(NIGHT_HOURS):
            for block in soundfile.blocks(hour, 60 * RATE, dtype="int16"):
                file.write(block)
    common.table("System", "Hours", "Wall time (s)", "CPU time (s)", "Memory (MB)")
    for system in systems:
        events.to_csv(table := folder / "events.csv", index=False)
        model = folder / f"{system}.paravox"
        common.paravox("train", table, "--task", "events", "--systems", system, "-o", model)
        for hours, path in (1, hour), (NIGHT_HOURS, whole):
            cost = common.paravox("predict", model, path, "-o", folder / "cries.csv")
            common.row(system, hours, *(f"{value:.0f}" for value in cost))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the homes are written")
    parser.add_argument("--systems", nargs="+", default=["standard", "best"])
    parser.add_argument("--sounds", nargs="+", help="more sounds for the unfamiliar home")
    parser.add_argument("--night", action="store_true")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.night:
        night(given.folder, given.systems)
    else:
        accuracy(given.folder, given.systems, given.sounds)
