"""Copies of a training clip, as other rooms, noises and microphones would have left it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from paravox.audio.augmentation.pitch import shifted
from paravox.runtime import digest

Change = Literal["pauses", "level", "noise", "room", "microphone", "telephone"]
CHANGES: tuple[Change, ...] = get_args(Change)


@dataclass(frozen=True, eq=False)
class NoiseBank:
    """The user's own noises, at 16 kHz."""

    sounds: Sequence[np.ndarray] = field(default=(), repr=False)
    key: str = field(init=False)  # Worked out once, and not by each of a cluster's jobs.

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", digest(*self.sounds))


@dataclass(frozen=True)
class Copy:
    """One of the copies that every clip has."""

    number: int
    changes: tuple[Change, ...] = CHANGES  # Those that it may draw.
    semitones: float = 0  # If not 0, a shift of pitch is its only change.

    def of(self, signal: np.ndarray, noises: NoiseBank) -> np.ndarray:
        """Return this copy of a signal at 16 kHz. The signal's samples seed it."""
        if self.semitones:
            return shifted(signal, self.semitones)
        from paravox.audio.augmentation.chain import changed  # Predicting needs no SciPy.

        rng = np.random.default_rng([int(digest(signal), 16), self.number])
        return changed(signal, rng, self.changes, noises.sounds)
