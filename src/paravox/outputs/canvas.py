"""The figures' common look, and their way to SVG and PDF."""

import io
import logging
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from paravox.metrics.wording import in_percent
from paravox.text import listing

logger = logging.getLogger(__name__)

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


def to_pdf(figure: Figure) -> bytes:
    """Unlike SVG, PDF carries its letters, so they have to come from this machine's fonts."""
    texts = figure.findobj(Text)
    families = _families_for({sign for text in texts for sign in text.get_text()})
    for text in texts:
        text.set_fontfamily(families)
    file = io.BytesIO()
    # Publishers ask for TrueType (42), but fonts of other scripts often are not, and go as shapes.
    with matplotlib.rc_context({"pdf.fonttype": 3 if families[1:] else 42}):
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def _families_for(signs: set[str]) -> list[str]:
    """Return our font, and as many others as it takes to draw these signs."""
    upright = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    others = sorted({font.name for font in upright if not font.name.startswith("Last Resort")})
    missing, families = set(filter(str.isprintable, signs)), []
    for family in ["DejaVu Sans", *sorted(others, key=lambda name: "Sans" not in name)]:
        font = get_font(findfont(FontProperties(family=[family])))
        if found := {sign for sign in missing if font.get_char_index(ord(sign))}:
            families.append(family)
        if not (missing := missing - found):
            return families
    logger.warning(
        "No font that Matplotlib knows has %s, so a PDF figure shows boxes. Use the SVG, or "
        "install a font such as Noto Sans and delete Matplotlib's list of fonts in %s.",
        listing(sorted(missing)),
        matplotlib.get_cachedir(),
    )
    return families
