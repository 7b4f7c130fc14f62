"""The papers' experiments on two fixed splits, and the tables and figures of their results page.

    python -m benchmarks.papers FOLDER [PATTERN...] [--device cuda] [--jobs N]

Each run is one `paravox.evaluate` into FOLDER/CORPUS/PRESET/SYSTEM, and is skipped if it is there.
A pattern such as 'emodb/wagner2018/*' chooses among the runs; 'none' only prints. A preset's
members run first, each alone for its time. The preset then finds their fits in the cache.
"""

import argparse
import json
from fnmatch import fnmatch
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import paravox
from benchmarks import papers_tables
from benchmarks.common import CORPORA, EMODB, clock
from paravox.corpus.splits import stratified_folds
from paravox.systems.catalog import PRESETS, SYSTEMS

# The table, its label, and the tenths of its speakers for train, devel and test.
SPLITS = {
    "cries": (CORPORA / "donateacry/detection.csv", "sound", (6, 2, 2)),
    "emodb": (EMODB, "emotion", (5, 2, 3)),
}
PAPERS = "su2018-all", "wagner2018", "compare2018"
# A system with one setting changed, after the group that it runs in.
VARIANTS = {"raw-gru.gammatone": ("wagner2018", "true")}
# At full length this one would take a core for over half a day. Every other run has all its epochs.
EPOCHS = {("cries", "window-cnn"): 10}


def split(name, folder):
    """Return a corpus with partitions, which follow from its speakers, its labels and seed 0."""
    source, label, tenths = SPLITS[name]
    if not (path := folder / f"{name}.csv").exists():
        table = pd.read_csv(source)[["file", "speaker", label]]
        classes, y = np.unique(table[label], return_inverse=True)
        tenth = stratified_folds(table.speaker.to_numpy(str), y, len(classes), count=10, seed=0)
        parts = np.random.default_rng(0).permutation(np.repeat(["train", "devel", "test"], tenths))
        table.assign(partition=parts[tenth]).to_csv(path, index=False)
    return paravox.load_corpus(path, label, audio_root=source.parent)


def members(preset):
    return {one.name: one for one in PRESETS[preset].recipe.systems} if preset in PRESETS else {}


def runs():
    """Return each run's group and name."""
    groups = {preset: [*members(preset), preset] for preset in PAPERS}
    groups["su2018-all"].append("su2018")
    in_presets = {name for names in groups.values() for name in names}
    groups["others"] = [name for name in (*SYSTEMS, "standard", "best") if name not in in_presets]
    for name, (group, _) in VARIANTS.items():
        groups[group].append(name)
    return [(group, name) for group, names in groups.items() for name in names]


def evaluate(folder, corpus, group, name, device, jobs):
    output, (system, _, setting) = folder / corpus / group / name, name.partition(".")
    if (output / "cost.json").exists():
        return
    settings = {name: VARIANTS[name][1]} if setting else {}
    if epochs := EPOCHS.get((corpus, name)):
        settings[f"{name}.epochs"] = epochs
    options = {"output": output, "cache": folder / "cache", "device": device, "jobs": jobs}
    clips, began = split(corpus, folder), clock(device)
    with patch.dict(SYSTEMS, members(group)):  # As the preset has them.
        result = paravox.evaluate(clips, system, settings=settings, **options)
    np.savez(output / "filters.npz", **result._evaluation.filters)
    cost = {"seconds": clock(device) - began, "device": device}
    (output / "cost.json").write_text(json.dumps(cost))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for corpus in SPLITS:
        for group, name in runs():
            if any(fnmatch(f"{corpus}/{group}/{name}", pattern) for pattern in given.patterns):
                evaluate(given.folder, corpus, group, name, given.device, given.jobs)
    papers_tables.show(given.folder, runs())


if __name__ == "__main__":
    main()
