"""The ways in which a corpus lies on disk. Each layout turns its files into one table."""

from collections.abc import Callable
from pathlib import Path

from paravox.corpus.layouts import audformat, compare, folder, kaldi
from paravox.corpus.layouts.contract import Listing, expected
from paravox.options import CorpusOptions
from paravox.tables import read_table


def _read_plain_table(path: Path, options: CorpusOptions) -> Listing:
    table = read_table(path, expected(options), options["encoding"])
    return Listing(table, roots=(path.parent,), files=(path,))


# How to recognise a layout, and how to read it. The first that fits is taken.
LAYOUTS: tuple[tuple[Callable[[Path], bool], Callable[[Path, CorpusOptions], Listing]], ...] = (
    (audformat.recognise, audformat.read),
    (kaldi.recognise, kaldi.read),
    (compare.recognise, compare.read),
    (Path.is_dir, folder.read),
)


def read_layout(path: Path, options: CorpusOptions) -> Listing:
    read = next((read for recognise, read in LAYOUTS if recognise(path)), _read_plain_table)
    return read(path, options)
