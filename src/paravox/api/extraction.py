"""Features as a DataFrame, or written to a file as they come."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.feature_table import Layout, data_frame
from paravox.api.recordings import as_corpus, is_path, is_signal, recordings, signal
from paravox.api.settings import RunOptions, runtime
from paravox.audio import RATE
from paravox.corpus import Clip, Corpus
from paravox.errors import InputError
from paravox.features.pipeline import extract_rows, signal_rows
from paravox.features.request import Request
from paravox.features.rows import Rows
from paravox.report.tables import Batch, refuse_overwriting, table_format, write_table

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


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
    request = Request.of(features, level, window, hop, sample_rate, channel)
    lone_signal = is_signal(source)
    if lone_signal and not request.windowing:
        device = runtime(**options).device if options else "cpu"
        return data_frame(request, [signal_rows(signal(source, sampling_rate), request, device)])

    run = runtime(**options)
    sources = recordings(source, sampling_rate)
    lone = lone_signal or (is_path(source) and [os.fspath(source)] == [s.name for s in sources])

    def made() -> Iterator[Rows]:
        for batch, problems in extract_rows(sources, request, run, list):
            if lone and problems:
                raise InputError(problems[0])
            _warn(problems)
            yield from batch

    return data_frame(request, made())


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
    request = Request.of(features, level, window, hop, sample_rate, channel)
    run = runtime(**options)
    path = None if output is None else Path(output)
    format = table_format(path, format)
    source = as_corpus(source) or source
    sources = recordings(source, sampling_rate)
    clips = [clip for clip in sources if isinstance(clip, Clip)]
    corpus = source if isinstance(source, Corpus) else None
    refuse_overwriting(path, [*(corpus.tables if corpus else ()), *(clip.path for clip in clips)])

    layout = Layout.of(request, format, corpus, task)
    problems: list[str] = []
    with write_table(path, layout.columns, format) as table:
        finish = partial(_encoded, table.encode, layout)
        for encoded, found in extract_rows(sources, request, run, finish):
            table.write(encoded)
            _warn(found)
            problems += found
    return problems


def _encoded(encode: Callable[[Batch], Any], layout: Layout, made: list[Rows]) -> Any:
    return encode(layout.batch(made))


def _warn(problems: list[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
