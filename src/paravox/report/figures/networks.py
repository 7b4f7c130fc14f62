"""Figures of how a network learned, and of what it learned."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paravox.audio import RATE
from paravox.evaluation.results import AttentionExample, SystemRun
from paravox.outputs.canvas import BLUE, PALE, blank, label_score
from paravox.report.tuning import EPOCH, Curve, fold_curve, mean_curve
from paravox.text import shorten

FFT_SIZE = 512
SPECTROGRAM_HOP_S, WEIGHT_HOP_S = 0.02, 0.01
# Told apart with any kind of colour vision, and on grey.
_LINE_COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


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


def filter_responses(kernels: np.ndarray) -> np.ndarray:
    """Return (filters, frequencies): magnitudes relative to each peak, lowest peak first."""
    responses = np.abs(np.fft.rfft(kernels, max(FFT_SIZE, kernels.shape[1])))
    responses /= np.maximum(responses.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return responses[np.argsort(responses.argmax(axis=1), kind="stable")]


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
