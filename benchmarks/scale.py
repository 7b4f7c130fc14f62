"""Time and memory of `evaluate` on large corpora.

    python -m benchmarks.scale FOLDER [standard] [compare-svm]

The corpora are RAVDESS's clips, perturbed, and are made in FOLDER (up to 5 GB). Copies of one
actor count as different speakers, so their scores mean nothing and are not shown.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.common import CORPORA, paravox, row, table

# System: the folds, the seconds per clip, and the numbers of clips.
CASES = {"standard": (10, 3.24, [10_000]), "compare-svm": (3, 1.5, [10_000, 100_000])}


def perturbed(folder, clips, seconds):
    """Return the table of a corpus in which each copy of an actor has another speed and noise."""
    labels = folder / f"{clips}-clips-of-{seconds}-s.csv"
    if labels.exists():
        return labels
    with (CORPORA / "ravdess/labels.csv").open() as file:
        sources = list(csv.DictReader(file))
    signals = [soundfile.read(CORPORA / "ravdess" / s["file"], dtype="float32")[0] for s in sources]
    (folder / str(seconds)).mkdir(parents=True, exist_ok=True)
    rows, length = [("file", "speaker", "emotion")], round(seconds * 16000)
    for number in range(clips):
        copy, source = divmod(number, len(sources))
        name = f"{seconds}/{number}.wav"
        rows.append((name, f"{sources[source]['speaker']}-{copy}", sources[source]["emotion"]))
        if not (folder / name).exists():
            speed = np.random.default_rng(copy).uniform(0.85, 1.1)
            signal = soxr.resample(signals[source], 16000 * speed, 16000, "QQ")
            signal = np.resize(signal[max(0, len(signal) - length) // 2 :], length)
            noise = np.random.default_rng(number).standard_normal(length, np.float32)
            soundfile.write(folder / name, signal + 0.03 * signal.std() * noise, 16000)
    with labels.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return labels


def main():
    folder, *wanted = sys.argv[1:] or sys.exit(__doc__)
    table(
        "`evaluate --no-cache`", "Folds", "Clips", "Audio", "Wall time", "CPU time", "Peak memory"
    )
    for system in wanted or CASES:
        folds, seconds, sizes = CASES[system]
        for clips in sizes:
            labels = perturbed(Path(folder), clips, seconds)
            options = "--label", "emotion", "--systems", system, "--folds", folds, "--no-cache"
            cost = paravox("evaluate", labels, *options, "-o", labels.with_suffix(".out"))
            times = (f"{spent / 60:.1f} min" for spent in (cost.wall_s, cost.cpu_s))
            row(
                system,
                folds,
                f"{clips:,}",
                f"{clips * seconds / 3600:.1f} h",
                *times,
                f"{cost.peak_mb / 1024:.1f} GB",
            )


if __name__ == "__main__":
    main()
