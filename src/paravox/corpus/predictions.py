"""Prediction files: ours, the challenges' and other people's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """What one system said about each clip. Whatever the file does not give is None."""

    system: str
    source: str
    files: tuple[str, ...]
    labels: tuple[str | None, ...]  # None: the clip got no class.
    starts: tuple[float, ...] | None = None
    ends: tuple[float | None, ...] | None = None
    classes: tuple[str, ...] | None = None
    scores: np.ndarray | None = None  # (clips, classes); NaN where empty.
    folds: tuple[str, ...] | None = None


def read_predictions(path: str | Path, *, encoding: str = "utf-8") -> list[Predictions]:
    raise NotImplementedError
