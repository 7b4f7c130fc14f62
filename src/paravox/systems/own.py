"""Systems that a user has put together: what they are made of, and what they cannot do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from paravox.corpus.task import Task
from paravox.errors import InputError, unknown
from paravox.features import FeatureSpec, feature_set
from paravox.features.own import as_features, own_sets, tables_of
from paravox.features.registry import sets_of
from paravox.learners.base import Learner
from paravox.learners.estimator import Estimator
from paravox.learners.estimator.linear import why_not_linear
from paravox.learners.estimator.parts import spelled, tags_of, values_of
from paravox.systems.catalog import SYSTEMS
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.robustness import Robustness
from paravox.systems.settings import settings_of, with_overrides
from paravox.systems.system import Recipe, System
from paravox.text import listing

# Learners with a name of their own: a system that has each, and its description.
LEARNERS = {
    "lda": ("whisper-lda", "linear discriminants"),
    "svm": ("compare-svm", "a linear SVM"),
    "boaw": ("boaw-svm", "a linear SVM with a bag of audio words"),
}
_CHECKED_CLIPS = 500


def own_system(name: str, features: object, learner: Any, grid: Any, encoding: str) -> System:
    grid = {} if grid is None else grid
    if isinstance(learner, str | Learner):
        row, described = _row_with(learner)
        spec = _for_learner(as_features(features, row.features[0].level, encoding), row)
        system = System(name, spec, _with_grid(row.learner, grid, name), "", "", row.cost)
    else:
        estimator = _estimator(learner, grid, name)
        described = spelled(learner) + (", after standardising," if estimator.standardises else "")
        system = System(name, as_features(features, encoding=encoding), estimator, "", "")
        if any(values_of(learner, "cv")) or type(learner).__name__.endswith("CV"):
            note = "Its own cross-validation does not keep speakers apart, as `grid` would."
            system = replace(system, notes=(note,))
    sets_of(system.features)  # Refuses a name that is none.
    read = " and ".join(feature.name for feature in system.features)
    return replace(system, description=f"{described} on {read}")


def check_own(recipe: Recipe, task: Task, *, to_save: bool) -> Recipe:
    """Refuse, before the work, what would only fail after it. Tell estimators their task."""
    systems = []
    for system in recipe.systems:
        if (tables := tables_of(system.features)) and system.robustness != Robustness():
            raise InputError(
                f"{system.name} reads {tables[0].name}, which can be neither trimmed nor changed "
                "as audio can. Turn its settings trim, normalise and copies off."
            )
        if isinstance(system.learner, Estimator):
            _check_task(system.name, system.learner, task)
            learner = replace(system.learner, task=task)
            balanced = ", with balanced classes" if task.classes and learner.equal_priors else ""
            system = replace(system, learner=learner, description=system.description + balanced)
        if to_save and (reason := _why_unsaveable(system)):
            raise InputError(f"{system.name} can be evaluated, but not saved: {reason}")
        systems.append(system)
    return replace(recipe, systems=tuple(systems))


def as_arrays(ensemble: Ensemble, dataset: Dataset) -> Ensemble:
    """Put plain arrays in the place of each fitted estimator."""

    def plain(member: Member) -> Member:
        if not isinstance(learner := member.system.learner, Estimator):
            return member
        x = dataset.inputs[member.system.features]
        checked = x.take(slice(0, None, len(x) // _CHECKED_CLIPS + 1))
        state = learner.to_arrays(member.state, checked)
        return replace(member, system=replace(member.system, learner=Estimator()), state=state)

    return replace(ensemble, members=tuple(map(plain, ensemble.members)))


def learner_of_kind(kind: str) -> Learner | None:
    """Return a learner by the name of its class, which is how a model file names it."""
    known = [*(system.learner for system in SYSTEMS.values()), Estimator()]
    return next((one for one in known if type(one).__name__ == kind), None)


def _row_with(learner: str | Learner) -> tuple[System, str]:
    """Return a row of the catalogue that has this learner, and the learner in words."""
    if isinstance(learner, Learner):
        row = next((s for s in SYSTEMS.values() if isinstance(learner, type(s.learner))), None)
        return replace(row or SYSTEMS["compare-svm"], learner=learner), type(learner).__name__
    name = learner.strip().casefold()
    row_name, described = LEARNERS.get(name, (name, f"the learner of {name}"))
    if row_name not in SYSTEMS:
        raise unknown("learner", learner, [*LEARNERS, *SYSTEMS])
    return SYSTEMS[row_name], described


def _for_learner(spec: FeatureSpec, row: System) -> FeatureSpec:
    """Refuse frames that a row's learner cannot take."""
    usual = row.features[0]
    if usual.level == "functionals":
        return spec
    if own := own_sets(spec):
        raise InputError(
            f"The learner of {row.name} reads frames, but {own[0].name} gives one vector per clip. "
            "Use 'lda', 'svm' or an estimator."
        )
    # Some learners count time in frames, and some are built on the one set that they read.
    is_bound = "frames_per_second" in row.settings or not feature_set(usual.name).offered
    sets = sets_of([*spec, usual] if is_bound else spec)
    if len({one.frame_grid if one.offered else one.name for one in sets}) > 1:
        raise InputError(
            f"The learner of {row.name}, which reads {usual.name}, cannot take the frames of "
            f"{' and '.join(one.name for one in spec)}: they do not line up. Choose another."
        )
    return spec


def _with_grid(learner: Learner, grid: Any, name: str) -> Learner:
    """Our learners try the values of a setting that is a tuple. Any other takes one value."""
    if not isinstance(grid, Mapping):
        raise InputError(f"{name}: the grid is {grid!r}. Give a dict, such as {{'C': [0.1, 1]}}.")
    settings, changes = settings_of(learner), dict(grid)
    tuned = [setting for setting, usual in settings.items() if isinstance(usual, list)]
    for setting, values in grid.items():
        if setting in settings.keys() - tuned and isinstance(values, list | tuple):
            if len(values) != 1:
                raise InputError(
                    f"{name}: its learner chooses among values of {listing(tuned) or 'nothing'}. "
                    f"Give {setting} one value, and make a system for each of the others."
                )
            (changes[setting],) = values
    return with_overrides(learner, changes, owner=name)


def _estimator(learner: Any, grid: Any, name: str) -> Estimator:
    if isinstance(learner, type):
        raise InputError(f"{name}: the learner is a class. Give an instance: {learner.__name__}().")
    methods = "fit", "predict", "get_params", "set_params"
    if lacking := [method for method in methods if not hasattr(learner, method)]:
        raise InputError(
            f"{name}: the learner {spelled(learner)} has no {listing(lacking)}. Give a classifier "
            f"or a regressor derived from scikit-learn's BaseEstimator, or {listing(LEARNERS)}."
        )
    estimator = Estimator(learner, grid)
    try:
        if not estimator.candidates:
            raise ValueError("The grid is empty.")
    except (TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(f"{name}: {error}") from None
    return estimator


def _check_task(name: str, learner: Estimator, task: Task) -> None:
    wanted, label = ("classifier", "classes") if task.classes else ("regressor", "ratings")
    for estimator in learner.candidates.values():
        if (tags := tags_of(estimator)) and tags.estimator_type not in (None, wanted):
            raise InputError(
                f"{name}: {spelled(estimator)} is a {tags.estimator_type}, but {task.label} is "
                f"read as {label}. Give a {wanted}, or name the other task."
            )


def _why_unsaveable(system: System) -> str | None:
    learner = system.learner
    if tables := tables_of(system.features):
        return (
            f"a model must compute its features for new recordings, and {tables[0].name} holds "
            "them only for these. Train on a built-in set."
        )
    pickled = "would take a pickle, which can run code when the model is opened."
    if functions := own_sets(system.features):
        return f"{functions[0].name} {pickled} Train on a built-in set."
    if isinstance(learner, Estimator):
        part = next(filter(None, map(why_not_linear, learner.candidates.values())), None)
    else:
        part = None if learner.cached else type(learner).__name__  # Only ours are cached.
    if part:
        return (
            f"{part} {pickled} Paravox's learners and scikit-learn's linear models are saved as "
            "arrays, the latter also behind its scalers, PCA, SimpleImputer and feature selection."
        )
    return None
