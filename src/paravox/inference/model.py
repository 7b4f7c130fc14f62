"""All that a trained model holds."""

from dataclasses import dataclass

from paravox import features
from paravox.corpus.task import Task
from paravox.features import FeatureSpec
from paravox.inference.input_checks import InputChecks
from paravox.inference.provenance import Provenance, TrainingFingerprints
from paravox.systems.ensemble import Ensemble


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: Task
    ensemble: Ensemble  # A fusion, or else one member.
    guard: InputChecks
    provenance: Provenance
    roster: TrainingFingerprints
    feature_version: int = features.VERSION

    @property
    def inputs(self) -> tuple[FeatureSpec, ...]:
        """What the members and the guard read."""
        read = [member.system.features for member in self.ensemble.members]
        return tuple(dict.fromkeys([*read, self.guard.features]))

    @property
    def width(self) -> int:
        """The number of scores per clip."""
        return len(self.task.classes) or 1
