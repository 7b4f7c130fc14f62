"""The figures of a description: effects, the speakers behind them, and a map of the clips."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from paravox.corpus.splits import named_speaker
from paravox.description.clip_map import ClipMap
from paravox.description.contrasts import Finding
from paravox.description.run import Described
from paravox.evaluation.scoring import means_by
from paravox.outputs.canvas import BLUE, INK, LONGEST_NAME, PALE, WIDTH_IN, blank, text_width_in
from paravox.report.figures import MOST_VECTOR_POINTS, intervals, named_rows
from paravox.text import shorten

MOST_DRAWN = 4  # Half as many where there are many classes, whose figures are tall.
MANY_CLASSES = 12
LONGEST_MEASURE = 48
_COLOURS, _SHAPES = colormaps["tab10"](np.arange(10)), "o^s"


def draw(
    described: Described, leading: Sequence[Finding], mapped: ClipMap | None
) -> Iterator[tuple[str, Figure]]:
    results, clips = described.results, described.audited.corpus.clips
    sizes = {}
    for one in leading:
        of_class = f": {shorten(one.contrast.name, LONGEST_NAME)}" if results.contrasts[1:] else ""
        sizes[one.measure + of_class] = one.effect.size
    title = "Hedges' g" if results.classes else "Correlation"
    yield "effects", intervals(sizes, title, mark=0, longest=LONGEST_MEASURE + LONGEST_NAME)
    for finding in leading[: MOST_DRAWN // (2 if len(results.classes) > MANY_CLASSES else 1)]:
        draw_one = _by_class if results.classes else _by_rating
        values = described.values[:, list(results.measures).index(finding.measure)]
        figure = draw_one(described, np.log10(values) if finding.in_logs else values, finding)
        name = shorten(finding.measure, LONGEST_MEASURE)
        figure.suptitle(f"log10 {name}" if finding.in_logs else name, x=0.01, ha="left", size=8.5)
        yield f"distribution-{finding.measure}", figure
    if mapped is None:
        return
    truth = described.audited.truth
    labels = np.array(results.classes)[truth.astype(int)] if results.classes else truth
    yield "map-label", _map(mapped, labels, results.label)
    speakers = np.array([named_speaker(clip) or "" for clip in clips])
    for name, groups in (("speaker", speakers), ("corpus", described.audited.corpora)):
        if len(set(groups)) > 1:
            yield f"map-{name}", _map(mapped, groups, name)


def _dots(count: int) -> dict[str, Any]:
    return {
        "marker": "o",
        "linestyle": "",
        "markeredgewidth": 0,
        "markersize": 3.5 if count <= MOST_VECTOR_POINTS else 1.8,
        "alpha": float(np.clip(16 / np.sqrt(count), 0.25, 0.75)),
        "rasterized": count > MOST_VECTOR_POINTS,
    }


def _by_class(described: Described, values: np.ndarray, finding: Finding) -> Figure:
    """Draw each speaker's mean in each class, and the median of these."""
    classes, kept = described.results.classes, np.isfinite(values)
    truth, speakers = described.audited.truth[kept], described.speakers[kept]
    firsts, means = means_by(np.column_stack([speakers, truth]), values[kept, None])
    means, rows, owners = means[:, 0], truth[firsts], speakers[firsts]
    figure, axes = named_rows(classes, row_in=0.55 if len(classes) == 2 else 0.19)
    heights = rows + np.random.default_rng(0).uniform(-0.22, 0.22, len(rows))
    if len(classes) == 2 and finding.contrast.within:
        heights, first = rows, np.flatnonzero(np.diff(owners) == 0)
        ends = np.column_stack([means[first], means[first + 1], np.full(len(first), np.nan)])
        axes.plot(ends.ravel(), np.tile([0, 1, np.nan], len(first)), color=PALE, linewidth=0.6)
    axes.plot(means, heights, color=BLUE, **_dots(len(means)))
    present = np.unique(rows)
    medians = [np.median(means[rows == row]) for row in present]
    axes.vlines(medians, present - 0.36, present + 0.36, color=INK, linewidth=1.2, zorder=3)
    axes.locator_params("x", nbins=5)
    return figure


def _by_rating(described: Described, values: np.ndarray, finding: Finding) -> Figure:
    """Draw the speakers' means or, within speakers, each clip less its speaker's means."""
    kept, label = np.isfinite(values), shorten(described.results.label, LONGEST_NAME)
    clips = np.column_stack([described.audited.truth, values])[kept]
    speakers = np.unique(described.speakers[kept], return_inverse=True)[1]
    _, points = means_by(speakers, clips)
    if finding.contrast.within:
        points, label = clips - points[speakers], f"{label}, within speakers"
    figure = blank(2.4)
    figure.add_subplot(xlabel=label).plot(*points.T, color=BLUE, **_dots(len(points)))
    return figure


def _map(mapped: ClipMap, groups: np.ndarray, title: str) -> Figure:
    """Colour the clips by a rating or a name. Past ten names, shapes tell them apart too."""
    names, number = np.unique(groups, return_inverse=True)
    is_rating, heading = groups.dtype.kind == "f", f"By {shorten(title, 30)}"
    has_legend = not is_rating and len(names) <= len(_COLOURS) * len(_SHAPES)
    labels = [shorten(name, 16) for name in names.astype(str)]
    across = int(np.clip(WIDTH_IN // (text_width_in(labels[:30]) + 0.3), 2, 5))
    legend_rows = np.ceil(len(names) / across) if has_legend else 0
    figure = blank(3.2 + 0.16 * legend_rows)
    axes = figure.add_subplot(title="" if has_legend else heading, xticks=[], yticks=[])
    axes.set_xlabel(f"First component ({100 * mapped.shown[0]:.0f} %)")
    axes.set_ylabel(f"Second component ({100 * mapped.shown[1]:.0f} %)")
    shapes, colours = np.divmod(number, len(_COLOURS))
    if not has_legend:
        shapes[:] = 0
    order = np.random.default_rng(0).permutation(len(number))  # No group hides the others.
    for shape in np.unique(shapes):
        own = order[shapes[order] == shape]
        drawn = axes.scatter(
            mapped.places[own, 0],
            mapped.places[own, 1],
            s=_dots(len(number))["markersize"] ** 2,
            c=groups[own] if is_rating else _COLOURS[colours[own]],
            marker=_SHAPES[shape],
            alpha=0.75,
            linewidths=0,
            rasterized=True,
        )
    if is_rating:
        figure.colorbar(drawn, aspect=30)
    elif has_legend:
        keys = [Line2D([], [], ls="", marker=s, color=c) for s, c in product(_SHAPES, _COLOURS)]
        place: dict[str, Any] = {"loc": "outside upper left", "alignment": "left", "ncols": across}
        spacing: dict[str, Any] = {"handletextpad": 0, "columnspacing": 0.5, "fontsize": 7.5}
        figure.legend(keys[: len(labels)], labels, title=heading, **place, **spacing)
    return figure
