"""Stretches of speech as a table, or along one recording's time axis."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paravox.corpus.task import Task
from paravox.features.speech import Speech
from paravox.inference.prediction import Prediction
from paravox.outputs import timeline
from paravox.tables.cells import as_text
from paravox.tables.writers import Batch, Column, Number, Text, write_table

if TYPE_CHECKING:
    import pandas as pd

_LABEL = "speech"


def write(path: Path | None, found: Iterable[Speech], *, by_channel: bool) -> None:
    with write_table(path, _columns(by_channel)) as table:
        for speech in found:
            if len(speech.spans):
                table.append(_cells([speech], by_channel))


def data_frame(found: Iterable[Speech], *, by_channel: bool) -> "pd.DataFrame":
    import pandas as pd

    names = (column.name for column in _columns(by_channel))
    return pd.DataFrame(dict(zip(names, _cells([*found], by_channel), strict=True)))


def write_timeline(path: Path, found: Sequence[Speech]) -> None:
    whole = replace(found[0].recording, start=0.0, end=None)
    rows = (
        Prediction(whole.file, start, end, scores=np.ones(1), label=_LABEL)
        for speech in found
        for start, end in speech.spans
    )
    timeline.write_timeline(path, Task(_LABEL, (_LABEL,)), whole, rows)


def _columns(by_channel: bool) -> list[Column]:
    return [Text("file"), Number("start"), Number("end"), *[Text("channel")] * by_channel]


def _cells(found: Sequence[Speech], by_channel: bool) -> Batch:
    recordings = [speech.recording for speech in found for _ in speech.spans]
    starts, ends = np.concatenate([np.empty((0, 2)), *(speech.spans for speech in found)]).T
    channels = [as_text(one.channel) or None for one in recordings]
    return [[one.file for one in recordings], starts, ends, *[channels] * by_channel]
