"""Reading a corpus."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from paravox.api.arguments import call_text
from paravox.corpus import Corpus, read_corpus

if TYPE_CHECKING:
    import pandas as pd


def load_corpus(
    source: "str | PathLike[str] | pd.DataFrame",
    label: str | None = None,
    *,
    file: str | None = None,
    speaker: str | None = None,
    partition: str | None = None,
    pattern: str | None = None,
    encoding: str = "utf-8",
    keep_missing: bool = False,
) -> Corpus:
    """Read a table, a DataFrame, or a folder in a known layout.

    `label`, `file`, `speaker` and `partition` name columns. `speaker="none"` says that every file
    is another person. `pattern`, such as "{speaker}_{label}_{}.wav", reads columns from the file
    names. Files that do not exist are an error, unless `keep_missing` is set: then `check` lists
    them, and `skip_unreadable` leaves them out.
    """
    arguments = dict(locals())
    corpus = read_corpus(**arguments)
    return replace(corpus, loaded_by=call_text(load_corpus, arguments | {"source": corpus.source}))
