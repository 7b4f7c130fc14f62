"""Packages of the ComParE challenges, and their submission files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paravox.corpus.clips import Clip, Corpus


def write_submission(
    corpus: Corpus,
    clips: Sequence[Clip],
    predictions: Sequence[str],
    classes: Sequence[str],
    scores: np.ndarray,
    folder: Path,
) -> Path:
    raise NotImplementedError
