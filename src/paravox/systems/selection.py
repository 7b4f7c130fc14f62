"""From the names and settings that a user gave to a recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from paravox import features
from paravox.corpus.task import Task
from paravox.errors import InputError, require, unknown
from paravox.features import registry
from paravox.features.own import as_features
from paravox.options import TrainOptions, VoiceOptions
from paravox.systems.catalog import DEFAULT, EVENT_RECIPES, MIXED, PRESETS, SYSTEMS
from paravox.systems.fusion import FUSION
from paravox.systems.operating_point import FalseAlarms
from paravox.systems.settings import settings_of, with_overrides
from paravox.systems.system import Recipe, System

ALL = "all"

Selection = str | Sequence[str | System] | None  # Names, and a user's own systems.


def select(
    names: Selection = None,
    *,
    epochs: int | None = None,
    settings: Mapping[str, object] | None = None,
    precision: str | None = None,
    for_events: bool = False,
) -> Recipe:
    """Return the recipe, once all that it needs is known to be installed.

    One preset keeps its own fusion; a list fuses everything in it. `settings` has keys such as
    "compare-svm.C", or "all.trim" for every system.
    """
    recipe, *others = _recipes([names] if isinstance(names, str) else names or (), for_events)
    if others:
        systems: dict[str, System] = {}
        for system in (system for one in (recipe, *others) for system in one.systems):
            systems.setdefault(system.name, system)
        recipe = Recipe(tuple(systems.values()), fused=tuple(systems))

    changes: dict[str, dict[str, object]] = {system.name: {} for system in recipe.systems}
    for system in recipe.systems:
        if epochs is not None and "epochs" in settings_of(system.learner):
            changes[system.name]["epochs"] = epochs
    if recipe.fused:
        changes[FUSION] = {}
    changes[ALL] = {}
    owners = {name.casefold(): name for name in changes}
    for key, value in (settings or {}).items():
        owner, _, setting = key.strip().rpartition(".")
        if not owner or not setting:
            raise InputError(f"The setting {key!r} names no system. Write SYSTEM.SETTING=VALUE.")
        if owner.casefold() not in owners:
            raise unknown("system in this run named", owner, changes)
        changes[owners[owner.casefold()]][setting] = value

    return Recipe(
        tuple(
            _ready(system, changes[ALL] | changes[system.name], precision)
            for system in recipe.systems
        ),
        recipe.fused,
        with_overrides(recipe.fusion, changes.get(FUSION, {}), owner=FUSION),
    )


def configure(recipe: Recipe, options: VoiceOptions) -> Recipe:
    """Give the features their settings, which then belong to their names."""
    registry.require_use([one for system in recipe.systems for one in system.features], options)
    systems = (
        replace(s, features=registry.configured(s.features, options)) for s in recipe.systems
    )
    return replace(recipe, systems=tuple(systems))


def check_task(recipe: Recipe, task: Task) -> Recipe:
    """Refuse ratings to whatever rests on class probabilities, and fuse them by their mean."""
    if task.classes:
        return recipe
    if unable := [one.name for one in recipe.systems if not one.learner.supports_regression]:
        raise InputError(
            f"{unable[0]} rests on class probabilities, so it cannot learn ratings. "
            "Leave it out of --systems."
        )
    if task.is_trace:
        _check_traces(recipe)
    if recipe.fusion.rule == "vote":
        raise InputError("Ratings cannot be fused by vote. Use the rule 'sum'.")
    return replace(recipe, fusion=replace(recipe.fusion, rule="sum", calibrate=False))


def with_false_alarms(recipe: Recipe, task: Task, options: TrainOptions) -> Recipe:
    false_alarms = FalseAlarms.of(task, options)
    if false_alarms and recipe.fused and recipe.fusion.rule == "vote":
        raise InputError("A vote has no score for --false-alarms. Use --set fusion.rule=sum.")
    return replace(recipe, false_alarms=false_alarms)


def _check_traces(recipe: Recipe) -> None:
    for one in recipe.systems:
        if not one.learner.supports_traces:
            raise InputError(f"{one.name} cannot learn ratings over time. Use --systems cnn-lstm.")
        if one.robustness.trim or one.robustness.copies_for(1):
            raise InputError("Traces are learnt from the clips as they are. Set no trim or copies.")


def _recipes(given: Sequence[str | System], for_events: bool) -> list[Recipe]:
    named = _for_events if for_events else _named
    recipes: dict[str, Recipe] = {}
    for one in given:
        if isinstance(one, str):
            recipes |= {name: named(name) for name in one.replace(",", " ").casefold().split()}
        elif one.name.casefold() in recipes:
            raise InputError(f"Two systems are named {one.name!r}. Give each a name of its own.")
        else:
            recipes[one.name.casefold()] = Recipe((one,))
    return [*recipes.values()] or [named(DEFAULT)]


def _for_events(name: str) -> Recipe:
    """A window's edges are no clip's, so nothing is trimmed, and all learn from mixtures."""
    if name in EVENT_RECIPES:
        return EVENT_RECIPES[name]
    recipe = _named(name)
    return replace(recipe, systems=tuple(replace(s, robustness=MIXED) for s in recipe.systems))


def _named(name: str) -> Recipe:
    if name in SYSTEMS:
        return Recipe((SYSTEMS[name],))
    if name in PRESETS:
        return PRESETS[name].recipe
    if nearest := registry.nearest_to_opensmile(name):
        system = "compare-svm" if nearest == "compare" else "egemaps-svm"
        raise InputError(
            f"There is no system {name!r}. The nearest feature set is {nearest!r}: "
            f"try --systems {system}."
        )
    raise unknown("system or preset", name, [*PRESETS, *SYSTEMS])


def _ready(system: System, changes: dict[str, object], precision: str | None) -> System:
    if "features" in changes and system.features[0].level == "functionals":
        spec = as_features(changes.pop("features"))
        names = " and ".join(feature.name for feature in spec)
        description = f"{system.description}, with {names} as its features instead"
        system = replace(system, features=spec, description=description)
    for module in system.needs:
        require(module, system.name)
    resolved = tuple(features.resolve(feature, precision) for feature in system.features)
    return replace(system, features=resolved).with_settings(changes)
