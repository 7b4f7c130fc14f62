"""Synthetic outcomes of any size, scored with the project's own metrics."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from paravox import metrics
from paravox.corpus import Clip, Corpus
from paravox.evaluation import results as f
from paravox.metrics import Estimate

HOSTILE = [
    "<script>window.ran=1</script>",
    '"><img src=ran.png onerror="window.ran=1">',
    "</text></svg><b id='ran'>&amp;",
    r"$\frac{$ {{ 7*7 }}",
    "=1+1",
    "怒り 😡 غضب क्रोध",
    "tab\tbell\x07\nline\u202e",
    "W" * 200,
]


def outcome(
    classes=("calm", "sad", "angry"),
    systems=("one-svm", "two-svm", "fusion"),
    *,
    speakers=6,
    clips=120,
    boards=("cross-validation",),
    epochs=0,
    **changes,
):
    """`classes` is empty for ratings, and `speakers` is a count or the names."""
    rng = np.random.default_rng(0)
    names = [f"s{n:02}" for n in range(speakers)] if isinstance(speakers, int) else speakers
    speaker = np.arange(clips) * len(names) // clips
    truth = np.arange(clips) % len(classes) if classes else rng.normal(3, 1, clips)
    parts = boards or ("test",)
    folds = np.array(parts)[speaker * len(parts) // len(names)]
    corpus = Corpus(
        tuple(
            Clip(f"{names[who]}/{row}.wav", Path(), speaker=names[who])
            for row, who in enumerate(speaker)
        ),
        "labels.csv",
    )
    skills = dict(
        zip((*systems, f.SHORTCUT), [*np.linspace(2, 1.2, len(systems))[::-1], 0.2], strict=True)
    )
    predictions = {
        name: _predictions(rng, truth, len(classes), folds, skill) for name, skill in skills.items()
    }
    findings = f.EvaluationResults(
        label="mood",
        classes=list(classes),
        metric="UAR" if classes else "CCC",
        protocol="Each speaker was held out in turn.",
        headline=systems[-1],
        headline_optimistic=None,
        scoreboards=[
            _board(name, truth, len(classes), speaker, names, predictions, systems[-1])
            for name in boards
        ],
        systems=[_run(rng, name, systems, epochs) for name in systems],
        corpus=f.CorpusSummary("labels.csv", clips, len(names), 3.0 * clips, []),
        by="site",
        importance=f.Importance(
            systems[0], {"pitch": Estimate(0.08, 0.02, 0.14), "spectrum": Estimate(0, -0.03, 0.03)}
        ),
        seed=0,
        command="paravox evaluate labels.csv --label mood -o results",
        versions={"paravox": "0.1.0"},
    )
    known = truth.astype(float) if boards else np.full(clips, np.nan)
    whole = f.Outcome(replace(findings, **changes), corpus, known, predictions)
    if not epochs:
        return whole
    weights = {name: rng.dirichlet(np.ones(200)) for name in systems[:2]}
    look = f.AttentionExample(
        corpus.clips[0].file, str((*classes, 3)[0]), rng.normal(size=(100, 64)), weights
    )
    return replace(whole, attention=[look], filters={systems[0]: rng.normal(size=(16, 64))})


def hostile():
    """Every text that a user can choose is an attack on some format."""
    text = " ".join(HOSTILE)
    whole = outcome(
        HOSTILE,
        speakers=HOSTILE,
        epochs=3,
        label=text,
        by=text,
        positive=HOSTILE[0],
        protocol=text,
        command=text,
        corpus=f.CorpusSummary(text, 120, 8, 360.0, []),
        audit=[f.AuditIssue("caution", "duplicates", text, HOSTILE)],
        subsets=[f.Subset(HOSTILE, Estimate(0.5, 0.4, 0.6))],
    )
    whole.findings.systems.append(f.SystemRun(text, text, text, {text: text}, [text], []))
    rows = whole.findings.scoreboards[0].rows
    rows.insert(0, replace(rows[0], system=text))
    return whole


def _predictions(rng, truth, classes, folds, skill):
    rows = np.arange(len(truth))
    if not classes:
        return f.FoldPredictions(rows, folds, truth + rng.normal(0, 1 / skill, len(truth)), None)
    odds = np.exp(rng.normal(size=(len(truth), classes)) + skill * np.eye(classes)[truth])
    return f.FoldPredictions(rows, folds, odds.argmax(1), odds / odds.sum(1, keepdims=True))


def _board(name, truth, classes, speaker, names, predictions, headline):
    kept = predictions[headline].folds == name
    present, sizes = np.unique(speaker[kept], return_counts=True)
    metric, lowest = metrics.score_of(classes), 0 if classes else -1

    def tally(system):
        predicted = predictions[system].predicted
        return metrics.tally(truth[kept], predicted[kept], speaker[kept], classes)

    best = metrics.jackknife(metric, tally(headline))
    rows = []
    for system in predictions:
        tallies = tally(system)
        spread = metrics.jackknife(metric, tallies)
        score = spread.estimate(lowest, 1)
        each = zip(present.tolist(), sizes.tolist(), metric(tallies).tolist(), strict=True)
        rows.append(
            f.Row(
                system,
                score,
                None if system == headline else (best - spread).estimate(-1, 1),
                metrics.recalls(tallies.sum(0)).tolist() if classes else [],
                tallies.sum(0).tolist() if classes else [],
                {"accuracy": score, "AUC": Estimate(math.nan, 0, 1)} if classes else {"r": score},
                metrics.Calibration([0.4, 0.8], [0.45, 0.7], [0.3, 0.7], 0.085)
                if classes
                else None,
                [f.Subgroup(names[who], n, 1, Estimate(v, lowest, 1)) for who, n, v in each],
                [f.Subgroup(names[0], int(kept.sum()), len(present), score)],
            )
        )
    optimistic = (
        "Devel chose the settings, so its scores are too high." if name == "devel" else None
    )
    chance = 1 / classes if classes else 0.0
    clips = int(kept.sum())
    return f.Scoreboard(
        name, [name], optimistic, "clip", "speakers", clips, len(present), chance, rows
    )


def _run(rng, name, systems, epochs):
    def fold(number):
        if name == "fusion":
            return f.FoldRun(number, dict.fromkeys(systems[:-1], 0.5), 1.0, [], [])
        if name.endswith("svm"):
            trials = [f.Trial({"C": 10.0**-n}, rng.uniform(0.5, 0.7)) for n in range(1, 7)]
            return f.FoldRun(number, {"C": 0.01}, 0.8, trials, [])
        steps = range(1, epochs + 1)
        trials = [f.Trial({"epoch": n}, rng.normal(0.7 - 0.3 / n**0.5, 0.02)) for n in steps]
        return f.FoldRun(number, {"epoch": 1}, 1.3, trials, [n**-0.5 for n in steps])

    folds = [fold(str(number)) for number in range(1, 4)]
    return f.SystemRun(name, "a synthetic system", "", {"C": [0.1, 1.0]}, [], folds)
