"""The protocols on real audio: arbitrary labels, a challenge package, and a second corpus.

python -m benchmarks.believability [arbitrary] [package] [cross-corpus]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import paravox
from benchmarks.common import CORPORA, EMODB, row, table

RAVDESS = CORPORA / "ravdess/labels.csv"
DRAWS = 100


def absolute(labels):
    clips = pd.read_csv(labels)
    return clips.assign(file=[str(labels.parent.resolve() / file) for file in clips.file])


def show(result):
    for line in result.scores.itertuples():
        interval = f"{100 * line.low:.1f} to {100 * line.high:.1f}"
        row(line.scoreboard, line.system, f"{100 * line.score:.1f}", interval)


def arbitrary(folder):
    """Twelve RAVDESS actors, six clips each, are called patients or controls by lot."""
    clips, scores = absolute(RAVDESS)[["file", "speaker"]], []
    for draw in range(DRAWS):
        rng = np.random.default_rng(draw)
        speakers = rng.choice(clips.speaker.unique(), 12, replace=False)
        own = clips[clips.speaker.isin(speakers)].groupby("speaker").sample(6, random_state=draw)
        own = own.assign(group=np.where(own.speaker.isin(speakers[:7]), "control", "patient"))
        scores.append(paravox.evaluate(paravox.load_corpus(own, "group"), quiet=True).scores)
    scores = pd.concat(scores).assign(beats=lambda s: s.low > s.chance)
    table(
        f"Arbitrary labels, {DRAWS} draws", "Mean UAR", "Its standard error", "Said to beat chance"
    )
    for system, own in scores.groupby("system", sort=False):
        row(
            system, f"{100 * own.score.mean():.1f}", f"{100 * own.score.sem():.1f}", own.beats.sum()
        )


def package(folder):
    """EmoDB as a ComParE 2018 package: six speakers in train, two in devel, two in hidden test."""
    clips = absolute(EMODB)
    parts = np.repeat(["train", "devel", "test"], [6, 2, 2])[clips.speaker.factorize(sort=True)[0]]
    clips["file_name"] = [f"{part}_{number:04}.wav" for number, part in enumerate(parts)]
    for name in ("wav", "lab"):
        (folder / name).mkdir()
    for clip in clips.itertuples():
        soundfile.write(folder / "wav" / clip.file_name, *soundfile.read(clip.file, dtype="int16"))
    labels = clips.loc[parts != "test", ["file_name", "emotion"]]
    labels.to_csv(folder / "lab/ComParE2018_Emotion.tsv", sep="\t", index=False)
    result = paravox.evaluate(paravox.load_corpus(folder), quiet=True)
    submission = result.save(folder / "out").with_name("submission.arff")
    table("EmoDB as a package", "System", "UAR", "95 % interval")
    show(result)
    # The submission file, scored against the labels that the package hid.
    key = clips[["file_name", "emotion"]].rename(columns={"file_name": "file"})
    show(paravox.fuse(submission, paravox.load_corpus(key, "emotion", keep_missing=True)))


def cross_corpus(folder):
    emodb, ravdess = (paravox.load_corpus(labels, "valence") for labels in (EMODB, RAVDESS))
    table("Valence, EmoDB to RAVDESS", "System", "UAR", "95 % interval")
    show(paravox.evaluate(emodb, test=ravdess, quiet=True))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("arbitrary", "package", "cross-corpus"):
        with tempfile.TemporaryDirectory() as folder:
            {"arbitrary": arbitrary, "package": package, "cross-corpus": cross_corpus}[name](
                Path(folder)
            )
