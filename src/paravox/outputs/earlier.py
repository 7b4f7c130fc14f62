"""Telling a table that Paravox wrote from one that merely looks like it.

Tables carry no mark, since other programs read them. So their columns must be exactly ours, and
their numbers spelled our way: pandas, openSMILE and a spreadsheet each have their own.
"""

import math
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from paravox.audio.activity import FRAME_S
from paravox.features.registry import FEATURE_SETS
from paravox.tables.head import read_head

# The fewest digits that read back as the same float, or none for a missing value.
_OUR_NUMBER = re.compile(r"-?\d+\.(0|\d*[1-9])|-?\d(\.\d*[1-9])?e[-+]?[1-9]\d*|\??")
_ENCODER_COLUMN = re.compile(r"layer\d+_\w+\[\d+\]_\w+|deepspectrum\[\d+\]")
_PLACES = ["file", "start", "end"], ["name", "frameTime"], ["name"]


def is_feature_table(path: Path, labels: Collection[str] = ()) -> bool:
    """`labels` are the columns that may come last. Any other was added by someone else."""
    names, row = _without_channel(*read_head(path))
    place = next((len(place) for place in _PLACES if names[: len(place)] == place), 0)
    if place and names[-1] in (labels if names[0] == "file" else ["class"]):
        names.pop()
    features = names[place:]
    return (
        bool(place and features) and all(map(_is_feature, features)) and _ours(row[1 : len(names)])
    )


def is_prediction_table(path: Path) -> bool:
    names, row = _without_channel(*read_head(path))
    return (
        names[:5] == ["file", "start", "end", "prediction", "warning"]
        and all(name.startswith("score_") for name in names[5:])
        and _ours(row[1:3] + row[5:])
    )


def is_speech_table(path: Path) -> bool:
    """Anyone's list of segments has these columns, but only ours lies on the detector's frames."""
    names, row = _without_channel(*read_head(path))
    off_frames = (abs(math.remainder(float(time), FRAME_S)) > 1e-4 for time in row[1:] if time)
    return names == ["file", "start", "end"] and _ours(row[1:]) and not any(off_frames)


def _without_channel(names: list[str], row: list[str]) -> tuple[list[str], list[str]]:
    for place in _PLACES:
        if names[: (at := len(place)) + 1] == [*place, "channel"]:
            return names[:at] + names[at + 1 :], row[:at] + row[at + 1 :]
    return names, row


def _is_feature(column: str) -> bool:
    name = column.rpartition(":")[2]  # A name that several sets have starts with its set.
    return name in _feature_names() or bool(_ENCODER_COLUMN.fullmatch(name))


@cache
def _feature_names() -> set[str]:
    sets = FEATURE_SETS.values()
    return {name for one in sets for level in one.levels for name in one.columns(level)}


def _ours(numbers: Sequence[str]) -> bool:
    return all(map(_OUR_NUMBER.fullmatch, numbers))
