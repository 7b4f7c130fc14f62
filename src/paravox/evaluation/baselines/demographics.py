"""Age and sex: patients often differ from controls in these, and both can be heard."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus import Clip
from paravox.corpus.task import Task
from paravox.evaluation.results import DEMOGRAPHICS
from paravox.features import Feature, FeatureBatch
from paravox.learners.lda import ShrinkageLda
from paravox.learners.svm import Svm
from paravox.systems.dataset import Dataset
from paravox.systems.system import Recipe, System
from paravox.tables.cells import NO_NUMBER, number, one_spelling, with_decimal_points
from paravox.tables.table import column_key
from paravox.text import significant

# Whole names only: "age at onset" is known of patients alone, and "stage" is no age.
_WHOSE = "(speaker|subject|patient|participant)?"
_IN_UNITS = "(in)?(years|yrs|y|months|weeks|days)"
_TRAITS = {
    "age": rf"{_WHOSE}(age|âge|alter|edad)\W?({_IN_UNITS}|group|range)?\W?",
    "sex": rf"{_WHOSE}(sex|gender|sexe|sexo|geschlecht)(\W?(m/f|f/m)\W?)?",
}
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Trait:
    """One column: for each clip a number, or else a category. Unknown is NaN, or empty."""

    name: str
    values: np.ndarray

    @classmethod
    def read(cls, name: str, cells: list[str], *, may_be_numbers: bool) -> "Trait":
        cells = ["" if cell.lower() in NO_NUMBER else cell for cell in cells]
        numbers = np.array([*map(number, with_decimal_points(cells, commas_expected=True))], float)
        if may_be_numbers and np.isfinite(numbers).sum() > np.count_nonzero(cells) / 2:
            return cls(name, numbers)
        return cls(name, np.array(one_spelling(cells)))

    @property
    def is_number(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.values) if self.is_number else self.values != ""

    def inputs(self) -> np.ndarray:
        """Return a (clips, columns) array: the number, or a flag for each category."""
        if self.is_number:
            return self.values[:, None]
        return np.where(self.known[:, None], self.values[:, None] == self._commonest(), np.nan)

    def summary(self, rows: np.ndarray) -> str:
        """Describe some clips, such as "a mean age of 59.2" or "55 % male"."""
        if not len(values := self.values[rows[self.known[rows]]]):
            return f"no known {self.name}"
        if self.is_number:
            return f"a mean {self.name} of {significant(values.mean())}"
        usual = self._commonest()[0]
        return f"{100 * np.mean(values == usual):.0f} % with {self.name} {usual!r}"

    def _commonest(self) -> list[str]:
        counts = Counter(self.values[self.known].tolist())
        return sorted(counts, key=lambda value: (-counts[value], value))[:_MOST_CATEGORIES]


def traits(clips: Sequence[Clip], task: Task) -> list[Trait]:
    """Return the age and the sex, where every corpus gives them, they vary, and are no label."""
    one_per_corpus, found = {clip.corpus: clip for clip in clips}, []
    for kind, pattern in _TRAITS.items():
        names = {corpus: _column(clip, pattern) for corpus, clip in one_per_corpus.items()}
        if all(names.values()) and not re.fullmatch(pattern, column_key(task.label)):
            cells = [clip.columns.get(names[clip.corpus], "") for clip in clips]
            trait = Trait.read(names[clips[0].corpus], cells, may_be_numbers=kind == "age")
            if len(np.unique(trait.values[trait.known])) > 1:
                found.append(trait)
    return found


def _column(clip: Clip, pattern: str) -> str:
    return next((name for name in clip.columns if re.fullmatch(pattern, column_key(name))), "")


def with_demographics(
    recipe: Recipe, dataset: Dataset, clips: Sequence[Clip]
) -> tuple[Recipe, Dataset]:
    """Add a baseline that knows only the traits, if there are any."""
    if not (found := traits(clips, dataset.task)):
        return recipe, dataset
    description = f"a linear model of {' and '.join(trait.name for trait in found)} alone"
    learner = ShrinkageLda() if dataset.task.classes else Svm(C=(0.1, 1.0))
    system = System(DEMOGRAPHICS, (Feature(DEMOGRAPHICS),), learner, description, "", cost=0.1)
    rows = FeatureBatch.of(np.hstack([trait.inputs() for trait in found]))
    inputs = {**dataset.inputs, system.features: rows}
    return replace(recipe, systems=(*recipe.systems, system)), replace(dataset, inputs=inputs)
