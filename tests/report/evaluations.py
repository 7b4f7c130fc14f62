"""Evaluations of any size: synthetic predictions, scored by the product."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.curation import Curation
from paravox.corpus.task import Task
from paravox.evaluation import record
from paravox.evaluation import results as f
from paravox.evaluation.findings.explanations import AttentionExample
from paravox.evaluation.protocol import Protocol
from paravox.evaluation.scoring import FoldPredictions, ScoreGroup, Scorer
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


def evaluation(
    classes=("calm", "sad", "angry"),
    systems=("one-svm", "two-svm", "fusion"),
    *,
    speakers=6,
    clips=120,
    boards=("cross-validation",),
    epochs=0,
    positive=None,
    hidden=(),
    **changes,
):
    """`classes` is empty for ratings, and `speakers` is a count or the names.

    The clips `hidden` have no label.
    """
    rng = np.random.default_rng(0)
    names = [f"s{n:02}" for n in range(speakers)] if isinstance(speakers, int) else speakers
    speaker = np.arange(clips) * len(names) // clips
    truth = np.arange(clips) % len(classes) if classes else rng.normal(3, 1, clips)
    parts = boards or ("test",)
    folds = np.array(parts)[speaker * len(parts) // len(names)]
    labels = [classes[one] if classes else str(one) for one in truth]
    corpus = Corpus(
        tuple(
            Clip(
                f"{names[who]}/{row}.wav",
                Path(f"/{row}.wav"),
                speaker=names[who],
                label=labels[row] if boards and row not in hidden else None,
                columns={"site": names[who % 2]},
            )
            for row, who in enumerate(speaker)
        ),
        "labels.csv",
    )
    options = {"by": "site", "unit": "clip", "positive": positive}
    scorer = Scorer(corpus, Task("mood", tuple(classes)), options)
    skills = dict(
        zip((*systems, f.SHORTCUT), [*np.linspace(2, 1.2, len(systems))[::-1], 0.2], strict=True)
    )
    predictions = {
        name: _predictions(rng, truth, len(classes), folds, skill) for name, skill in skills.items()
    }
    why = {"devel": "Devel chose the settings, so its scores are too high."}
    groups = [ScoreGroup(name, [name], why.get(name)) for name in boards]
    text = "Each speaker was held out in turn."
    results = record.results(
        scorer,
        Protocol(text, [], groups[-1] if groups else None, groups[:-1]),
        predictions,
        systems[-1],
        systems=[_run(rng, name, systems, epochs) for name in systems],
        corpus=record.corpus_summary(scorer, "labels.csv", np.arange(clips), np.full(clips, 3.0)),
        importance=f.Importance(
            systems[0], {"pitch": Estimate(0.08, 0.02, 0.14), "spectrum": Estimate(0, -0.03, 0.03)}
        ),
        seed=0,
        command="paravox evaluate labels.csv --label mood -o results",
    )
    whole = record.Evaluation(replace(results, **changes), scorer, predictions)
    if not epochs:
        return whole
    weights = {name: rng.dirichlet(np.ones(200)) for name in systems[:2]}
    look = AttentionExample(
        corpus.clips[0].file, str((*classes, 3)[0]), rng.normal(size=(100, 64)), weights
    )
    return replace(whole, attention=[look], filters={systems[0]: rng.normal(size=(16, 64))})


def hostile():
    """Every text that a user can choose is an attack on some format."""
    text = " ".join(HOSTILE)
    whole = evaluation(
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
    whole.results.systems.append(f.SystemRun(text, text, text, {text: text}, [text], []))
    rows = whole.results.scoreboards[0].rows
    rows.insert(0, replace(rows[0], system=text))
    return whole


def across_corpora():
    """Two held-out corpora with hostile names, of which one was also scored within."""
    whole, names = evaluation(HOSTILE[:3], boards=HOSTILE[:2]), HOSTILE[:2]
    parts = tuple(ScoreGroup(name, [name]) for name in names)
    protocol = Protocol("", [], ScoreGroup(f.CROSS_CORPUS, names, averaged=True, parts=parts))
    boards = record.scoreboards(whole.scorer, protocol, whole.predictions, "fusion")
    results = replace(
        whole.results,
        scoreboards=boards,
        within=[replace(boards[1], name=names[0])],
        corpora=[replace(whole.results.corpus, source=name) for name in HOSTILE],
        curation=[Curation(names[0], map=dict.fromkeys(HOSTILE, names[1]))],
    )
    return replace(whole, results=results)


def _predictions(rng, truth, classes, folds, skill):
    rows = np.arange(len(truth))
    if not classes:
        return FoldPredictions(rows, folds, truth + rng.normal(0, 1 / skill, len(truth)), None)
    odds = np.exp(rng.normal(size=(len(truth), classes)) + skill * np.eye(classes)[truth])
    return FoldPredictions(rows, folds, odds.argmax(1), odds / odds.sum(1, keepdims=True))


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
