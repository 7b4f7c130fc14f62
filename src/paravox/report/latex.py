"""Text and tables as LaTeX, for pdfLaTeX, LuaLaTeX and XeLaTeX alike."""

import re
import unicodedata

from paravox.report.columns import Column, Table
from paravox.text import printable

ROWS_ON_A_PAGE = 40
LONGEST_LINE = 36  # Characters. Longer cells and titles are wrapped.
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
    continued = rf"\textit{{Table~\ref{{tab:{name}}}, continued}}\par\smallskip"
    pages = [
        _float(
            table,
            range(len(table))[first : first + ROWS_ON_A_PAGE],
            continued if first else heading,
        )
        for first in range(0, len(table) or 1, ROWS_ON_A_PAGE)
    ]
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\\clearpage\n".join(pages)


def _float(table: Table, rows: range, heading: str) -> str:
    lines = [
        heading,
        r"\providecommand{\resizebox}[3]{#3}% Without graphicx, a wide table keeps its width.",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(map(_alignment, table.columns))}}}",
        r"\toprule",
        " & ".join(map(_title, table.columns)) + r" \\",
        r"\midrule",
        *(_row(table, row) for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    stand_ins = _stand_ins("".join(lines))
    return "\n".join([r"\begin{table}\centering\small", *stand_ins, *lines, "\\end{table}\n"])


def _stand_ins(text: str) -> list[str]:
    """Have pdfLaTeX print the number of a character that it does not know, where it would stop."""
    unusual = sorted(sign for sign in set(text) if not sign.isascii())
    return [
        rf"\expandafter\providecommand\csname u8:\detokenize{{{sign}}}\endcsname"
        rf"{{{{\scriptsize[U+{ord(sign):04X}]}}}}"
        for sign in unusual
    ]


def _alignment(column: Column) -> str:
    if not column.is_text:
        return "r"
    texts = [*map(str, column.cells), *column.notes]
    return "p{15em}" if max(map(len, texts)) > LONGEST_LINE else "l"


def _title(column: Column) -> str:
    if len(column.full_title) <= LONGEST_LINE:
        return escape(column.full_title)
    return rf"\parbox[b]{{12em}}{{\raggedright {_breakable(column.full_title)}}}"


def _row(table: Table, row: int) -> str:
    role = table.role(row)
    cells = " & ".join(_cell(column, row, role == "headline") for column in table.columns)
    return ("\\midrule\n" if role == "total" else "") + cells + r" \\"


def _cell(column: Column, row: int, bold: bool) -> str:
    text, span = map(_breakable if column.is_text else _number, column.shown(row))
    if text and (bold or row == column.bold):
        text = rf"\textbf{{{text}}}"
    beside = span or (_breakable(column.notes[row]) if column.notes else "")
    return f"{text} ({beside})" if beside else text


def _number(text: str) -> str:
    return re.sub(r"(?<!\w)-", "$-$", escape(text))


def _breakable(text: str) -> str:
    """Escape text, and let a line end inside a long word, such as a path."""
    words = (re.findall(".{1,12}", word) if len(word) > 24 else [word] for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape, parts)) for parts in words)
