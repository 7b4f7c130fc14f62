"""Whole experiments on EmoDB, as processes: beside openSMILE, and every command cold and cached.

python -m benchmarks.experiments [peer] [commands] [tenfold] [compiling]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import EMODB, paravox, python, row, table
from benchmarks.scale import perturbed

EMOTION = EMODB, "--label", "emotion", "--quiet"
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


def commands(folder, labels=EMODB, title="EmoDB", only=None):
    out, model = str(folder / "out"), str(folder / "model")
    clip, scores = str(next(EMODB.parent.glob("wav/*"))), f"{out}/predictions.csv"
    corpus, trained = (labels, *EMOTION[1:]), f"load_model({model!r})"
    cases = {
        "check": (("check", *corpus), "check(corpus)"),
        "evaluate": (("evaluate", *corpus, "-o", out), f"evaluate(corpus).save({out!r})"),
        "train": (("train", *corpus, "-o", model), f"train(corpus).save({model!r})"),
        "predict": (("predict", model, labels), f"{trained}.predict(corpus)"),
        "predict, one clip": (("predict", model, clip), f"{trained}.predict({clip!r})"),
        "extract": (("extract", labels), "extract(corpus)"),
        "fuse": (
            ("fuse", scores, "--corpus", *corpus, "-o", f"{out}2"),
            f"fuse({scores!r}, corpus).save({out + '2'!r})",
        ),
        "adapt": (("adapt", model, labels, "-o", f"{model}2"), f"{trained}.adapt({str(labels)!r})"),
        "segment": (("segment", labels), "segment(corpus)"),
        "describe": (
            ("describe", *corpus, "-o", f"{out}3"),
            f"describe(corpus, output={out + '3'!r})",
        ),
        "compare": (
            ("compare", out, f"{out}2", "-o", f"{out}4"),
            f"compare([{out!r}, {out + '2'!r}], output={out + '4'!r})",
        ),
    }
    loaded = f"import paravox; corpus = paravox.load_corpus({str(labels)!r}, 'emotion')"
    table(f"{title}, `standard`", "Command, cold", "cached", "Python, cold", "cached", "Peak")
    for name in only or cases:
        (line, call), cache = cases[name], folder / name
        costs = [paravox(*line, PARAVOX_CACHE=cache / "command") for _ in range(2)]
        costs += [python("-c", f"{loaded}; paravox.{call}", PARAVOX_CACHE=cache) for _ in range(2)]
        peak = max(cost.peak_mb for cost in costs)
        row(name, *(f"{cost.wall_s:.1f} s" for cost in costs), f"{peak:.0f} MB")


def tenfold(folder):
    labels = perturbed(folder, clips=5350, seconds=2.78)
    paravox("train", *EMOTION, "-o", folder / "model")
    names = "check", "predict", "extract", "adapt", "segment", "describe", "train"
    commands(folder, labels, "Ten times EmoDB's size", names)


def compiling(folder):
    line = "train", *EMOTION, "--no-cache", "-o", folder / "model"
    first, second = (paravox(*line, NUMBA_CACHE_DIR=folder).wall_s for _ in range(2))
    table("Compiling, once", "Wall time")
    row("the first `train` with `standard`, less the second", f"{first - second:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, commands, tenfold, compiling)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
