"""Whole experiments on EmoDB, as processes: beside openSMILE, and every command cold and cached.

python -m benchmarks.experiments [peer] [commands] [compiling]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import EMODB, paravox, python, row, table

EMOTION = EMODB, "--label", "emotion", "--quiet"
LOADED = f"import paravox; corpus = paravox.load_corpus({str(EMODB)!r}, 'emotion')"
OPENSMILE = f"""
import opensmile, pathlib
smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)
for file in sorted(pathlib.Path({str(EMODB.parent)!r}).glob("wav/*")):
    smile.process_file(str(file))
"""


def peer(folder):
    options = "--systems", "compare-svm", "--no-cache", "--jobs", 1, "-o", folder
    ours = min(paravox("evaluate", *EMOTION, *options).cpu_s for _ in range(2))
    theirs = python("-c", OPENSMILE, OPENBLAS_NUM_THREADS=1).cpu_s
    table("On EmoDB, one thread", "CPU time", "Share")
    row("`opensmile`, extraction alone", f"{theirs:.1f} s", "1")
    row(
        "`evaluate --systems compare-svm --no-cache --jobs 1`",
        f"{ours:.1f} s",
        f"{ours / theirs:.2f}",
    )


def commands(folder):
    out, model, clip = (
        str(folder / "out"),
        str(folder / "model"),
        str(next(EMODB.parent.glob("wav/*"))),
    )
    predictions = f"{out}/predictions.csv"
    cases = {
        "check": (("check", *EMOTION), "paravox.check(corpus)"),
        "evaluate": (("evaluate", *EMOTION, "-o", out), f"paravox.evaluate(corpus).save({out!r})"),
        "train": (("train", *EMOTION, "-o", model), f"paravox.train(corpus).save({model!r})"),
        "predict": (("predict", model, EMODB), f"paravox.load_model({model!r}).predict(corpus)"),
        "predict, one clip": (
            ("predict", model, clip),
            f"paravox.load_model({model!r}).predict({clip!r})",
        ),
        "extract": (
            ("extract", EMODB, "--features", "compare"),
            "paravox.extract(corpus, features='compare')",
        ),
        "fuse": (
            ("fuse", predictions, "--corpus", *EMOTION, "-o", f"{out}2"),
            f"paravox.fuse({predictions!r}, corpus).save({out + '2'!r})",
        ),
    }
    table(
        "On EmoDB, with `standard`",
        "Command, cold",
        "cached",
        "Python, cold",
        "cached",
        "Peak memory",
    )
    for name, (line, call) in cases.items():
        costs = [paravox(*line, PARAVOX_CACHE=folder / name / "command") for _ in range(2)]
        costs += [
            python("-c", f"{LOADED}; {call}", PARAVOX_CACHE=folder / name / "call")
            for _ in range(2)
        ]
        row(
            name,
            *(f"{cost.wall_s:.1f} s" for cost in costs),
            f"{max(c.peak_mb for c in costs):.0f} MB",
        )


def compiling(folder):
    line = "train", *EMOTION, "--no-cache", "-o", folder / "model"
    first, second = (paravox(*line, NUMBA_CACHE_DIR=folder).wall_s for _ in range(2))
    table("Compiling, once", "Wall time")
    row("the first `train` with `standard`, less the second", f"{first - second:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, commands, compiling)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
