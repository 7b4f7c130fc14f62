"""A model as a description in JSON and named arrays, and back.

The description only picks rows of the table of systems, or their learners, and gives values to
their settings. Nothing in it is imported or run.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar, get_type_hints

from paravox.audio.augmentation import CHANGES
from paravox.audio.preparation import Preparation
from paravox.audio.samples import LOWEST_RATE, RATE
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.features import VERSION, Feature, FeatureSpec
from paravox.inference.adaptation import Adaptation, AdaptationRecord
from paravox.inference.input_checks import InputChecks, Thresholds
from paravox.inference.model import SavedModel
from paravox.inference.ood import OodDetector
from paravox.inference.provenance import Provenance, TrainingFingerprints
from paravox.learners.base import State
from paravox.metrics.decisions import OperatingPoint
from paravox.systems.catalog import SAVED_SYSTEMS
from paravox.systems.detector import Detection, Detector
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.own import learner_of_kind
from paravox.systems.settings import settings_of, with_overrides
from paravox.systems.system import System
from paravox.tables.records import typed

FORMAT = 1

# A file holds every setting, so a changed default cannot reach it. A setting that is added later
# is entered here, as "Svm.kernel": "linear", with the value that does what older files expect.
ADDED_SETTINGS: dict[str, object] = {
    "AuDeep.recentre": False,
    "BagOfWords.recentre": False,
    "Fusion.calibrate": False,
    "PosteriorSvm.recentre": False,
    "RawGru.gammatone": False,
    "Robustness.changes": CHANGES,
    "Robustness.copies": 0,
    "Robustness.normalise": False,
    "Robustness.semitones": 0,
    "Robustness.trim": False,
    "Svm.recentre": False,
    "WindowCnn.patience": 100,
    "WindowCnn.pretrain_epochs": 10,
}

Record = TypeVar("Record")


class NewerError(Exception):
    """The description is well formed, but names something that this release lacks."""


@dataclass(frozen=True)
class MemberEntry:
    system: str
    description: str
    features: tuple[tuple[str, str], ...]
    settings: dict[str, Any]
    choice: dict[str, Any]
    temperature: float
    rating_range: tuple[float, float] | None
    learner: str | None  # Of a user's own system: the kind of learner. Others have their row's.

    def owner(self, place: int) -> str:
        """Return the prefix of its arrays. A user's name could be that of any other part."""
        return f"own/{place}" if self.learner else self.system


@dataclass(frozen=True)
class Description:
    format: int
    feature_version: int
    task: Task
    members: tuple[MemberEntry, ...]
    weights: dict[str, float]  # Empty without a fusion.
    fusion: dict[str, Any]
    fusion_temperature: float | None
    operating_point: OperatingPoint | None
    guard_features: tuple[tuple[str, str], ...]
    guard_preparation: Preparation | None
    guard_limits: Thresholds | None  # An events model has the last two fields in its place.
    trained_on: Provenance
    adapted_on: AdaptationRecord | None
    detection: Detection | None
    boundaries: MemberEntry | None


def to_state(model: SavedModel) -> tuple[Description, State]:
    ensemble, checks = model.ensemble, model.input_checks
    members, detector = tuple(map(_entry, ensemble.members)), model.detector
    description = Description(
        format=FORMAT,
        feature_version=VERSION,
        task=model.task,
        members=members,
        weights=dict(ensemble.weights),
        fusion=settings_of(ensemble.fusion),
        fusion_temperature=ensemble.temperature,
        operating_point=ensemble.operating_point,
        guard_features=_pairs(checks.features) if checks else (),
        guard_preparation=checks.features[0].preparation if checks else None,
        guard_limits=checks.thresholds if checks else None,
        trained_on=model.provenance,
        adapted_on=model.adaptation.record if model.adaptation else None,
        detection=detector.detection if detector else None,
        boundaries=_entry(detector.boundaries) if detector else None,
    )
    parts = {entry.owner(n): ensemble.members[n].state for n, entry in enumerate(members)}
    parts["roster"] = vars(model.fingerprints)
    if checks:
        parts["guard"] = vars(checks.detector)
    if detector:
        parts["boundaries"] = detector.boundaries.state
    if model.centres is not None:
        parts["outputs"] = {"centres": model.centres}
    if model.adaptation:
        parts |= {f"adapted/{name}": state for name, state in model.adaptation.states.items()}
    return description, {
        f"{owner}/{name}": array for owner, part in parts.items() for name, array in part.items()
    }


def from_state(about: object, arrays: State) -> SavedModel:
    """Rebuild a model from parsed JSON. Raises `ValueError` for what no release would write."""
    description: Description = typed(about, Description, "description")
    _check(description)
    if description.feature_version > VERSION:
        raise NewerError(f"version {description.feature_version} of the features")

    def part(owner: str) -> State:
        prefix = f"{owner}/"
        return {
            name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)
        }

    def record(kind: type[Record], owner: str) -> Record:
        if part(owner).keys() != get_type_hints(kind).keys():
            raise ValueError(f"the arrays of its {owner} are not the usual ones")
        return kind(**part(owner))

    members = tuple(_member(one, part(one.owner(n))) for n, one in enumerate(description.members))
    fusion = _settings(Fusion(), description.fusion, FUSION)
    checks = detector = None
    if description.detection and description.boundaries:
        boundaries = _member(description.boundaries, part("boundaries"))
        detector = Detector(description.detection, boundaries)
    elif limits := description.guard_limits:
        preparation = description.guard_preparation or Preparation()
        features = tuple(
            one._replace(preparation=preparation) for one in _input(description.guard_features)
        )
        checks = InputChecks(features, limits, record(OodDetector, "guard"))
    else:
        raise ValueError("description.guard_limits is missing")
    states = {
        entry.system: own
        for entry in description.members
        if (own := part(f"adapted/{entry.system}"))
    }
    ensemble = Ensemble(members, description.weights, fusion, description.fusion_temperature or 1)
    if point := description.operating_point:
        ensemble = replace(ensemble, operating_points={ensemble.output: point})
    return SavedModel(
        task=description.task,
        ensemble=ensemble,
        input_checks=checks,
        provenance=description.trained_on,
        fingerprints=record(TrainingFingerprints, "roster"),
        centres=part("outputs").get("centres"),
        adaptation=Adaptation(adapted, states) if (adapted := description.adapted_on) else None,
        detector=detector,
    )


def _entry(member: Member) -> MemberEntry:
    system = member.system
    return MemberEntry(
        system=system.name,
        description=system.description,
        features=_pairs(system.features),
        settings=system.settings,
        choice=dict(member.params),
        temperature=member.temperature,
        rating_range=member.rating_range,
        learner=None if system.name in SAVED_SYSTEMS else type(system.learner).__name__,
    )


def _member(entry: MemberEntry, state: State) -> Member:
    usual = _row(entry)
    own = {n: value for n, value in entry.settings.items() if n in settings_of(usual.robustness)}
    rest = {name: value for name, value in entry.settings.items() if name not in own}
    system = replace(
        usual,
        description=entry.description,
        features=_input(entry.features),
        learner=_settings(usual.learner, rest, entry.system),
        robustness=_settings(usual.robustness, own, entry.system),
    )
    return Member(system, state, tuple(entry.choice.items()), entry.temperature, entry.rating_range)


def _row(entry: MemberEntry) -> System:
    if entry.learner is None:
        if entry.system not in SAVED_SYSTEMS:
            raise NewerError(f"the system {entry.system!r}")
        return SAVED_SYSTEMS[entry.system]
    if (learner := learner_of_kind(entry.learner)) is None:
        raise NewerError(f"the learner {entry.learner!r}")
    return System(entry.system, (), learner, "", "")


def _pairs(features: FeatureSpec) -> tuple[tuple[str, str], ...]:
    return tuple((name, level) for name, level, _ in features)


def _input(pairs: tuple[tuple[str, Any], ...]) -> FeatureSpec:
    if not pairs:
        raise ValueError("a list of features is empty")
    return tuple(Feature(*pair) for pair in pairs)


def _settings(usual: Record, stored: dict[str, Any], owner: str) -> Record:
    """Return `usual` with every one of its settings replaced."""
    names = settings_of(usual)
    if strange := stored.keys() - names:
        raise NewerError(f"the setting {owner}.{min(strange)}")
    added = {}
    for name in names.keys() - stored:
        if (key := f"{type(usual).__name__}.{name}") not in ADDED_SETTINGS:
            raise ValueError(f"it lacks the setting {owner}.{name}")
        added[name] = ADDED_SETTINGS[key]
    try:
        return with_overrides(usual, stored | added, owner=owner)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None


def _check(description: Description) -> None:
    names, weights = [entry.system for entry in description.members], description.weights
    classes = description.task.classes
    if sorted(names) != sorted(weights or names[:1]) or not names:
        raise ValueError("its members are not those of its fusion")
    temperatures = [entry.temperature for entry in description.members]
    if min([*weights.values(), *temperatures, description.fusion_temperature or 1]) <= 0:
        raise ValueError("a weight or a temperature is not positive")
    if description.guard_limits and description.guard_limits.distance <= 0:
        raise ValueError("the limit of its warnings is not positive")
    point = description.operating_point
    if point and (len(classes) != 2 or point.positive not in (0, 1)):
        raise ValueError("its operating point is not between two classes")
    if (found := description.detection) and not (
        classes and 1 <= found.window_s <= 60 and LOWEST_RATE <= found.rate <= RATE
    ):
        raise ValueError("its windows are not those of a detector")
    sizes = description.trained_on.class_sizes
    if len(classes) == 1 or not len(classes) == len(set(classes)) == len(sizes):
        raise ValueError("its classes do not add up")
