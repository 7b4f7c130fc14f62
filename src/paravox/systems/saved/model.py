"""All that a trained model holds."""

from dataclasses import dataclass

from paravox import features
from paravox.features import Input
from paravox.systems.ensemble import Ensemble
from paravox.systems.saved.guard import Guard
from paravox.systems.saved.provenance import Provenance, Roster
from paravox.systems.task import Task


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: Task
    ensemble: Ensemble  # A fusion, or else one member.
    guard: Guard
    provenance: Provenance
    roster: Roster
    feature_version: int = features.VERSION

    @property
    def inputs(self) -> tuple[Input, ...]:
        """What the members and the guard read."""
        read = [member.system.features for member in self.ensemble.members]
        return tuple(dict.fromkeys([*read, self.guard.features]))

    @property
    def width(self) -> int:
        """The number of scores per clip."""
        return len(self.task.classes) or 1
