"""All that a trained model holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from paravox.corpus import Corpus
from paravox.corpus.task import Task
from paravox.features import AudioStats, FeatureSpec
from paravox.inference.input_checks import FEATURES, InputChecks
from paravox.inference.provenance import Provenance, TrainingFingerprints
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: Task
    ensemble: Ensemble  # A fusion, or else one member.
    input_checks: InputChecks
    provenance: Provenance
    fingerprints: TrainingFingerprints

    @classmethod
    def fitted(
        cls,
        ensemble: Ensemble,
        dataset: Dataset,
        corpus: Corpus,
        stats: Sequence[AudioStats],
        seed: int,
        notes: Sequence[str],
    ) -> "SavedModel":
        """Join fitted systems with what is known of their training clips.

        `dataset` also holds the input checks' `FEATURES`. `notes` are saved as they are, so they
        should name no speaker and no file.
        """
        checks = InputChecks.fit(dataset.inputs[FEATURES].matrix(), stats, dataset.groups)
        provenance = Provenance.of(corpus, dataset, stats, seed, notes)
        fingerprints = TrainingFingerprints.of(corpus.clips, stats)
        return cls(dataset.task, ensemble, checks, provenance, fingerprints)

    @property
    def inputs(self) -> tuple[FeatureSpec, ...]:
        """What the members and the input checks read."""
        read = [member.system.features for member in self.ensemble.members]
        return tuple(dict.fromkeys([*read, self.input_checks.features]))

    @property
    def width(self) -> int:
        """The number of scores per clip."""
        return len(self.task.classes) or 1
