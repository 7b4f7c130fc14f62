"""Figures of how well a system did."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paravox.evaluation.results import Subgroup
from paravox.metrics import Calibration, Estimate
from paravox.outputs.canvas import (
    BLUE,
    GREY,
    INK,
    LONGEST_NAME,
    PALE,
    WIDTH_IN,
    blank,
    label_score,
    text_width_in,
)
from paravox.text import shorten

MOST_NAMED_SPEAKERS = 24
MOST_NUMBERED_CLASSES = 15  # A larger confusion matrix has only shades.
MOST_VECTOR_POINTS = 1000
_DASHED: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "dashes": (3, 3)}
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f8fa", BLUE])


def intervals(estimates: Mapping[str, Estimate], metric: str, text: str, mark: float) -> Figure:
    """Draw named estimates with their intervals, and a dashed line at `mark`."""
    figure, axes = _named_rows(list(estimates))
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    rows = np.arange(len(estimates))
    axes.axvline(mark, **_DASHED)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(value, rows, "o", color=BLUE)
    label_score(axes.xaxis, metric, text)
    return figure


def speakers(groups: Sequence[Subgroup], metric: str, overall: float) -> Figure:
    """Draw each speaker's score or, of many speakers, how the scores are spread."""
    ranked = sorted(groups, key=lambda group: -group.score.value)
    values = [group.score.value for group in ranked]
    lowest = min(0.0, values[-1])
    if len(ranked) <= MOST_NAMED_SPEAKERS:
        figure, axes = _named_rows([group.name for group in ranked])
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
    name_in = text_width_in(names)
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
    anchor = {45: ("right", "top"), 90: ("right", "center")}.get(angle, ("center", "top"))
    axes.set_xticks(
        range(size), names, rotation=angle, ha=anchor[0], va=anchor[1], rotation_mode="anchor"
    )
    for true, said in np.ndindex(size, size) if numbered else ():
        share = shares[true, said]
        colour = "white" if share > 0.65 else INK if share else "#a9b3c0"
        text = str(counts[true, said])
        axes.text(said, true, text, color=colour, ha="center", va="center", in_layout=False)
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


def _named_rows(names: Sequence[str]) -> tuple[Figure, Axes]:
    names = [shorten(name, LONGEST_NAME) for name in names]
    figure = blank(0.65 + 0.19 * len(names), max(WIDTH_IN, 2 + text_width_in(names)))
    axes = figure.add_subplot(ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)
    return figure, axes
