"""Text and tables as LaTeX."""

import re

from paravox.report.columns import Column, Table
from paravox.text import printable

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
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
    }
)


def escape(text: str) -> str:
    r"""Return LaTeX that prints `text` and does nothing else.

    >>> print(escape(r"50% of a_b --set \input"))
    50\% of a\_b -{}-set \textbackslash{}input
    """
    spelled = " ".join(printable(text).split()).translate(_SPELLED)
    return re.sub(r"([-',])(?=\1)", r"\1{}", spelled)  # Two of these would merge into one sign.


def table(name: str, table: Table, caption: str) -> str:
    """Return a float for `\\input`. It needs the package booktabs."""
    rows = [
        ("\\midrule\n" if table.role(row) == "total" else "")
        + _line([_cell(column, row, table.role(row)) for column in table.columns])
        for row in range(len(table))
    ]
    titles = [one.title + (" (optimistic)" if one.optimistic else "") for one in table.columns]
    aligned = "".join("l" if column.is_text else "r" for column in table.columns)
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{escape(caption)}}}\label{{tab:{name}}}",
        rf"\begin{{tabular}}{{{aligned}}}",
        r"\toprule",
        _line(list(map(escape, titles))),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(column: Column, row: int, role: str) -> str:
    text, span = map(escape, column.shown(row))
    if text and (role == "headline" or row == column.bold):
        text = rf"\textbf{{{text}}}"
    beside = span or (escape(column.notes[row]) if column.notes else "")
    text += f" ({beside})" if beside else ""
    return text if column.is_text else re.sub(r"(?<![\w.])-(?=\d)", "$-$", text)
