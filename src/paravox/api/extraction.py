"""Features as a DataFrame, or written to a file as they come."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.settings import RunOptions, runtime
from paravox.api.sources import Sources
from paravox.audio import RATE
from paravox.errors import InputError
from paravox.features.extraction import (
    ExtractionConfig,
    Rows,
    extract_batches,
    extract_rows,
    signal_rows,
)
from paravox.features.recordings import Signal
from paravox.outputs.feature_table import FeatureColumns, data_frame
from paravox.runtime.outputs import output_path, refuse_overwriting
from paravox.tables.writers import Batch, table_format, write_table

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def extract(
    source: Any,
    sampling_rate: int | None = None,
    *,
    features: str | Iterable[str] = "compare",
    level: str | None = None,
    window: float | None = None,
    hop: float | None = None,
    sample_rate: int | str = RATE,
    channel: int | None = None,
    **options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Return features under openSMILE's names, indexed by file, start and end in seconds.

    `source` is a signal with its `sampling_rate`, a path (of audio, a folder or a table), a list
    of either, or a corpus. `level` defaults to functionals where the sets have them; `window` and
    `hop`, in seconds, give them along each recording. Audio is analysed as the mean of its
    channels at 16 kHz, unless `channel` or `sample_rate="native"` say otherwise.

    A lone file or signal that cannot be analysed raises `InputError`. In a list or a corpus it
    costs one row of NaN, and a warning is logged.

    >>> import numpy as np
    >>> tone = np.sin(2 * np.pi * 220 * np.arange(16000) / 16000) / 2
    >>> table = extract(tone, sampling_rate=16000, features="compare", level="frames")
    >>> table.shape, 215 < float(table["F0final_sma"].median()) < 225
    ((96, 65), True)
    """
    request = ExtractionConfig.of(features, level, window, hop, sample_rate, channel)
    sources = Sources.of(source, sampling_rate)
    if sources.lone and isinstance(signal := sources.items[0], Signal) and not request.windowing:
        device = runtime(**options).device if options else "cpu"
        return data_frame(request, [signal_rows(signal, request, device)])

    def reported() -> Iterator[Rows]:
        for rows in extract_rows(sources.items, request, runtime(**options)):
            if rows.problem and sources.lone:
                raise InputError(rows.problem)
            if rows.problem:
                logger.warning("%s", rows.problem)
            yield rows

    return data_frame(request, reported())


def extract_to(
    output: str | os.PathLike[str] | None,
    source: Any,
    sampling_rate: int | None = None,
    *,
    features: str | Iterable[str] = "compare",
    level: str | None = None,
    window: float | None = None,
    hop: float | None = None,
    sample_rate: int | str = RATE,
    channel: int | None = None,
    format: str | None = None,
    task: str | None = None,
    **options: Unpack[RunOptions],
) -> list[str]:
    """Write the rows of `extract` as they come, so that their number is not bounded by memory.

    The extension of `output` picks the format, unless `format` names it; None is standard output.
    A corpus's label, if it has one, is the last column: classes, or numbers if `task` is
    "regression". Returns why each input that has an empty row could not be analysed.
    """
    request = ExtractionConfig.of(features, level, window, hop, sample_rate, channel)
    run = runtime(**options)
    path = output_path(output)
    format = table_format(path, format)
    sources = Sources.of(source, sampling_rate)
    refuse_overwriting(path, sources.files())

    columns = FeatureColumns.of(request, format, sources.corpus, task)
    problems: list[str] = []
    with write_table(path, [*columns.shown.values()], format) as table:
        finish = partial(_encoded, table.encode, columns)
        for encoded, found in extract_batches(sources.items, request, run, finish):
            table.write(encoded)
            for problem in found:
                logger.warning("%s", problem)
            problems += found
    return problems


def _encoded(
    encode: Callable[[Batch], Any], columns: FeatureColumns, made: list[Rows]
) -> tuple[Any, list[str]]:
    """Return a batch as the file takes it, and the problems of its empty rows."""
    return encode(columns.batch(made)), [rows.problem for rows in made if rows.problem]
