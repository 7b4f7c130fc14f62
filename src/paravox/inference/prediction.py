"""One row of a model's answer."""

from dataclasses import dataclass, replace

import numpy as np

from paravox.audio import Recording
from paravox.errors import InputError, NoSpeechError, SilentAudioError, TooShortError
from paravox.features.pipeline import Failure
from paravox.inference.input_checks import WarningCode

_WARNING_OF_ERROR = {TooShortError: WarningCode.TOO_SHORT, SilentAudioError: WarningCode.SILENT}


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


def empty_row(recording: Recording, start: float, end: float) -> Prediction:
    return Prediction(recording.file, start, end, channel=recording.channel)


def failed_row(failure: Failure) -> Prediction:
    recording, start, end, error = failure
    if isinstance(error, NoSpeechError):
        return replace(empty_row(recording, start, end), warnings=(WarningCode.NO_SPEECH,))
    warning = _WARNING_OF_ERROR.get(type(error), WarningCode.UNREADABLE)
    return replace(empty_row(recording, start, end), warnings=(warning,), error=error)
