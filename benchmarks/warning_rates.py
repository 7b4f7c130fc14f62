"""Whether `predict`'s warnings mark the clips that are wrong, and other sounds than speech.

    python -m benchmarks.warning_rates [standard] [best] [--music FOLDER]

A model learns from two thirds of a corpus's speakers. Each clip of the others is predicted as
recorded, and after three of the six changes in `benchmarks.changes`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import paravox
from benchmarks import changes
from benchmarks.common import CORPORA, row, table


def other_sounds(music):
    esc = pd.read_csv(CORPORA / "esc/labels.csv")
    sounds = {
        "Noise": [CORPORA / "esc" / file for file in esc.file[esc.label == "noise"]],
        "Cries": paravox.load_corpus(CORPORA / "donateacry/labels.csv").clips[::5],
    }
    if music:
        pieces = [clip.path for clip in paravox.read_inputs([music]).clips]
        starts = [(str(piece), start) for piece in pieces for start in range(10, 40, 5)]
        sounds["Music"] = pd.DataFrame(starts, columns=["file", "start"]).eval("end = start + 3")
    return sounds


def percent(shares):
    return f"{100 * np.mean(shares):.1f}"


def measure(preset, name, sounds):
    corpus = paravox.load_corpus(CORPORA / name / "labels.csv", "emotion")
    held = np.unique([clip.speaker for clip in corpus.clips], return_inverse=True)[1] % 3 == 1
    model = paravox.train(corpus.take(np.flatnonzero(~held)), preset, quiet=True)
    test = corpus.take(np.flatnonzero(held))
    signals = [soundfile.read(clip.path, dtype="float32")[0] for clip in test.clips]
    changed = [
        changes.apply(changes.SIX[(number + turn) % 6], signal)
        for turn in (0, 2, 4)
        for number, signal in enumerate(signals)
    ]
    found = model.predict(changed, changes.RATE, quiet=True)
    wrong, warned = found.prediction != [clip.label for clip in test.clips] * 3, found.warning != ""
    row(
        f"`{preset}`, {name}",
        percent(model.predict(test, quiet=True).warning != ""),
        percent(warned),
        f"{percent(wrong[warned])} / {percent(wrong[~warned])}",
        f"{percent(found.filter(like='score_').max(axis=1))} / {percent(~wrong)}",
        *(percent(model.predict(own, quiet=True).warning != "") for own in sounds.values()),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("presets", nargs="*", default=["standard", "best"])
    parser.add_argument("--music", type=Path, help="a folder of music")
    options = parser.parse_args()
    sounds = other_sounds(options.music)
    header = "As recorded", "Changed", "Wrong with / without", "Confidence / accuracy"
    table("Warned, in %", *header, *sounds)
    for preset in options.presets:
        for name in ("emodb", "ravdess"):
            measure(preset, name, sounds)


if __name__ == "__main__":
    main()
