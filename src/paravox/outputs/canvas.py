"""The figures' common look, and their way to SVG."""

import io
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from paravox.metrics.wording import in_percent

INK, GREY, PALE, BLUE = "#1c2430", "#667080", "#c9d6e2", "#1d5c8f"
WIDTH_IN = 3.55  # A phone shows this at full size, and a page holds two.
LONGEST_NAME = 21

_STYLE: dict[Any, Any] = {
    **{name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"},
    # Names are never formulas, and they stay text: the viewer has fonts for every script.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "paravox",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "savefig.dpi": 200,
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}
_DRAWING = threading.Lock()


@contextmanager
def styled() -> Iterator[None]:
    """Draw in our style whatever the host program has set, and give its settings back."""
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # A missing glyph is harmless: Matplotlib only measures the text, and the viewer draws it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def blank(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="constrained")


def text_width_in(texts: Iterable[str]) -> float:
    """Return the width of the widest text."""
    font = FontProperties()
    return max(text_to_path.get_text_width_height_descent(t, font, False)[0] for t in texts) / 72


def label_score(axis: Axis, metric: str, text: str = "{}") -> None:
    """Name an axis of scores. `text` has a place for the metric."""
    if in_percent(metric):
        axis.set_major_formatter(lambda value, _: f"{100 * value:z.3g}")
    axis.set_label_text(text.format(metric) + (" (%)" if in_percent(metric) else ""))


def to_svg(figure: Figure) -> str:
    text = io.StringIO()
    # Without a date, the same result gives the same bytes.
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return text.getvalue()
