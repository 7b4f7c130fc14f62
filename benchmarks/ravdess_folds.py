"""Write RAVDESS's table with a column `fold` that holds EmoBox's six speaker folds.

    python -m benchmarks.ravdess_folds ravdess.csv
    paravox evaluate ravdess.csv --label emotion --folds fold --systems best -o ravdess

The real corpora are looked for in $PARAVOX_DATA, or else in ../shared.
"""

import sys

import pandas as pd

from benchmarks.common import CORPORA

# The actors that each fold tests, from github.com/emo-box/EmoBox.
TESTED = (
    (1, 11, 20, 21),
    (4, 10, 12, 14),
    (8, 9, 19, 23),
    (3, 5, 7, 24),
    (2, 15, 16, 18),
    (6, 13, 17, 22),
)


def with_folds(folder):
    table = pd.read_csv(folder / "labels.csv", dtype=str)
    folds = {actor: fold for fold, actors in enumerate(TESTED, 1) for actor in actors}
    actors = table.speaker.str.extract(r"(\d+)", expand=False).astype(int)
    return table.assign(file=[folder / file for file in table.file], fold=actors.map(folds))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with_folds((CORPORA / "ravdess").resolve()).to_csv(sys.argv[1], index=False)
