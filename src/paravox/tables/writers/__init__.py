"""Tables of text and numbers, written batch by batch in the format that their name asks for.

>>> import tempfile, pathlib
>>> with tempfile.TemporaryDirectory() as folder:
...     path = pathlib.Path(folder, "scores.csv")
...     with write_table(path, [Text("file"), Matrix("scores", ["low", "high"])]) as table:
...         table.append([["a.wav"], [[0.25, 0.75]]])
...     print(path.read_text(), end="")
file,low,high
a.wav,0.25,0.75
"""

from paravox.tables.writers.columns import Batch, Column, Matrix, Number, Text, Writer
from paravox.tables.writers.output import table_format, write_table

__all__ = [
    "Batch",
    "Column",
    "Matrix",
    "Number",
    "Text",
    "Writer",
    "table_format",
    "write_table",
]
