"""A system, a recipe of several, and a recipe with a name."""

from dataclasses import dataclass, field, replace

from paravox.errors import InputError
from paravox.features import FeatureSpec, registry
from paravox.learners.base import Learner, Params
from paravox.systems.fusion import FUSION, Fusion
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
