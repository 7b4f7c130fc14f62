"""All that a trained model holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus import Corpus
from paravox.corpus.task import Task
from paravox.features import AudioStats, FeatureSpec
from paravox.inference.adaptation import Adaptation
from paravox.inference.input_checks import InputChecks
from paravox.inference.provenance import Provenance, TrainingFingerprints
from paravox.inference.shift import class_centres
from paravox.learners.base import Scores
from paravox.systems.dataset import Dataset
from paravox.systems.detector import Detector
from paravox.systems.ensemble import Ensemble, FeatureBatches

_CLIPS_PER_CENTRE = 200


@dataclass(frozen=True, eq=False)
class SavedModel:
    task: Task
    ensemble: Ensemble  # A fusion, or else one member.
    input_checks: InputChecks | None  # An events model is meant to hear any sound.
    provenance: Provenance
    fingerprints: TrainingFingerprints
    centres: np.ndarray | None = None  # The mean outputs of the training classes, to adapt by.
    adaptation: Adaptation | None = None
    detector: Detector | None = None  # Of an events model, whose ensemble scores windows.

    @classmethod
    def fitted(
        cls,
        ensemble: Ensemble,
        checks: InputChecks,
        dataset: Dataset,
        corpus: Corpus,
        stats: Sequence[AudioStats],
        seed: int,
        notes: Sequence[str],
    ) -> "SavedModel":
        """Join fitted systems with what is known of their training clips.

        `notes` are saved as they are, so they should name no speaker and no file.
        """
        provenance = Provenance.of(corpus, dataset, stats, seed, notes)
        fingerprints = TrainingFingerprints.of(corpus.clips, stats)
        if dataset.task.is_trace:  # The dataset has only each clip's mean.
            provenance = replace(provenance, rating_range=ensemble.members[0].rating_range)
            return cls(dataset.task, ensemble, checks, provenance, fingerprints)
        centres = training_centres(ensemble, dataset, np.arange(len(corpus)))
        return cls(dataset.task, ensemble, checks, provenance, fingerprints, centres)

    def scores(self, inputs: FeatureBatches) -> Scores:
        if self.adaptation:
            return self.adaptation.scores(self.ensemble, inputs)
        return self.ensemble.answer(inputs)

    @property
    def inputs(self) -> tuple[FeatureSpec, ...]:
        """What the members and the input checks read."""
        read = [member.system.features for member in self.ensemble.members]
        checked = [self.input_checks.features] if self.input_checks else []
        return tuple(dict.fromkeys([*read, *checked]))

    @property
    def width(self) -> int:
        """The number of scores per clip."""
        return len(self.task.classes) or 1


def training_centres(ensemble: Ensemble, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Return `class_centres` of an ensemble's own training clips, or of enough of them."""
    rows = dataset.in_order(rows)
    y = dataset.y(rows)
    by_class = [rows[y == number] for number in np.unique(y)] if dataset.task.classes else [rows]
    rows = np.concatenate([own[:: len(own) // _CLIPS_PER_CENTRE + 1] for own in by_class])
    return class_centres(ensemble.answer(dataset.inputs_of(rows)), dataset.y(rows))
