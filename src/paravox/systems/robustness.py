"""The settings that carry a system over to other recordings than those it learnt from."""

from dataclasses import dataclass
from typing import Annotated

from paravox.audio.augmentation import CHANGES, Change, Copy
from paravox.audio.preparation import Preparation
from paravox.learners.base import Bounds

# A large corpus meets enough rooms and noises with fewer copies of each clip.
MOST_COPIES = 20_000


@dataclass(frozen=True)
class Robustness:
    """All of it is off unless a system's row turns it on."""

    trim: bool = False
    normalise: bool = False
    copies: Annotated[int, Bounds("of 0 or more", 100)] = 0  # Of each training clip, at most.
    changes: tuple[Change, ...] = CHANGES
    # Two more copies of each training clip: so much lower in pitch, and so much higher.
    semitones: Annotated[float, Bounds("of 0 or more", 12)] = 0.0

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.trim, self.normalise)

    @property
    def changes_met(self) -> tuple[Change, ...]:
        """The kinds of change that training meets."""
        return tuple(change for change in CHANGES if self.copies and change in self.changes)

    def steps(self) -> list[str]:
        """Return a phrase for each step that is on."""
        copies = "a copy" if self.copies == 1 else f"up to {self.copies} copies"
        changes = ", ".join(self.changes_met)
        phrases = {
            "trims pauses": self.trim,
            "normalises the level": self.normalise,
            f"learns from {copies} of each clip (changed: {changes})": self.copies,
            f"learns from copies shifted in pitch (semitones: ±{self.semitones:g})": self.semitones,
        }
        return [phrase for phrase, is_on in phrases.items() if is_on]

    def copies_for(self, clips: int) -> list[Copy]:
        """Return the copies that a fit on so many clips learns from."""
        count = min(self.copies, max(MOST_COPIES // clips, 1))
        shifts = [Copy(0, (), sign * self.semitones) for sign in (-1, 1) if self.semitones]
        return [*(Copy(number, self.changes_met) for number in range(count)), *shifts]
