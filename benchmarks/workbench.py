"""The time of `describe` and `compare`, with features cached, and at ten times the size.

    python -m benchmarks.workbench FOLDER

The large corpus is synthetic, and is made in FOLDER. The runs that are compared are made-up
predictions of three systems, since their quality has no bearing on the time.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import EMODB, paravox, row, table
from paravox.demo import write_corpus


def run(labels, label, folder, seed):
    clips, rng = pd.read_csv(labels), np.random.default_rng(seed)
    names = [f"score_{name}" for name in clips[label].unique()]
    systems = pd.concat(clips[["file"]].assign(system=name) for name in "abc")
    systems[names] = rng.dirichlet(np.ones(len(names)), len(systems))
    systems.to_csv(file := folder.with_suffix(".csv"), index=False)
    paravox("fuse", file, "--corpus", labels, "--label", label, "-o", folder)
    return folder


def large_corpus(folder):
    """A hundred speakers with 54 clips each, in seven arbitrary classes."""
    if not (labels := folder / "large.csv").exists():
        clips = pd.read_csv(write_corpus(folder, speakers=100, takes=18))
        clips.assign(emotion=[f"c{n % 7}" for n in range(len(clips))]).to_csv(labels, index=False)
    return labels


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    table("Corpus", "Command", "Wall, s", "CPU, s", "Peak, MB")
    for name, labels in (("EmoDB", EMODB), ("Ten times", large_corpus(folder))):
        describe = "describe", labels, "--label", "emotion", "--quiet", "-o", folder / "described"
        paravox(*describe)
        runs = [run(labels, "emotion", folder / f"run-{n}", n) for n in range(3)]
        for command in (describe, ("compare", *runs, "-o", folder / "compared")):
            cost = paravox(*command)
            row(name, command[0], f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", f"{cost.peak_mb:.0f}")
