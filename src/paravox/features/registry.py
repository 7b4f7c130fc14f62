"""The table of feature sets, and the functions that work for any of them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import cast, get_args

import numpy as np

from paravox.errors import InputError, unknown
from paravox.features import encoders
from paravox.features.acoustic import Acoustic
from paravox.features.acoustic.timing import VOC_FRAME_S
from paravox.features.base import Feature, FeatureSet, FeatureSpec, OwnName, Precision
from paravox.features.contours import Contours
from paravox.features.envelope import Envelope
from paravox.features.network_inputs import NetworkInput
from paravox.features.spectrograms import Spectrogram
from paravox.features.voice import Voice
from paravox.options import VoiceOptions

FEATURE_SETS: dict[str, FeatureSet] = {
    row.name: row
    for row in (
        Acoustic("compare", ("functionals", "frames", "deltas")),
        Acoustic("egemaps", ("functionals", "frames")),
        Acoustic("gemaps", ("functionals", "frames")),
        Acoustic("voc", ("frames",), VOC_FRAME_S, frame_grid="voc"),
        Contours("contours"),
        Voice("voice", ("functionals", "frames"), frame_grid="voice", version=2),
        Spectrogram("lin"),
        Spectrogram("mel"),
        Envelope("envelope"),
        NetworkInput("waveform", width=1),
        NetworkInput("log-mel", width=40),
        NetworkInput("mfcc", width=39),
    )
}
OFFERED = tuple(name for name, row in FEATURE_SETS.items() if row.offered)
# Our nearest to openSMILE's sets, by their names in lower case and without punctuation.
_NEAREST_TO_OPENSMILE = {
    r"(emobase|emolarge|avec|mediaeval|compare(20)?1[36]).*": "compare",
    r"(is|interspeech)(20)?(09|1[0-3]).*": "compare",
    r"egemapsv?\d.*|prosody(acf|shs).*": "egemaps",
    r"gemapsv?\d.*": "gemaps",
}
VERSION = max(row.version for row in FEATURE_SETS.values())


def feature_set(name: str) -> FeatureSet:
    return name.own if isinstance(name, OwnName) else _named(name)


@cache
def _named(name: str) -> FeatureSet:
    """Return a row of the table or, for any other name, the pretrained encoder that it names."""
    if name in FEATURE_SETS:
        return FEATURE_SETS[name]
    base, _, suffix = name.partition(":")
    if base in FEATURE_SETS and (variant := FEATURE_SETS[base].variant(suffix)):
        return variant
    if encoders.claims(name) and not name.endswith(".conf"):
        return encoders.Encoder(name)
    raise unknown_set(name)


def unknown_set(name: str) -> InputError:
    if nearest := nearest_to_opensmile(name):
        return InputError(
            f"There is no feature set {name!r}. Of openSMILE's, Paravox has ComParE 2016 as "
            "'compare', eGeMAPS v02 as 'egemaps' and GeMAPS v01b as 'gemaps', but no older set. "
            f"The nearest is {nearest!r}."
        )
    return unknown("feature set", name, [*OFFERED, *encoders.NAMES])


def nearest_to_opensmile(name: str) -> str | None:
    """Return the set to take in its place, if `name` is a set or configuration of openSMILE's."""
    plain = re.sub(r"^.*[/\\]|(opensmile\.)?featureset\.|[\W_]", "", name.casefold())
    found = (own for names, own in _NEAREST_TO_OPENSMILE.items() if re.fullmatch(names, plain))
    return next(found, None)


def resolve(feature: Feature, precision: str | None = None) -> Feature:
    """Check a feature's name, level and extras, and pin it, in `precision` if it has the choice."""
    if precision not in (None, *get_args(Precision)):
        raise InputError(f"--precision is {precision!r}. Give {' or '.join(get_args(Precision))}.")
    name, level, _ = feature
    if level not in (known := feature_set(name).levels):
        raise InputError(f"{name} has no level {level!r}. Ask for {' or '.join(known)}.")
    name = feature_set(name).pin()
    if precision:
        name = feature_set(name).in_precision(cast(Precision, precision))
    return feature._replace(name=name)


def configured(features: Iterable[Feature], options: VoiceOptions) -> FeatureSpec:
    return tuple(
        one._replace(name=feature_set(one.name).configured(options).name) for one in features
    )


def require_use(features: Sequence[Feature], options: VoiceOptions) -> None:
    """Refuse options that none of the features takes."""
    given = [name for name, value in options.items() if value is not None]
    if given and all(one.configured(options) is one for one in sets_of(features)):
        raise InputError(
            f"--{given[0].replace('_', '-')} is a setting of the feature set voice, which is not "
            "in use. Leave it out, or add --features voice or --systems voice-svm."
        )


def reads_original_rate(feature: Feature) -> bool:
    """A signal is prepared at 16 kHz, so that is all that a prepared feature gets."""
    return feature_set(feature.name).reads_original_rate and not feature.preparation


def cautions(inputs: Mapping[FeatureSpec, np.ndarray]) -> frozenset[str]:
    """Return what the sets say of one clip's values."""
    found: set[str] = set()
    for spec, rows in inputs.items():
        for feature in spec:
            width = len(columns(feature))
            found.update(feature_set(feature.name).cautions(feature.level, rows[:, :width]))
            rows = rows[:, width:]
    return frozenset(found)


def sets_of(features: Iterable[Feature]) -> list[FeatureSet]:
    return [feature_set(feature.name) for feature in features]


def columns(feature: Feature) -> Sequence[str]:
    return feature_set(feature.name).columns(feature.level)


def shortest_s(features: Iterable[Feature]) -> float:
    """Return the duration of the shortest signal that gives all of these features."""
    return max(one.shortest_s for one in sets_of(features))


def check(features: Iterable[Feature], rate: int, samples: int = 0) -> None:
    for name, level, _ in features:
        feature_set(name).check(level, rate, samples)


def compute(
    signal: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
) -> list[np.ndarray]:
    """Return a float32 (rows, columns) array per feature."""
    arrays: dict[Feature, np.ndarray] = {}
    for prepare in dict.fromkeys(feature.preparation for feature in features):
        plain = {
            one: Feature(one.name, one.level) for one in features if one.preparation == prepare
        }
        computed = _compute(prepare(signal), rate, [*plain.values()], device)
        arrays |= {feature: computed[own] for feature, own in plain.items()}
    return [arrays[feature] for feature in features]


def _compute(
    signal: np.ndarray, rate: int, features: Sequence[Feature], device: str
) -> dict[Feature, np.ndarray]:
    arrays: dict[Feature, np.ndarray] = {}
    sources = [one.source for one in sets_of(features) if one.source]
    for kind, members in _by_class([*sources, *features]).items():
        given = arrays[kind.source] if kind.source else signal
        arrays.update(zip(members, kind.compute(given, rate, members, device), strict=True))
    return arrays


def can_stream(features: Sequence[Feature]) -> bool:
    first, *others = _by_class(features)
    return first.streams and not others and not any(one.preparation for one in features)


def stream(
    blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
) -> Iterator[tuple[list[np.ndarray], int]]:
    """Yield the next rows of features that `can_stream`, and the number of samples read so far."""
    samples = 0

    def counted() -> Iterator[np.ndarray]:
        nonlocal samples
        for block in blocks:
            samples += len(block)
            yield block

    for arrays in feature_set(features[0].name).stream(counted(), rate, features):
        yield arrays, samples


def features_of(specs: Iterable[FeatureSpec]) -> list[Feature]:
    return list(dict.fromkeys(feature for spec in specs for feature in spec))


def side_by_side(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Join the columns of several arrays, cut to the shortest."""
    if len(arrays) == 1:
        return arrays[0]
    rows = min(len(array) for array in arrays)
    return np.concatenate([array[:rows] for array in arrays], axis=1)


def _by_class(features: Iterable[Feature]) -> dict[type[FeatureSet], list[Feature]]:
    groups: dict[type[FeatureSet], list[Feature]] = {}
    for feature in dict.fromkeys(features):
        groups.setdefault(type(feature_set(feature.name)), []).append(feature)
    return groups
