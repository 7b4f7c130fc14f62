"""How often `describe` and `compare` find what is not there, and how often their intervals hold.

    python -m benchmarks.error_rates [DRAWS]

False findings are counted on the real measures of EmoDB and ALS, under shuffled labels. The rest
is simulated, since only there is the true effect known.
"""

import gc
import sys

import numpy as np
from scipy.stats import false_discovery_control

import paravox
from benchmarks.common import CORPORA, EMODB
from paravox.corpus.task import Task
from paravox.description.contrasts import findings, questions
from paravox.evaluation.scoring import ScoredUnits
from paravox.metrics.intervals import ALPHA, corrected

rng = np.random.default_rng(0)


def described(values, truth, speakers, classes, covariates=None):
    task = Task("label", tuple(map(str, range(classes))))
    covariates = np.empty((len(truth), 0)) if covariates is None else covariates
    asked = list(questions(task, truth.astype(float), speakers, covariates))
    return findings(asked, values, list(map(str, range(values.shape[1]))))


def measured(table):
    corpus = paravox.load_corpus(table)
    values = paravox.extract(corpus, features="voice,egemaps", quiet=True).to_numpy(float)
    speakers = np.unique([clip.speaker for clip in corpus.clips], return_inverse=True)[1]
    return corpus, values, speakers


def false_findings(draws):
    _, acted, actors = measured(EMODB)
    als, vowels, people = measured(CORPORA / "als/labels.csv")
    age = np.array(als.column("age"), float)[:, None]

    def by_speaker(speakers, *sizes):
        return rng.permutation(np.repeat(range(len(sizes)), sizes))[speakers]

    def by_clip(speakers, classes):
        return rng.integers(classes, size=len(speakers))

    cases = {
        "EmoDB, 2 classes by clip": lambda: (acted, by_clip(actors, 2), actors, 2),
        "EmoDB, 7 classes by clip": lambda: (acted, by_clip(actors, 7), actors, 7),
        "EmoDB, 30 classes by clip": lambda: (acted, by_clip(actors, 30), actors, 30),
        "EmoDB, ratings by clip": lambda: (acted, rng.normal(size=len(actors)), actors, 0),
        "EmoDB, 5 + 5 speakers": lambda: (acted, by_speaker(actors, 5, 5), actors, 2),
        "ALS, 32 + 32 speakers": lambda: (vowels, by_speaker(people, 32, 32), people, 2),
        "ALS, 6 + 58 speakers": lambda: (vowels, by_speaker(people, 6, 58), people, 2),
        "ALS, 16 + 48, for age": lambda: (vowels, by_speaker(people, 16, 48), people, 2, age),
        "ALS, 8 classes of 8": lambda: (vowels, by_speaker(people, *[8] * 8), people, 8),
        "ALS, 3 classes by clip": lambda: (vowels, by_clip(people, 3), people, 3),
        "ALS, ratings by speaker": lambda: (vowels, rng.exponential(size=64)[people], people, 0),
    }
    print("Arbitrary labels: runs with any finding (%), and with the t-test alone")
    for name, draw in cases.items():
        runs = []
        for _ in range(draws):
            found = described(*draw())
            alone = false_discovery_control([one.effect.p_values for one in found])
            runs.append((found[0].is_clear, alone.min() < ALPHA))
        print(f"  {name:28}{100 * np.mean(runs, axis=0).round(3)}")


def coverage(measures=4000):
    """Speakers, their answer to the class and their two clips vary so that a mean's SD is 1."""

    def voices(speakers, cells):
        own = rng.normal(0, 0.5**0.5, (speakers.max() + 1, measures))[speakers]
        answer = rng.normal(0, 0.5, (cells.max() + 1, measures))[cells]
        return own + answer + rng.normal(0, 0.5**0.5, (len(cells), measures))

    def report(name, found, size, difference):
        held = [
            (e.size.low < size < e.size.high, e.difference.low < difference < e.difference.high)
            for e in (one.effect for one in found)
        ]
        print(f"  {name:44}{100 * np.mean(held, axis=0).round(3)}")

    print("Intervals that hold the truth (%): the effect size, and the difference")
    for only_one, only_other, both in (5, 5, 0), (8, 40, 0), (30, 30, 0), (0, 0, 10), (20, 20, 8):
        sides = [[1]] * only_one + [[0]] * only_other + [[0, 1]] * both
        speakers, x = np.repeat([(s, x) for s, own in enumerate(sides) for x in own], 2, axis=0).T
        for g in (0, 0.8, 2):
            values = voices(speakers, 2 * speakers + x) + g * x[:, None]
            name = f"{only_one} + {only_other} speakers, {both} in both, g = {g}"
            report(name, described(values, x, speakers, 2), g, g)
    speakers = np.repeat(range(30), 2)
    x = (speakers < 12).astype(int)
    age = (rng.normal(size=30)[speakers] + x)[:, None]
    report(
        "12 + 18, only age differs",
        described(voices(speakers, speakers) + age, x, speakers, 2, age),
        0,
        0,
    )
    for count, within in (12, False), (40, False), (10, True):
        for r in (0, 0.6):
            found, slope = [], r / (1 - r * r) ** 0.5
            speakers = np.repeat(range(count), 20 if within else 1)
            for _ in range(400):
                x = rng.normal(size=len(speakers))
                values = slope * x[:, None] + rng.normal(size=(len(x), 10))
                found += described(values, x, speakers, 0)
            report(
                f"ratings {'within' if within else 'of'} {count} speakers, r = {r}", found, r, slope
            )


def false_differences(draws):
    """Four systems are equally good, but each speaker is easier for some of them."""
    print("Equal systems: comparisons with any difference (%), of one pair and of six")
    for count, clips, classes in (10, 50, 7), (6, 20, 2), (24, 1, 2), (64, 1, 2), (24, 60, 30):
        speakers = np.repeat(range(count), clips)
        y, runs = np.arange(len(speakers)) % classes, []
        for _ in range(draws):
            ease = 0.6 + rng.normal(0, 0.5, count)[speakers] + rng.normal(size=len(y))
            own = rng.normal(0, 0.3, (4, count))[:, speakers] + rng.normal(0, 0.7, (4, len(y)))
            said = np.where(ease + own > 0, y, (y + 1) % classes)
            scores = [ScoredUnits(y, one, None, y, speakers, classes).score for one in said]
            p = [(scores[a] - scores[b]).p_value() for a in range(4) for b in range(a)]
            runs.append((p[0] < ALPHA, corrected(p, "holm").min() < ALPHA))
        name = f"{count} speakers of {clips} clips, {classes} classes"
        print(f"  {name:40}{100 * np.mean(runs, axis=0).round(3)}")


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 200
    coverage()
    gc.freeze()  # statsmodels collects garbage in every correction.
    false_differences(5 * draws)
    false_findings(draws)
