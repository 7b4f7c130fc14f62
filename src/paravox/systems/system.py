"""A system, a recipe of several, and a recipe with a name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from paravox.errors import InputError, unknown
from paravox.features import FeatureSpec, registry
from paravox.learners.base import Learner, Params
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.operating_point import FalseAlarms
from paravox.systems.robustness import Robustness
from paravox.systems.settings import settings_of, with_overrides
from paravox.text import listing


@dataclass(frozen=True)
class System:
    name: str
    features: FeatureSpec
    learner: Learner
    description: str
    source: str
    # CPU seconds to learn from one hour of audio once, or for one epoch. It only feeds estimates.
    cost: float = 1.0
    # What a paper refits with under the official protocol, whatever did best on devel.
    official_params: Params | None = None
    robustness: Robustness = field(default_factory=Robustness)
    notes: tuple[str, ...] = ()  # Sentences for the report.

    def __post_init__(self) -> None:
        # The features carry the preparation, so that no road to them can leave it out.
        preparation = self.robustness.preparation
        prepared = tuple(one._replace(preparation=preparation) for one in self.features)
        object.__setattr__(self, "features", prepared)

    @property
    def settings(self) -> dict[str, Any]:
        """All that `--set` can change but the features, as JSON holds it."""
        return settings_of(self.learner) | settings_of(self.robustness)

    def with_settings(self, changes: Mapping[str, object]) -> "System":
        if strange := [n for n in changes if n.casefold() not in map(str.casefold, self.settings)]:
            raise unknown("setting", strange[0], self.settings, where=self.name)
        own = {n: v for n, v in changes.items() if n.casefold() in settings_of(self.robustness)}
        rest = {name: value for name, value in changes.items() if name not in own}
        return replace(
            self,
            learner=with_overrides(self.learner, rest, owner=self.name),
            robustness=with_overrides(self.robustness, own, owner=self.name),
        )

    @property
    def needs(self) -> tuple[str, ...]:
        """The modules that its learner and its features take beyond the base install."""
        sets = registry.sets_of(self.features)
        return (*self.learner.needs, *(module for one in sets for module in one.needs))


@dataclass(frozen=True)
class Recipe:
    """The systems to fit, and those of them whose scores are fused."""

    systems: tuple[System, ...]
    fused: tuple[str, ...] = ()
    fusion: Fusion = field(default_factory=Fusion)
    false_alarms: FalseAlarms | None = None

    @property
    def output(self) -> str | None:
        """The system that answers, and that a model saves. A comparison has none."""
        if self.fused:
            return FUSION
        return self.systems[0].name if len(self.systems) == 1 else None

    def deployed_only(self) -> "Recipe":
        """Return the recipe without the systems that are only there to be compared."""
        if self.output is None:
            names = listing(system.name for system in self.systems)
            raise InputError(
                "These systems are a comparison, with no fusion, so there is no one model to "
                f"save. Name one of them, or several to fuse: {names}."
            )
        needed = self.fused or (self.output,)
        return replace(self, systems=tuple(s for s in self.systems if s.name in needed))


@dataclass(frozen=True)
class Preset:
    recipe: Recipe
    description: str
    source: str = ""
