"""A voice's waveform, spectrograms and measures on one page, to check them before use."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import IO

import numpy as np
from matplotlib.axes import Axes

from paravox.audio import RATE, Recording
from paravox.audio.windows import Windowing
from paravox.features.extraction import FeatureRows
from paravox.features.voice import names
from paravox.outputs.canvas import BLUE, GREY, blank, styled
from paravox.outputs.timeline_picture import COLUMNS, spectrogram
from paravox.text import shorten, significant

_WIDE_BAND, _NARROW_BAND = 96, 1024  # Samples: a frame that shows formants, and one for harmonics.
_RANGE_DB = 55
_RED, _AMBER = "#d1352b", "#8a5200"
_MOST_DOTS = 20_000
_TABLE_COLUMNS = 4


def write_picture(file: IO[bytes], format: str, frames: FeatureRows, clip: FeatureRows) -> None:
    recording, span = clip.recording, (clip.starts[0], clip.ends[0])
    measures = dict(zip(clip.columns, clip.values[0].tolist(), strict=True))
    shown = slice(None, None, len(frames.values) // _MOST_DOTS + 1)
    tracks = dict(zip(frames.columns, frames.values[shown].T, strict=True))
    times = (frames.starts + frames.ends)[shown] / 2
    notes = [line for note in sorted(clip.cautions) for line in textwrap.wrap(f"{note}.", 150)]
    with styled():
        figure = blank(9.4 + 0.16 * len(notes), 10.0)
        grid = figure.add_gridspec(2, height_ratios=[6.8, 2.6 + 0.16 * len(notes)])
        plots, below = map(figure.add_subfigure, (grid[0], grid[1]))
        wave, formants, pitch = plots.subplots(3, sharex=True, height_ratios=[1, 2, 2])
        wave.set_title(shorten(PurePath(recording.file).name, 100))
        _draw_waveform(wave, recording, span)

        top_hz = np.fmin(measures["formant_ceiling_hz"], RATE / 2)
        _draw_spectrogram(formants, recording, span, _WIDE_BAND, top_hz, emphasised=True)
        formants.set_title("Formants 1 to 4, which should lie on the dark bands")
        for number in names.FORMANTS:
            colour = _RED if number % 2 else BLUE
            formants.plot(times, tracks[f"f{number}_hz"], ".", color=colour, markersize=2.5)

        top_hz = np.nan_to_num(3.5 * measures["f0_p95_hz"], nan=1000)
        _draw_spectrogram(pitch, recording, span, _NARROW_BAND, min(top_hz, RATE / 2))
        pitch.set_title("Pitch, which should lie on the lowest harmonic")
        pitch.plot(times, tracks["f0_hz"], ".", color=_RED, markersize=3)
        pitch.set(xlabel="Time (s)", xlim=span)

        _draw_measures(below.subplots(), measures, notes)
        figure.savefig(file, format=format, dpi=150)


def _draw_waveform(axes: Axes, recording: Recording, span: tuple[float, float]) -> None:
    step_s = max((span[1] - span[0]) / COLUMNS, 2 / RATE)
    pieces = Windowing(step_s, step_s).cut(recording.blocks(), RATE)
    first, low, high = np.array([(at, one.min(), one.max()) for at, one in pieces]).T
    axes.fill_between(span[0] + first / RATE, low, high, color=BLUE, linewidth=0.4)
    axes.set_ylabel("Full scale")


def _draw_spectrogram(
    axes: Axes,
    recording: Recording,
    span: tuple[float, float],
    frame: int,
    top_hz: float,
    *,
    emphasised: bool = False,
) -> None:
    levels_db = spectrogram(recording, span[1] - span[0], frame)
    hertz = np.fft.rfftfreq(frame, 1 / RATE)
    if emphasised:  # By 6 dB an octave, as for the formants' analysis.
        levels_db = levels_db + 20 * np.log10(np.maximum(hertz, hertz[1]))[:, None]
    darkest_db, late_s = levels_db.max(), frame / RATE / 2
    axes.imshow(
        levels_db,
        cmap="Greys",
        vmin=darkest_db - _RANGE_DB,
        vmax=darkest_db + 10,  # Short of black, so that the dots stand out.
        aspect="auto",
        origin="lower",
        interpolation="bilinear",
        extent=(span[0] + late_s, span[1] + late_s, -hertz[1] / 2, hertz[-1] + hertz[1] / 2),
    )
    axes.set(ylabel="Frequency (Hz)", ylim=(0, top_hz))


def _draw_measures(axes: Axes, measures: Mapping[str, float], notes: Iterable[str]) -> None:
    rows = -(-len(measures) // _TABLE_COLUMNS)
    for place, (name, value) in enumerate(measures.items()):
        column, row = divmod(place, rows)
        axes.text(column, row, name, color=GREY)
        axes.text(column + 0.88, row, significant(value), ha="right")
    row = rows
    for row, line in enumerate(notes, rows + 1):
        axes.text(0, row, line, color=_AMBER)
    axes.set(xlim=(0, _TABLE_COLUMNS), ylim=(row + 0.5, -1))
    axes.set_axis_off()
