"""Text and tables as LaTeX, for pdfLaTeX, LuaLaTeX and XeLaTeX alike."""

import re
import unicodedata

from paravox.metrics.wording import UNDEFINED
from paravox.report.columns import Column, Table
from paravox.text import printable

LINES_ON_A_PAGE = 40
LONGEST_LINE = 36  # Characters. Longer cells and titles are wrapped.
_NEEDS = (
    "% Needs \\usepackage[T1]{fontenc} and \\usepackage{booktabs,graphicx}.\n"
    "% Scripts other than Latin need XeLaTeX or LuaLaTeX, and a font that has them.\n"
)
_SPELLED = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # After \\ they would be its arguments.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"{\ttfamily\char34}",  # LaTeX's default text font has no straight quotes.
        "`": r"\textasciigrave{}",
    }
)


def escape(text: str) -> str:
    r"""Return LaTeX that prints `text` and does nothing else.

    >>> print(escape(r"50% of a_b --set \input"))
    50\% of a\_b -{}-set \textbackslash{}input
    """
    # macOS spells ü in file names as u and an accent, which pdfLaTeX cannot join.
    plain = " ".join(printable(unicodedata.normalize("NFC", text)).split())
    # Two of these signs would merge into another.
    return re.sub(r"([-',])(?=\1)", r"\1{}", plain.translate(_SPELLED))


def floats(name: str, table: Table, caption: str) -> str:
    r"""Return a table for `\input`, as a float for each page of it. It needs booktabs."""
    heading = rf"\caption{{{_breakable(caption)}}}\label{{tab:{name}}}"
    continued = rf"\textit{{Table~\ref{{tab:{name}}}, continued}}\par"
    rows = range(len(table))
    longest = max(
        (len(" ".join(_parts(one, row))) for one in table.columns for row in rows), default=0
    )
    step = max(LINES_ON_A_PAGE // (1 + longest // LONGEST_LINE), 1)
    pages = [
        _float(table, rows[first : first + step], continued if first else heading)
        for first in rows[::step] or [0]
    ]
    return _NEEDS + "\\clearpage\n".join(pages)


def _float(table: Table, rows: range, heading: str) -> str:
    aligned = "".join("l" if column.is_text else "r" for column in table.columns)
    titles = (_wrapped(_breakable(one.full_title), one.full_title, "b") for one in table.columns)
    lines = [
        heading + r"\smallskip",
        r"\providecommand{\resizebox}[3]{#3}% Without graphicx, a wide table keeps its width.",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{aligned}}}",
        r"\toprule",
        " & ".join(titles) + r" \\",
        r"\midrule",
        *(_row(table, row) for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    stand_ins = _stand_ins("".join(lines))
    return "\n".join([r"\begin{table}\centering\small", *stand_ins, *lines, "\\end{table}\n"])


def _stand_ins(text: str) -> list[str]:
    """Have pdfLaTeX print the number of a character that it does not know, where it would stop."""
    unusual = sorted(sign for sign in set(text) if sign > "ÿ" and sign != UNDEFINED)
    return [
        rf"\expandafter\providecommand\csname u8:\detokenize{{{sign}}}\endcsname"
        rf"{{{{\scriptsize[U+{ord(sign):04X}]}}}}"
        for sign in unusual
    ]


def _row(table: Table, row: int) -> str:
    role = table.role(row)
    cells = " & ".join(_cell(column, row, role == "headline") for column in table.columns)
    return ("\\midrule\n" if role == "total" else "") + cells + r" \\"


def _parts(column: Column, row: int) -> tuple[str, str]:
    """Return a cell's text, and what stands beside it in brackets."""
    text, span = column.shown(row)
    return text, span or (column.notes[row] if column.notes else "")


def _cell(column: Column, row: int, bold: bool) -> str:
    parts = _parts(column, row)
    text, beside = map(_breakable if column.is_text else _number, parts)
    if text and (bold or row == column.bold):
        text = rf"\textbf{{{text}}}"
    return _wrapped(f"{text} ({beside})" if beside else text, " ".join(parts), "t")


def _wrapped(escaped: str, text: str, anchor: str) -> str:
    if len(text) < LONGEST_LINE:
        return escaped
    return rf"\parbox[{anchor}]{{18em}}{{\raggedright {escaped}\strut}}"


def _number(text: str) -> str:
    return re.sub(r"(?<!\w)-", "$-$", escape(text))


def _breakable(text: str) -> str:
    """Escape text, and let a line end inside a long word, such as a path."""
    words = (re.findall(".{1,12}", word) if len(word) > 24 else [word] for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape, parts)) for parts in words)
