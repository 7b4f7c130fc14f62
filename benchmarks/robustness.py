"""`standard` and `best` on changed recordings, beside their targets and the first release.

    python -m benchmarks.robustness [changed] [others] [cost] [standard] [best]

changed  UAR of unseen speakers, as recorded and under each change of `benchmarks.changes`
others   the paired difference from the first release on four tasks without a target
cost     a cold `evaluate` and `predict`; `benchmarks.scale` has the 10,000 clips

The first release's presets are rebuilt from the systems that they fused, which have not changed.
Features and fits are kept in Paravox's cache, but for `cost`. `best` takes about half an hour.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import paravox
from benchmarks import changes, common
from benchmarks.common import CORPORA, EMODB, row, table
from benchmarks.ravdess_folds import with_folds
from paravox import metrics
from paravox.audio import Recording
from paravox.evaluation.dataset import build_dataset
from paravox.evaluation.prepare import prepare
from paravox.evaluation.protocol import plan
from paravox.features import FeatureBatch
from paravox.features.pipeline import Pipeline
from paravox.options import EvaluateOptions, pick
from paravox.runtime import Runtime, digest
from paravox.systems.fitting import fit

_SVMS = "compare-svm,egemaps-svm,boaw-svm"
_WORDS = {"boaw-svm.words": 500, "boaw-svm.sampling": "uniform"}
_WEIGHTED = {"fusion.rule": "product", "fusion.members": "weighted"}
FIRST_RELEASE = {"standard": (_SVMS, _WORDS), "best": (f"whisper-lda,{_SVMS}", _WORDS | _WEIGHTED)}
TARGETS = {
    "standard": {"EmoDB": "82 / 77", "RAVDESS": "65 / 58"},
    "best": {"EmoDB": "96 / 94", "RAVDESS": "80 / 78"},
}
OTHERS = "cry detection", "als", "emotiontts", "RAVDESS, intensity"
CHANGES = (*changes.SIX, changes.silence)


def task(name):
    """Return a corpus and its folds."""
    if name.startswith("RAVDESS"):
        label = "emotion" if name == "RAVDESS" else "intensity"
        return paravox.load_corpus(with_folds((CORPORA / "ravdess").resolve()), label), "fold"
    file, label = {
        "EmoDB": (EMODB, "emotion"),
        "cry detection": (CORPORA / "donateacry/detection.csv", "sound"),
        "als": (CORPORA / "als/labels.csv", "group"),
        "emotiontts": (CORPORA / "emotiontts/labels.csv", "emotion"),
    }[name]
    return paravox.load_corpus(file, label), None


def held_out(name, systems, settings=None, changed=()):
    """Return the dataset, and each clip's scores in its fold: as recorded and under each change."""
    corpus, folds = task(name)
    options, runtime = pick(EvaluateOptions, {"settings": settings}), Runtime.of({})
    audited, recipe = prepare([corpus], systems, options, runtime)
    folds = plan(audited, folds, 0).folds
    parts = [fold.train for fold in folds]
    dataset = build_dataset(audited, recipe, parts, options, runtime)
    fits = fit(recipe, dataset, parts, 0, runtime)

    def scores(inputs):
        found = np.empty((len(dataset.truth), len(dataset.task.classes)))
        for fold, fitted in zip(folds, fits, strict=True):
            own = {spec: x.take(fold.test) for spec, x in inputs.items()}
            found[fold.test] = fitted.ensemble.scores(own)[recipe.output]
        return found

    recordings, specs = [*map(Recording.of, audited.corpus.clips)], [*dataset.inputs]
    versions = [scores(dataset.inputs)]
    for change in changed:
        pipeline = Pipeline(partial(_changed_inputs, change, specs), change.__name__)
        clips = list(pipeline.results(recordings, runtime))
        versions.append(scores({s: FeatureBatch.of([own[s] for own in clips]) for s in specs}))
    return dataset, versions


def _changed_inputs(change, specs, segment):
    key = change.__name__, digest(Path(changes.__file__).read_bytes())
    return segment.changed(partial(changes.apply, change), key).inputs(specs)


def changed(presets):
    names = [change.__name__ for change in CHANGES]
    table("UAR", "", "Target", "As recorded / changed", *names, "Confidence less accuracy")
    for preset in presets:
        for title, systems in (preset, [preset]), ("first release", FIRST_RELEASE[preset]):
            for name, target in TARGETS[preset].items():
                aim = target if title == preset else ""
                dataset, versions = held_out(name, *systems, changed=CHANGES)
                y, classes = dataset.truth.astype(int), len(dataset.task.classes)
                uars = [100 * metrics.score(y, own.argmax(axis=1), classes) for own in versions]
                weights = 100 / classes / np.bincount(y)[y]
                excess = [weights @ own.max(axis=1) for own in versions] - np.array(uars)
                both = f"{uars[0]:.1f} / {np.mean(uars[1:7]):.1f}"
                calibration = f"{excess[0]:+.1f} / {excess[1:7].mean():+.1f}"
                row(name, title, aim, both, *(f"{uar:.1f}" for uar in uars[1:]), calibration)


def others(presets):
    table("UAR of clips", "", "Now", "First release", "Paired difference (95 %)")
    for preset in presets:
        for name in OTHERS:
            now, first = (
                _jackknife(*held_out(name, *s)) for s in ([preset], FIRST_RELEASE[preset])
            )
            lead = (now - first).estimate(-1, 1)
            uars = (f"{100 * own.estimate(0, 1).value:.1f}" for own in (now, first))
            row(name, preset, *uars, f"{100 * lead.low:+.1f} to {100 * lead.high:+.1f}")


def _jackknife(dataset, versions):
    y, predicted = dataset.truth.astype(int), versions[0].argmax(axis=1)
    tallies = metrics.tally(y, predicted, dataset.groups, len(dataset.task.classes))
    return metrics.jackknife(metrics.uar, tallies)


def cost(presets):
    table("EmoDB, without the cache", "", "Target", "Wall time", "CPU time")
    for preset in presets:
        systems, settings = FIRST_RELEASE[preset]
        cases = {
            preset: ["--systems", preset],
            "without copies": ["--systems", preset, "--set", "all.copies=0"],
            "first release": [
                "--systems",
                systems,
                *(f"--set={k}={v}" for k, v in settings.items()),
            ],
        }
        aim = "45 s on two cores" if preset == "standard" else "twice that without copies"
        with tempfile.TemporaryDirectory() as folder:
            for title, options in cases.items():
                corpus, model = (EMODB, "--label", "emotion", "--quiet"), Path(folder, title)
                spent = common.paravox(
                    "evaluate", *corpus, *options, "--no-cache", "-o", f"{model}s"
                )
                row("evaluate", title, aim if title == preset else "", *_times(spent))
                if title != "without copies":
                    common.paravox("train", *corpus, *options, "-o", model)
                    spent = common.paravox(
                        "predict", model, EMODB.parent / "wav", "--no-cache", "--quiet"
                    )
                    row("predict", title, "no slower" if title == preset else "", *_times(spent))


def _times(spent):
    return f"{spent.wall_s:.1f} s", f"{spent.cpu_s:.1f} s"


def main():
    parts, words = {"changed": changed, "others": others, "cost": cost}, sys.argv[1:]
    if set(words) - parts.keys() - TARGETS.keys():
        sys.exit(__doc__)
    presets = [name for name in TARGETS if name in words] or [*TARGETS]
    for name in [name for name in parts if name in words] or parts:
        parts[name](presets)


if __name__ == "__main__":
    main()
