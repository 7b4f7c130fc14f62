"""A system of the user's own features and learner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from paravox.api.arguments import argument_text
from paravox.errors import InputError
from paravox.evaluation.results import BASELINES
from paravox.learners.estimator.parts import spelled
from paravox.systems import system
from paravox.systems.catalog import PRESETS, SAVED_SYSTEMS
from paravox.systems.fusion import FUSION
from paravox.systems.own import own_system
from paravox.systems.selection import ALL


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """Your own features and learner, for `evaluate` and `train` in place of a system's name.

    It gets the folds, tuning, calibration, intervals, fusion and report of the built-in systems.
    `train` saves Paravox's learners and scikit-learn's linear models, on built-in sets.

    Args:
        name: What the results call it.
        features: A feature set's name; a table's path or a DataFrame, with a row per clip that is
            matched by `file` and any `start` and `end`; a function of a clip's 16 kHz samples (and
            their rate, if it takes one) that returns numbers or a dict of them; or a list of
            these, which are joined.
        learner: "lda", "svm", "boaw", the name of a system to take the learner of, or any
            scikit-learn classifier or regressor. An estimator gets standardised features, and a
            pipeline gets them as they are.
        grid: The values to choose among on held-out speakers, such as `{"C": [0.1, 1, 10]}`.
        encoding: The text encoding of a table.

    >>> from sklearn.linear_model import LogisticRegression
    >>> System("mine", ["egemaps", "voice"], LogisticRegression(), grid={"C": [0.1, 1]})
    paravox.System('mine', ['egemaps', 'voice'], LogisticRegression(), grid={'C': [0.1, 1]})
    """

    name: str
    features: Any
    learner: Any = "lda"
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    _: KW_ONLY
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        name = self.name
        if not isinstance(name, str) or not name.isprintable() or name != name.strip() or not name:
            raise InputError(f"A system is named {name!r}. Give a short text, such as 'mine'.")
        if name.casefold() in {*SAVED_SYSTEMS, *PRESETS, *BASELINES, FUSION, ALL}:
            raise InputError(f"{name!r} is one of Paravox's own names. Give the system another.")
        _built(self)  # So that a mistake shows where it was made.

    def __repr__(self) -> str:
        given = [repr(self.name), argument_text(self.features), spelled(self.learner)]
        given += [f"grid={spelled(self.grid)}"] if self.grid else []
        given += [f"encoding={self.encoding!r}"] if self.encoding != "utf-8" else []
        return f"paravox.System({', '.join(given)})"


Systems = str | System | Sequence[str | System] | None


def chosen(systems: Systems) -> list[str | system.System]:
    """Return the names as they are, and each `System` as its parts stand now."""
    if systems is None:
        return []
    is_list = isinstance(systems, Iterable) and not isinstance(systems, str)
    found = list(systems) if is_list else [systems]  # type: ignore[arg-type]
    if strange := [one for one in found if not isinstance(one, str | System)]:
        raise InputError(
            f"Expected a system's name, but got a {type(strange[0]).__name__}. For a learner of "
            "your own, give paravox.System(name, features, learner)."
        )
    return [_built(one) if isinstance(one, System) else str(one) for one in found]


def _built(own: System) -> system.System:
    return own_system(own.name, own.features, own.learner, own.grid, own.encoding)
