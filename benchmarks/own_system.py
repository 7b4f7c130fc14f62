"""A user's logistic regression on cached eGeMAPS, as a whole process, beside plain scikit-learn.

    python -m benchmarks.own_system FOLDER

The larger corpus is that of `benchmarks.scale`, with ten times EmoDB's clips. It is made in FOLDER.
"""

import sys
from pathlib import Path

from benchmarks.common import EMODB, paravox, python, row, table
from benchmarks.scale import perturbed

CLIPS, SECONDS = 535, 2.78  # EmoDB's.

OURS = """
import sys
import paravox
from sklearn.linear_model import LogisticRegression

corpus = paravox.load_corpus(sys.argv[1], "emotion")
grid = {"C": [0.01, 0.1, 1.0]} if sys.argv[3:] else None
system = paravox.System("mine", "egemaps", LogisticRegression(), grid)
paravox.evaluate(corpus, system, output=sys.argv[2] or None, quiet=True)
"""
# Ten fits on features that lie ready: no audit, calibration, baselines, intervals or report.
PLAIN = """
import sys
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

labels, x = pd.read_csv(sys.argv[1]), pd.read_parquet(sys.argv[2]).select_dtypes("float32")
model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
cross_val_predict(model, x.fillna(0), labels.emotion, groups=labels.speaker, cv=GroupKFold(10))
"""


def main():
    (folder,) = map(Path, sys.argv[1:] or sys.exit(__doc__))
    cache = {"PARAVOX_CACHE": folder / "cache"}
    table("Clips", "", "Wall time", "CPU time")
    for clips, labels in ((CLIPS, EMODB), (10 * CLIPS, perturbed(folder, 10 * CLIPS, SECONDS))):
        features, results = folder / f"{clips}.parquet", folder / "results"
        paravox("extract", labels, "--features", "egemaps", "-o", features, "--quiet", **cache)
        python("-c", OURS, labels, "", **cache)  # Fills the cache.
        costs = {
            "`evaluate`": python("-c", OURS, labels, "", **cache),
            "with its report": python("-c", OURS, labels, results, **cache),
            "and three values of C": python("-c", OURS, labels, results, "grid", **cache),
            "`cross_val_predict` alone": python("-c", PLAIN, labels, features, OMP_NUM_THREADS=1),
        }
        for name, (wall_s, cpu_s, _) in costs.items():
            row(f"{clips:,}", name, f"{wall_s:.1f} s", f"{cpu_s:.1f} s")


if __name__ == "__main__":
    main()
