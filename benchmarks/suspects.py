"""How many of EmoDB's labels that were changed at random the report's suspects find.

python -m benchmarks.suspects [SYSTEMS] [--draws N] [--cache DIR]
"""

import argparse
from dataclasses import replace

import numpy as np

import paravox
from benchmarks.common import EMODB, row, table

SHARE = 0.05


def with_wrong_labels(corpus, seed):
    """Give some clips another class, each as likely. Also return their files."""
    rng, clips = np.random.default_rng(seed), list(corpus.clips)
    classes = sorted({clip.label for clip in clips})
    chosen = rng.choice(len(clips), round(SHARE * len(clips)), replace=False)
    for number in chosen:
        others = [name for name in classes if name != clips[number].label]
        clips[number] = replace(clips[number], label=str(rng.choice(others)))
    return replace(corpus, clips=tuple(clips)), {clips[number].file for number in chosen}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="?", default="best")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--cache", default=True)
    given = parser.parse_args()
    corpus = paravox.load_corpus(EMODB, "emotion")
    cases = {"none": (corpus, set())}
    cases |= {seed: with_wrong_labels(corpus, seed) for seed in range(given.draws)}
    table("Draw", "Changed", "Among as many top suspects", "Suspects", "Changed among them")
    for draw, (labelled, changed) in cases.items():
        result = paravox.evaluate(labelled, given.systems, cache=given.cache, jobs=1, quiet=True)
        found = [one.file in changed for one in result.findings.listening.suspects]
        row(draw, len(changed), sum(found[: len(changed)]), len(found), sum(found))


if __name__ == "__main__":
    main()
