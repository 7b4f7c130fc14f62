"""A trained model, as Python users hold it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paravox.corpus import Corpus
from paravox.features import Profile, extract_inputs
from paravox.report.tables.output import _destination as destination
from paravox.runtime import Runtime
from paravox.systems.ensemble import Ensemble
from paravox.systems.material import Material
from paravox.systems.saved import file, guard
from paravox.systems.saved.model import SavedModel
from paravox.systems.saved.provenance import Provenance, Roster
from paravox.systems.saved.readiness import check_ready


@dataclass(frozen=True, eq=False)
class Model:
    """It never changes, so any number of threads may call it at once."""

    saved: SavedModel

    @classmethod
    def trained(
        cls,
        ensemble: Ensemble,
        material: Material,
        corpus: Corpus,
        profiles: Sequence[Profile],
        *,
        seed: int,
        runtime: Runtime,
        notes: Sequence[str] = (),
    ) -> "Model":
        """Join fitted systems with what is known of their training clips.

        `notes` are saved as they are, so they should name no speaker and no file.
        """
        inputs = material.inputs
        if guard.FEATURES not in inputs:
            inputs = extract_inputs(corpus.clips, [guard.FEATURES], runtime)
        fitted = guard.Guard.fit(inputs[guard.FEATURES].matrix(), profiles, material.groups)
        provenance = Provenance.of(corpus, material, seed, notes)
        roster = Roster.of(corpus.clips, profiles)
        return cls(SavedModel(material.task, ensemble, fitted, provenance, roster))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model as one file, which appears whole or not at all."""
        with destination(Path(path)) as output:
            output.write(file.to_bytes(self.saved))
        return Path(path)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `train` saved. Nothing in the file can run code."""
    saved = file.read(Path(path))
    check_ready(saved, Path(path))
    return Model(saved)
