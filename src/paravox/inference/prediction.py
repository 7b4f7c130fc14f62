"""One row of a model's answer."""

from dataclasses import dataclass

import numpy as np

from paravox.errors import InputError
from paravox.inference.input_checks import WarningCode


@dataclass(frozen=True, eq=False)
class Prediction:
    """One row: a clip, or a part of one. Times are seconds from the start of its file."""

    file: str
    start: float
    end: float  # NaN if the file could not be read that far.
    warnings: tuple[WarningCode, ...] = ()
    scores: np.ndarray | None = None  # One for each class, or the rating.
    label: str = ""  # The class or the rounded rating, unless it is withheld.
    error: InputError | None = None  # If the input is at fault.
    digest: str = ""  # Of the samples.
    channel: int | None = None
    cautions: frozenset[str] = frozenset()  # On its features, such as why one is undefined.

    @property
    def warning(self) -> str:
        return "; ".join(self.warnings)
