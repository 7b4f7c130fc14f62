"""Where there is speech, as a DataFrame or written to a file."""

import logging
import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from paravox.api.sources import Sources
from paravox.features.pipeline import Failure
from paravox.features.speech import Speech, find_speech
from paravox.options import SegmentOptions, keywords
from paravox.outputs import speech_table, timeline
from paravox.outputs.earlier import is_speech_table
from paravox.runtime.outputs import check_output, output_path

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@keywords
def segment(
    source: Any, sampling_rate: int | None = None, **options: Unpack[SegmentOptions]
) -> "pd.DataFrame":
    """Return file, start and end in seconds, a row for each stretch of speech.

    A recording without speech has no row.

    Args:
        source: The audio, in any form that `extract` takes.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.

    Raises:
        InputError: If a lone file or signal is unreadable. In a list it has one row without times.
    """
    sources = Sources.of(source, sampling_rate, options)
    return speech_table.data_frame(_found(sources, options, []), by_channel=sources.by_channel)


@keywords
def segment_to(
    output: str | os.PathLike[str] | None,
    source: Any,
    sampling_rate: int | None = None,
    *,
    force: bool = False,
    **options: Unpack[SegmentOptions],
) -> list[str]:
    """Write the rows of `segment`, and return why each bad input could not be read.

    Args:
        output: A table, Audacity's labels (.txt), a .TextGrid or a picture, by its extension; or
            None for CSV on standard output. An earlier table of speech is replaced.
        source: The audio, in any form that `extract` takes.
        sampling_rate: The rate in Hz of the signals in `source`. Files know their own.
        force: Replace a file that Paravox did not write, but never an input.
    """
    sources, path = Sources.of(source, sampling_rate, options), output_path(output)
    check_output(path, sources.files(), is_speech_table, force=force)
    problems: list[str] = []
    if path and timeline.is_timeline(path):
        sources = sources.take(timeline.time_order(path, sources.recordings))
        speech_table.write_timeline(path, [*_found(sources, options, problems)])
    else:
        speech_table.write(path, _found(sources, options, problems), by_channel=sources.by_channel)
    return problems


def _found(sources: Sources, options: SegmentOptions, problems: list[str]) -> Iterator[Speech]:
    for found in find_speech(sources.recordings, sources.runtime(options)):
        if isinstance(found, Failure):
            if sources.lone:
                raise found.error
            logger.warning("%s", found.error)
            problems.append(str(found.error))
            found = Speech(found.recording, np.full((1, 2), math.nan))
        elif not len(found.spans):
            logger.warning("%s: no speech was found.", found.recording.name)
        yield found
