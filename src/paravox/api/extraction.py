"""Features as a DataFrame, or written to a file as they come."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from paravox.api.sources import Sources
from paravox.corpus import Corpus
from paravox.corpus.roles import relabelled
from paravox.errors import InputError
from paravox.features import feature_set
from paravox.features.cautions import CautionLog
from paravox.features.extraction import (
    ExtractionConfig,
    FeatureRows,
    extract_batches,
    extract_rows,
    frames_and_functionals,
)
from paravox.options import ExtractOptions, keywords
from paravox.outputs.earlier import is_feature_table
from paravox.outputs.feature_table import FeatureColumns, data_frame
from paravox.runtime import Runtime
from paravox.runtime.outputs import check_output, destination, output_path
from paravox.tables.writers import Batch, table_format, write_table

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

_PICTURES = ".png", ".svg", ".pdf"


@keywords
def extract(
    source: Any, sampling_rate: int | None = None, **options: Unpack[ExtractOptions]
) -> "pd.DataFrame":
    """Return a table of features, indexed by file, start and end in seconds.

    Audio is analysed as the mean of its channels at 16 kHz, unless `channel` or
    `sample_rate="native"` say otherwise. The set `voice` always reads the original rate. `label`
    adds that column of a corpus as the last.

    Args:
        source: A signal, a path (of audio, a folder or a table), an open file or its bytes, a dict
            with "array" and "sampling_rate", a list of these, a corpus, or a DataFrame that lists
            files.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.

    Raises:
        InputError: If a lone file or signal cannot be analysed. In a list or a corpus it costs one
            row of NaN, and a warning is logged.

    >>> import numpy as np
    >>> tone = np.sin(2 * np.pi * 220 * np.arange(16000) / 16000) / 2
    >>> table = extract(tone, sampling_rate=16000, features="compare", level="frames")
    >>> table.shape, 215 < float(table["F0final_sma"].median()) < 225
    ((96, 65), True)
    """
    config, sources, run = _prepare(source, sampling_rate, options)
    return data_frame(config, _logged(config, sources, run), options.get("label"))


@keywords
def iter_extract(
    source: Any, sampling_rate: int | None = None, **options: Unpack[ExtractOptions]
) -> Iterator[FeatureRows]:
    """Yield the rows of `extract` as they come, as arrays: each clip's, or a part of them.

    Args:
        source: The audio, in any form that `extract` takes.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
    """
    config, sources, run = _prepare(source, sampling_rate, options)
    return _logged(config, sources, run)


@keywords
def extract_to(
    output: str | os.PathLike[str] | None,
    source: Any,
    sampling_rate: int | None = None,
    *,
    format: str | None = None,
    task: str | None = None,
    force: bool = False,
    **options: Unpack[ExtractOptions],
) -> list[str]:
    """Write the rows of `extract` as they come, so that their number is not bounded by memory.

    Args:
        output: A .csv, .tsv, .parquet, .npz or .arff file; for one clip's `voice`, a picture (.png,
            .svg, .pdf); or None for CSV on standard output. An earlier table of features is
            replaced.
        source: The audio, in any form that `extract` takes.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
        format: The format, whatever the extension; "opensmile" is its CSV with semicolons.
        task: "regression" writes the label, which is the last column, as numbers.
        force: Replace a file that Paravox did not write, but never an input.

    Returns:
        Why each input that has an empty row could not be analysed.
    """
    config, sources, run = _prepare(source, sampling_rate, options)
    path = output_path(output)
    if path and not format and path.suffix.lower() in _PICTURES:
        _draw(path, config, sources, run, force=force)
        return []
    format = table_format(path, format)
    columns = FeatureColumns.of(config, format, sources.corpus, task, by_channel=sources.by_channel)
    # The earlier run may have had another label.
    labels = {name for one in sources.recordings if one.clip for name in one.clip.columns}
    labels |= {column.name for part, column in columns.shown.items() if part == "label"}
    check_output(path, sources.files(), partial(is_feature_table, labels=labels), force=force)

    problems: list[str] = []
    cautions = CautionLog(config.cutting)
    with write_table(path, [*columns.shown.values()], format) as table:
        finish = partial(_encoded, table.encode, columns)
        for encoded, found, noted in extract_batches(sources.recordings, config, run, finish):
            table.write(encoded)
            for problem in found:
                logger.warning("%s", problem)
            problems += found
            for name, own in noted:
                cautions.add(name, own)
    cautions.warn()
    return problems


def _prepare(
    source: Any, sampling_rate: int | None, options: ExtractOptions
) -> tuple[ExtractionConfig, Sources, Runtime]:
    config = ExtractionConfig.of(options)
    if (label := options.get("label")) and isinstance(source, Corpus):
        source = relabelled(source, label)
    sources = Sources.of(source, sampling_rate, options)
    if label and not sources.corpus:
        raise InputError(f"label={label!r} names a column, but the input has none. Leave it out.")
    return config, sources, sources.runtime(options)


def _draw(
    path: Path, config: ExtractionConfig, sources: Sources, run: Runtime, force: bool
) -> None:
    from paravox.outputs.voice_picture import write_picture

    feature, *others = config.features
    if others or config.cutting or not feature_set(feature.name).in_units:
        raise InputError(
            f"{path} is a picture, which takes --features voice alone, and no --window or --split. "
            "For other features, write a table (.csv)."
        )
    if len(sources.recordings) != 1:
        raise InputError(
            f"{path} can show one clip, but there are {len(sources.recordings):,}. "
            "Name one recording, or write a table (.csv)."
        )
    check_output(path, sources.files(), force=force)
    frames, clip = frames_and_functionals(sources.recordings[0], config, run)
    with destination(path) as file:
        write_picture(file, path.suffix.lower()[1:], frames, clip)
    for caution in sorted(clip.cautions):
        logger.warning("%s: %s.", caution, clip.recording.name)


def _logged(config: ExtractionConfig, sources: Sources, run: Runtime) -> Iterator[FeatureRows]:
    cautions = CautionLog(config.cutting)
    try:
        for rows in extract_rows(sources.recordings, config, run):
            if rows.error and sources.lone:
                raise rows.error
            if rows.error:
                logger.warning("%s", rows.error)
            cautions.add(rows.recording.name, rows.cautions)
            yield rows
    finally:  # Also for a caller that takes only the first rows, as a preview does.
        cautions.warn()


def _encoded(
    encode: Callable[[Batch], Any], columns: FeatureColumns, made: list[FeatureRows]
) -> tuple[Any, list[str], list[tuple[str, frozenset[str]]]]:
    """Return a batch as the file takes it, the problems of its empty rows, and the cautions."""
    problems = [str(rows.error) for rows in made if rows.error]
    return encode(columns.batch(made)), problems, [(r.recording.name, r.cautions) for r in made]
