"""The figures of a report: how well a system did, and what a network learned."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paravox.audio import RATE
from paravox.evaluation.findings.explanations import AttentionExample, filter_responses
from paravox.evaluation.findings.sweeps import EPOCH, Curve, fold_curve, mean_curve
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import EvaluationResults, Scoreboard, Subgroup, SystemRun
from paravox.evaluation.scoring import ScoreGroup
from paravox.metrics import Calibration, Estimate
from paravox.outputs import canvas
from paravox.outputs.canvas import BLUE, GREY, INK, LONGEST_NAME, PALE, WIDTH_IN, blank, label_score
from paravox.report.verdict import trained_on
from paravox.text import shorten

MOST_NAMED_SPEAKERS = 24
MOST_NUMBERED_CLASSES = 15  # A larger confusion matrix has only shades.
MOST_VECTOR_POINTS = 1000
_DASHED: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "dashes": (3, 3)}
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fa", BLUE])
SPECTROGRAM_HOP_S, WEIGHT_HOP_S = 0.02, 0.01
# Told apart with any kind of colour vision, and on grey.
_LINE_COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


def draw(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    """Yield each figure under its name, which starts with its kind."""
    yield from _of_scores(evaluation)
    yield from _of_networks(evaluation)


def _of_scores(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    results = evaluation.results
    for scoreboard in results.parts(None):
        if (row := scoreboard.row(results.headline)) is None:
            continue
        if results.classes:
            figure = confusion(np.array(row.confusion), results.classes)
        else:
            group = ScoreGroup(scoreboard.name, scoreboard.folds)
            units = evaluation.scorer.units(evaluation.predictions[row.system], group)
            figure = scatter(units.y, units.predicted, results.label)
        if len(results.parts(None)) > 1:
            figure.axes[0].set_title(scoreboard.name)
        yield f"{'confusion' if results.classes else 'scatter'}-{scoreboard.name}", figure
    if results.primary:
        yield from _of_primary(results, results.primary)
    if results.stress:
        costs = {row.change: row.differences[results.headline] for row in results.stress.changes}
        yield "stress", intervals(costs, results.metric, "Change in {}", mark=0)
    if results.importance and results.importance.loss:
        loss = dict(sorted(results.importance.loss.items(), key=lambda item: -item[1].value))
        yield "importance", intervals(loss, results.metric, "{} lost", mark=0)


def _of_primary(results: EvaluationResults, scoreboard: Scoreboard) -> Iterator[tuple[str, Figure]]:
    estimates = {row.system: row.score for row in scoreboard.rows}
    yield "scores", intervals(estimates, results.metric, mark=scoreboard.chance)
    if results.learning_curve:
        yield "learning-curve", learning_curve(results, scoreboard)
    if (row := scoreboard.row(results.headline)) is None:
        return
    if scored := [one for one in row.speakers if math.isfinite(one.score.value)]:
        yield "speakers", speakers(scored, results.metric, row.score.value)
    if row.calibration:
        yield "calibration", calibration(row.calibration)


def _of_networks(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    for system in evaluation.results.systems:
        if any(run.training_loss for run in system.folds):
            yield f"training-{system.name}", training(system, evaluation.results.metric)
    for name, kernels in evaluation.filters.items():
        yield f"filters-{name}", filters(name, kernels)
    for number, example in enumerate(evaluation.attention, 1):
        yield f"attention-{number}", attention(example)


def intervals(
    estimates: Mapping[str, Estimate],
    metric: str,
    text: str = "{}",
    *,
    mark: float,
    longest: int = LONGEST_NAME,
) -> Figure:
    """Draw estimates with their intervals, and a dashed line at `mark`. `text` labels the axis."""
    figure, axes = named_rows(list(estimates), longest)
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    rows = np.arange(len(estimates))
    axes.axvline(mark, **_DASHED)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(value, rows, "o", color=BLUE)
    label_score(axes.xaxis, metric, text)
    return figure


def learning_curve(results: EvaluationResults, scoreboard: Scoreboard) -> Figure:
    sizes = [point.speakers for point in results.learning_curve]
    estimates = [point.scores[results.headline] for point in results.learning_curve]
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
    figure = blank(2.4)
    axes = figure.add_subplot(xlabel=f"Training {trained_on(scoreboard)}")
    axes.axhline(scoreboard.chance, **_DASHED)
    axes.fill_between(sizes, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(sizes, value, "o-", color=BLUE)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    label_score(axes.yaxis, results.metric, "{}")
    return figure


def speakers(groups: Sequence[Subgroup], metric: str, overall: float) -> Figure:
    """Draw each speaker's score or, of many speakers, how the scores are spread."""
    ranked = sorted(groups, key=lambda group: -group.score.value)
    values = [group.score.value for group in ranked]
    lowest = min(0.0, values[-1])
    if len(ranked) <= MOST_NAMED_SPEAKERS:
        figure, axes = named_rows([group.name for group in ranked])
        axes.hlines(range(len(ranked)), lowest, 1, color=PALE, linewidth=0.5)
        axes.plot(values, range(len(ranked)), "o", color=BLUE, clip_on=False)
    else:
        figure = blank(2.3)
        axes = figure.add_subplot(ylabel="Speakers")
        # Round scores lie on the bins' edges. The nudge keeps them all on the same side.
        axes.hist(
            np.minimum(np.add(values, 1e-9), 1), 20, range=(lowest, 1), color=BLUE, rwidth=0.9
        )
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.axvline(overall, **_DASHED)
    axes.set_xlim(lowest, 1)
    label_score(axes.xaxis, metric)
    return figure


def confusion(counts: np.ndarray, classes: Sequence[str]) -> Figure:
    """Draw counts, shaded by their share of the true class."""
    size = len(classes)
    names = [shorten(name, LONGEST_NAME) for name in classes]
    numbered = size <= MOST_NUMBERED_CLASSES
    name_in = canvas.text_width_in(names)
    least_cell_in = 0.09 + 0.07 * max(len(str(counts.max())), 2) if numbered else 0.135
    margin_in = 0.35 + name_in
    matrix_in = size * max(least_cell_in, min(0.65, (WIDTH_IN - margin_in) / size))
    angle = 0 if size * (name_in + 0.05) < matrix_in else 45 if numbered else 90
    figure = blank(matrix_in + 0.4 + name_in * np.sin(np.radians(angle)), matrix_in + margin_in)
    axes = figure.add_subplot(xlabel="Predicted", ylabel="True", frame_on=False)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges = np.arange(size + 1) - 0.5
    axes.pcolormesh(
        edges,
        edges,
        shares,
        cmap=_SHADES,
        vmin=0,
        vmax=1,
        rasterized=not numbered,
        edgecolors="white",
        linewidth=0.8 if numbered else 0.2,
    )
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8.5 if numbered else 7)
    axes.set_yticks(range(size), names)
    ha, va = {0: ("center", "top"), 45: ("right", "top"), 90: ("right", "center")}[angle]
    axes.set_xticks(range(size), names, rotation=angle, ha=ha, va=va, rotation_mode="anchor")
    if not numbered:
        return figure
    for true, predicted in np.ndindex(size, size):
        share = shares[true, predicted]
        colour = "white" if share > 0.65 else INK if share else "#a9b3c0"
        text = str(counts[true, predicted])
        axes.text(predicted, true, text, color=colour, ha="center", va="center", in_layout=False)
    return figure


def scatter(truth: np.ndarray, predicted: np.ndarray, label: str) -> Figure:
    name = shorten(label, LONGEST_NAME)
    figure = blank(WIDTH_IN - 0.2)
    axes = figure.add_subplot(xlabel=f"True {name}", ylabel=f"Predicted {name}")
    ends = [np.nanmin([truth, predicted]), np.nanmax([truth, predicted])]
    axes.plot(ends, ends, **_DASHED)
    axes.plot(
        truth,
        predicted,
        "o",
        color=BLUE,
        markeredgewidth=0,
        markersize=4 if len(truth) <= MOST_VECTOR_POINTS else 2,
        alpha=float(np.clip(10 / np.sqrt(len(truth)), 0.04, 0.8)),
        rasterized=len(truth) > MOST_VECTOR_POINTS,
    )
    return figure


def calibration(bins: Calibration) -> Figure:
    figure = blank(2.7)
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1))
    axes.plot([0, 1], [0, 1], **_DASHED)
    areas = 4 + 250 * np.array(bins.weight) / np.sum(bins.weight)
    axes.scatter(bins.confidence, bins.correct, s=areas, c=BLUE, lw=0, zorder=3, clip_on=False)
    label_score(axes.xaxis, "accuracy", "Confidence")
    label_score(axes.yaxis, "accuracy", "Correct")
    return figure


def named_rows(
    names: Sequence[str], longest: int = LONGEST_NAME, row_in: float = 0.19
) -> tuple[Figure, Axes]:
    names = [shorten(name, longest) for name in names]
    figure = blank(0.65 + row_in * len(names), max(WIDTH_IN, 2 + canvas.text_width_in(names)))
    axes = figure.add_subplot(ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)
    return figure, axes


def training(system: SystemRun, metric: str) -> Figure:
    figure = blank(2.9)
    above, below = figure.subplots(2, sharex=True)
    _folds_and_mean(above, [dict(enumerate(run.training_loss, 1)) for run in system.folds])
    _folds_and_mean(below, [fold_curve(run, EPOCH) for run in system.folds])
    above.set(title=system.name, ylabel="Training loss")
    label_score(below.yaxis, metric, "Held-out {}")
    below.set_xlabel("Epoch")
    below.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.align_ylabels()
    return figure


def filters(system: str, kernels: np.ndarray) -> Figure:
    figure = blank(2.4)
    axes = figure.add_subplot(title=system, xlabel="Frequency (kHz)", ylabel="Filter")
    extent = (0, RATE / 2000, 0.5, len(kernels) + 0.5)
    axes.imshow(
        filter_responses(kernels),
        cmap="Blues",
        vmin=0,
        vmax=1,
        interpolation="nearest",
        origin="lower",
        aspect="auto",
        extent=extent,
    )
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def attention(example: AttentionExample) -> Figure:
    figure = blank(2.2 + 0.17 * ((len(example.weights) + 1) // 2))
    title = f"{shorten(example.clip, 25)}: {shorten(example.truth, 15)}"
    axes = figure.add_subplot(title=title, xlabel="Time (s)", ylabel="Weight (1 = even)")
    axes.set_prop_cycle(color=_LINE_COLOURS)
    top = 2.0
    for system, weights in example.weights.items():
        relative = weights * len(weights)
        axes.plot(np.arange(len(weights)) * WEIGHT_HOP_S, relative, label=system, linewidth=1.2)
        top = max(top, 1.05 * float(relative.max()))
    extent = (0, len(example.spectrogram_db) * SPECTROGRAM_HOP_S, 0, top)
    axes.imshow(
        example.spectrogram_db.T,
        cmap="Greys",
        alpha=0.6,
        origin="lower",
        aspect="auto",
        extent=extent,
    )
    axes.set(xlim=extent[:2], ylim=extent[2:])
    figure.legend(loc="outside lower center", ncols=2, fontsize=7.5, handlelength=1.2)
    return figure


def _folds_and_mean(axes: Axes, curves: list[Curve]) -> None:
    for curve in curves:
        axes.plot(list(curve), list(curve.values()), color=PALE, linewidth=0.6)
    mean = mean_curve(curves)
    axes.plot(list(mean), list(mean.values()), color=BLUE, marker="o" if len(mean) == 1 else "")
