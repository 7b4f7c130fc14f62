"""The scores under the spectrogram. Both are pooled to the picture's width as they come."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath
from typing import IO, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage

from paravox.audio import RATE, Recording
from paravox.audio.windows import Windowing
from paravox.corpus.events import BACKGROUND
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.features.spectrograms import band_power, decibels, hann
from paravox.inference.input_checks import WarningCode
from paravox.inference.stretches import Stretch
from paravox.outputs.canvas import BLUE, LONGEST_NAME, blank, styled
from paravox.text import shorten

COLUMNS = 1600
_FRAME = 512
_FRAMES_PER_COLUMN = 16
_FLOOR_DB = -80.0
_AMBER, _NO_SCORES = "#c77700", "#d4d4d4"
_ROW_IN = 0.22


def write_picture(
    file: IO[bytes],
    format: str,
    stretches: Iterable[Stretch],
    task: Task,
    whole: Recording,
    seconds: float,
) -> None:
    scores, warned = _pooled(stretches, len(task.classes) or 1, seconds)
    levels_db = spectrogram(whole, seconds, _FRAME)
    unit, span = ("s", seconds) if seconds < 600 else ("min", seconds / 60)
    heights = [1.9, max(0.9, _ROW_IN * len(task.classes)) if task.classes else 1.5, _ROW_IN / 2]
    with styled():
        figure = blank(sum(heights) + 1.1, 9.0)
        sound, scored, warnings = figure.subplots(3, sharex=True, height_ratios=heights)
        sound.set_title(shorten(PurePath(whole.file).name, 100))
        _strip(sound, levels_db[::-1], span, (0, RATE / 2000), cmap="Greys", vmin=_FLOOR_DB, vmax=0)
        sound.set_ylabel("Frequency (kHz)")

        blank_means = "no event" if task.classes[:1] == (BACKGROUND,) else "silent"
        scored.set_title(f"{shorten(task.label, 60)} (grey: {blank_means} or not analysed)")
        if task.classes:
            _draw_classes(scored, scores, task, span)
        else:
            _draw_ratings(scored, scores, span)

        _strip(warnings, warned[None], span, cmap=ListedColormap(["white", _AMBER]), vmin=0, vmax=1)
        warnings.set_yticks([0.5], ["warning"])
        warnings.set(xlabel=f"Time ({unit})", xlim=(0, span))
        figure.savefig(file, format=format)


def _draw_classes(axes: Axes, scores: np.ndarray, task: Task, span: float) -> None:
    axes.set_facecolor(_NO_SCORES)
    image = _strip(axes, scores, span, (len(scores) - 0.5, -0.5), cmap="Blues", vmin=0, vmax=1)
    axes.set_yticks(range(len(scores)), [shorten(name, LONGEST_NAME) for name in task.classes])
    axes.figure.colorbar(image, cax=axes.inset_axes((1.01, 0, 0.012, 1)), label="Score")


def _draw_ratings(axes: Axes, scores: np.ndarray, span: float) -> None:
    missing = np.isnan(scores[0])
    edges = np.linspace(0, span, COLUMNS + 1)
    axes.stairs(scores[0], edges, baseline=None, color=BLUE, linewidth=1.4)
    axes.stairs(missing, edges, fill=True, color=_NO_SCORES, transform=axes.get_xaxis_transform())
    axes.set_ylabel("Rating")


def _strip(
    axes: Axes, values: np.ndarray, span: float, rows: tuple[float, float] = (0, 1), **colours: Any
) -> AxesImage:
    extent = (0, span, *rows)
    return axes.imshow(values, aspect="auto", extent=extent, interpolation="nearest", **colours)


def _pooled(
    stretches: Iterable[Stretch], width: int, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean scores, as (width, columns), and whether it holds a warning."""
    sums, counts, warned = np.zeros((width, COLUMNS)), np.zeros(COLUMNS), np.zeros(COLUMNS)
    for stretch in stretches:
        first = min(round(stretch.start / seconds * COLUMNS), COLUMNS - 1)
        columns = slice(first, max(first + 1, round(stretch.end / seconds * COLUMNS)))
        if stretch.warning not in ("", WarningCode.SILENT):
            warned[columns] = 1
        if stretch.scores is not None:
            sums[:, columns] += stretch.scores[:, None]
            counts[columns] += 1
    return sums / np.where(counts, counts, np.nan), warned


def spectrogram(whole: Recording, seconds: float, frame: int) -> np.ndarray:
    """Return decibels as (frequencies, columns)."""
    step_s = max(seconds / COLUMNS, frame / RATE / 8)
    power = np.zeros((max(1, round(seconds / step_s)), frame // 2 + 1))
    window, columns = hann(frame), Windowing(max(step_s, frame / RATE), step_s)
    with suppress(InputError):  # The predictions have told of a file that breaks off.
        for column, (_, samples) in zip(power, columns.cut(whole.blocks(), RATE), strict=False):
            hop = max(frame // 2, len(samples) // _FRAMES_PER_COLUMN)
            frames = band_power(samples, window, hop, None)
            column += frames.sum(axis=0) / max(1, len(frames))
    return decibels(power, _FLOOR_DB).T
