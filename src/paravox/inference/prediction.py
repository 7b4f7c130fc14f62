"""One row of a model's answer."""

from dataclasses import dataclass

import numpy as np

from paravox.errors import InputError
from paravox.inference.input_checks import WarningCode


@dataclass(frozen=True, eq=False)
class Prediction:
    """One row of a model's answer: a clip, or a part of one.

    Attributes:
        file: The recording's name, as it was given.
        start: Seconds from the start of the file.
        end: The same, or NaN if the file could not be read that far.
        warnings: A `WarningCode` for each thing that is unusual.
        scores: One for each class, or the rating. None if the clip could not be analysed.
        label: The class or the rounded rating, unless it is withheld.
        error: Why there are no scores, if the input is at fault.
        digest: A hash of the samples.
        channel: The channel that was read, or None for their mean.
        cautions: Remarks on its features, such as why one is undefined.
    """

    file: str
    start: float
    end: float
    warnings: tuple[WarningCode, ...] = ()
    scores: np.ndarray | None = None
    label: str = ""
    error: InputError | None = None
    digest: str = ""
    channel: int | None = None
    cautions: frozenset[str] = frozenset()

    @property
    def warning(self) -> str:
        """The warnings as one text, as in the table of `predict`."""
        return "; ".join(self.warnings)
