"""The tables and figures of docs/results/papers.md, from what `benchmarks.papers` has stored."""

import json
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common import row, table
from paravox import metrics
from paravox.evaluation.findings.explanations import filter_responses
from paravox.evaluation.findings.sweeps import Sweep, fold_curve
from paravox.metrics.wording import number
from paravox.outputs import canvas
from paravox.report.saved import read_results

CORPORA = {"cries": "Cries", "emodb": "EmoDB"}
SU, WAGNER, COMPARE = "su2018-all", "wagner2018", "compare2018"
SU_FUSION = "su2018"  # The fusion of both of Su's presets.

# The papers' own figures. Su et al.: recall of low, medium and high valence on devel.
SU_RECALLS = {
    "compare-svm-unbalanced": ("Model 1", 24.05, 74.19, 89.51),
    "compare-svm": ("Up-Samp", 54.43, 51.29, 69.97),
    "compare-svm-noise": ("Data Aug.", 18.98, 67.09, 77.05),
    "blstm-attn": ("Model 2", 29.11, 59.67, 64.87),
    "bgru-attn": ("Model 3", 18.98, 65.80, 62.88),
    "blstm-modattn": ("Model 4", 53.16, 72.58, 58.38),
    "dense-blstm-attn": ("Model 5", 19.98, 51.93, 53.54),
    "dense-blstm-modattn": ("Model 6", 29.11, 45.16, 73.37),
}
# Wagner et al., on Crying and on Atypical: the mean devel UAR of epochs 7 to 20, and that by C.
WAGNER_MEANS = {
    "raw-gru": ("raw", 72.4, 46.1),
    "raw-pretrained-gru": ("raw*", 76.8, "–"),
    "lin-gru": ("lin", 79.3, 41.5),
    "mel-gru": ("mel", 77.9, 39.9),
    "voc-gru": ("voc", 71.4, 34.2),
    "egemaps-gru": ("map", 72.8, 40.0),
    "compare-gru": ("cmp", 78.7, 36.6),
}
WAGNER_BY_C = {
    "egemaps-svm": ((67.9, 67.9, 72.9, 76.2, 74.4), (43.4, 43.4, 41.9, 42.1, 44.4)),
    "compare-svm": ((70.7, 75.2, 75.0, 71.0, 73.2), (33.6, 37.7, 28.1, 28.5, 30.8)),
}
# Test UAR on Crying and on Atypical, from their Table 4.
PUBLISHED_TEST = {
    (WAGNER, "raw-gru"): ("–", 42.0),
    (WAGNER, "raw-pretrained-gru"): (67.8, "–"),
    (WAGNER, "lin-gru"): (67.5, 36.5),
    (WAGNER, "egemaps-gru"): ("–", 38.8),
    (WAGNER, "compare-gru"): (70.8, "–"),
    (WAGNER, "egemaps-svm"): (72.9, 41.1),
    (COMPARE, "compare-svm"): (71.9, 43.1),
    (COMPARE, "boaw-svm"): (73.2, 41.3),
    (COMPARE, "audeep-svm"): (71.1, 35.6),
    (COMPARE, "end2you"): (63.5, 28.0),
    (COMPARE, COMPARE): (74.6, 43.4),
}
# What the papers found, as pairs of systems of which the first should lead.
CONTRASTS = {
    SU: [
        ("blstm-modattn", "blstm-attn"),
        ("blstm-attn", "bgru-attn"),
        ("blstm-attn", "dense-blstm-attn"),
        ("blstm-modattn", "dense-blstm-modattn"),
        ("compare-svm-unbalanced", "compare-svm-noise"),
        (SU_FUSION, "compare-svm-unbalanced"),
        (SU_FUSION, "blstm-modattn"),
        ("compare-svm-unbalanced", "blstm-modattn"),
        ("compare-svm-unbalanced", "blstm-attn"),
    ],
    WAGNER: [
        ("compare-gru", "raw-gru"),
        ("raw-pretrained-gru", "raw-gru"),
        ("raw-gru.gammatone", "raw-gru"),
        ("lin-gru", "compare-gru"),
        ("mel-gru", "compare-gru"),
        ("egemaps-svm", "compare-svm"),
        ("egemaps-svm", "egemaps-gru"),
        ("compare-svm", "compare-gru"),
    ],
    COMPARE: [(COMPARE, "compare-svm")],
}


class Run:
    """A system, or a preset's fusion, on one corpus."""

    def __init__(self, folder):
        self.folder, self.results = folder, read_results(folder / "results.json")
        self.system = self.results.headline
        self.cost = json.loads((folder / "cost.json").read_text())
        self.about = next(one for one in self.results.systems if one.name == self.system)

    def row(self, partition, system=None):
        board = next(one for one in self.results.scoreboards if one.name == partition)
        return board.row(system or self.system)

    def curve(self, setting):
        return fold_curve(self.about.folds[0], setting)

    def jackknife(self, system=None):
        """Return the test UAR with each speaker left out."""
        table = pd.read_csv(self.folder / "predictions.csv")
        table = table[(table.system == (system or self.system)) & (table.fold == "test")]
        classes = self.results.classes
        truth, said = (table[one].map(classes.index).to_numpy() for one in ("truth", "prediction"))
        counts = metrics.tally(truth, said, table.speaker.to_numpy(str), len(classes))
        return metrics.jackknife(metrics.uar, counts)

    def epochs(self):
        if not (limit := self.about.settings.get("epochs")):
            return ""
        refit = self.about.folds[0].choice.get("epoch", limit)
        return f"{len(self.about.folds[0].training_loss)}, {refit}"

    def seconds(self):
        if self.system == "fusion":
            return ""
        on_gpu = self.epochs() and self.cost["device"] != "cpu"  # Only networks use it.
        return f"{self.cost['seconds']:.0f}{' GPU' if on_gpu else ''}"


def interval(estimate, signed=False):
    """Write an estimate, in bold if it is a difference whose interval leaves out 0."""
    value = number(estimate.value, signed=signed)
    value = f"**{value}**" if signed and estimate.low * estimate.high > 0 else value
    return f"{value} ({number(estimate.low)} to {number(estimate.high)})"


def lead(first, second):
    return interval((first - second).estimate(-1, 1), signed=True)


def named(name):
    return f"Fusion of `{name}`" if name in (SU_FUSION, COMPARE) else f"`{name}`"


def every_system(find, corpus, runs):
    table("System", "Devel", "Test", "Lead over `shortcut`", "Epochs", "Seconds")
    repeated = (SU, SU), (WAGNER, WAGNER), (WAGNER, "compare-svm"), (COMPARE, "compare-svm")
    found = {key[1]: run for key in runs if key not in repeated and (run := find(corpus, *key))}
    for name, run in found.items():
        scores = number(run.row("devel").score.value), interval(run.row("test").score)
        gain = lead(run.jackknife(), run.jackknife("shortcut"))
        row(named(name), *scores, gain, run.epochs(), run.seconds())
    if run := next(iter(found.values()), None):  # Each run has the same shortcut.
        devel, test = (run.row(partition, "shortcut").score for partition in ("devel", "test"))
        row("`shortcut`", number(devel.value), interval(test), "", "", "")


def su_published():
    table("Model", "System", "low", "medium", "high", "UAR")
    for name, (model, *recalls) in SU_RECALLS.items():
        row(model, named(name), *(f"{one:.1f}" for one in (*recalls, np.mean(recalls))))
    row("Fusion", f"`{SU_FUSION}`", "", "", "", 62.9)


def su_recalls(find, corpus):
    models = {name: model for name, (model, *_) in SU_RECALLS.items()} | {SU_FUSION: "Fusion"}
    found = {model: run for name, model in models.items() if (run := find(corpus, SU, name))}
    table("Model", *next(iter(found.values())).results.classes, "UAR")
    for model, run in found.items():
        row(model, *map(number, (*run.row("devel").recalls, run.row("devel").score.value)))


def by_epoch(find, corpus):
    runs = {name: run for name in WAGNER_MEANS if (run := find(corpus, WAGNER, name))}
    return Sweep("epoch", {name: run.curve("epoch") for name, run in runs.items()})


def wagner_means(find):
    table("Input", "System", "Cries", "Their Crying", "EmoDB", "Their Atypical")
    sweeps = [by_epoch(find, corpus) for corpus in CORPORA]
    for name, (short, *theirs) in WAGNER_MEANS.items():
        ours = (number(one.settled_mean(name)) if name in one.curves else "–" for one in sweeps)
        row(short, named(name), *(one for pair in zip(ours, theirs, strict=True) for one in pair))


def wagner_epochs(find, corpus):
    sweep = by_epoch(find, corpus)
    table("Epoch", *(WAGNER_MEANS[name][0] for name in sweep.curves), "Mean")
    for epoch in sweep.values[6:]:
        scores = (curve[epoch] for curve in sweep.curves.values())
        row(epoch, *map(number, (*scores, sweep.mean_at(epoch))))


def wagner_by_c(find):
    table("System", "Corpus", "C = 1e-6", "1e-5", "1e-4", "1e-3", "1e-2")
    for name, published in WAGNER_BY_C.items():
        for corpus, theirs, scores in zip(CORPORA, ("Crying", "Atypical"), published, strict=True):
            if run := find(corpus, WAGNER, name):
                curve = sorted(run.curve("C").items())
                row(named(name), CORPORA[corpus], *(number(score) for _, score in curve))
            row("", f"Their {theirs}", *scores)


def published_test(find):
    table("System", "Cries", "Their Crying", "EmoDB", "Their Atypical")
    for key, theirs in PUBLISHED_TEST.items():
        runs = (find(corpus, *key) for corpus in CORPORA)
        ours = (number(run.row("test").score.value) if run else "–" for run in runs)
        row(named(key[1]), *(one for pair in zip(ours, theirs, strict=True) for one in pair))


def contrasts(find, preset):
    table("This system", "minus this one", *CORPORA.values())
    for names in CONTRASTS[preset]:
        pairs = ([find(corpus, preset, name) for name in names] for corpus in CORPORA)
        leads = (lead(a.jackknife(), b.jackknife()) if a and b else "–" for a, b in pairs)
        row(*map(named, names), *leads)


def draw_filters(find, path):
    names = "raw-gru", "raw-pretrained-gru", "raw-gru.gammatone"
    table("System", "Corpus", "Median peak, Hz", "Filters that peak above 2 kHz")
    with canvas.styled():
        figure = canvas.blank(4, 2 * canvas.WIDTH_IN)
        grid = figure.subplots(len(CORPORA), len(names), sharex=True, sharey=True)
        for corpus, line in zip(CORPORA, grid, strict=True):
            for name, axes in zip(names, line, strict=True):
                if not (run := find(corpus, WAGNER, name)):
                    axes.set_visible(False)
                    continue
                responses = filter_responses(np.load(run.folder / "filters.npz")[run.system])
                place = {"origin": "lower", "aspect": "auto", "extent": (0, 8, 0.5, 16.5)}
                axes.imshow(responses, "Blues", vmin=0, interpolation="nearest", **place)
                axes.set(title=f"{name}, {CORPORA[corpus]}", yticks=[1, 8, 16])
                peaks_hz = np.linspace(0, 8000, responses.shape[1])[responses.argmax(axis=1)]
                row(named(name), CORPORA[corpus], round(np.median(peaks_hz)), sum(peaks_hz > 2000))
        figure.supxlabel("Frequency (kHz)", size="medium")
        figure.supylabel("Filter", size="medium")
        figure.savefig(path, dpi=130)


def show(folder, runs):
    @cache
    def find(*parts):
        return Run(own) if ((own := folder.joinpath(*parts)) / "cost.json").exists() else None

    def heading(text):
        print(f"\n## {text}")

    for corpus, name in CORPORA.items():
        for title, group, print_table in (
            ("Every system", "*", lambda *given: every_system(*given, runs)),
            ("Su's recalls", SU, su_recalls),
            ("Wagner's epochs", WAGNER, wagner_epochs),
        ):
            if any((folder / corpus).glob(f"{group}/*/cost.json")):
                heading(f"{title}: {name}")
                print_table(find, corpus)
    heading("Su's recalls: published")
    su_published()
    for print_table in wagner_means, wagner_by_c, published_test:
        heading(print_table.__name__.replace("_", " ").capitalize())
        print_table(find)
    for preset in CONTRASTS:
        heading(f"Contrasts: {preset}")
        contrasts(find, preset)
    heading(f"Filters, drawn in {folder / 'filters.png'}")
    draw_filters(find, folder / "filters.png")
