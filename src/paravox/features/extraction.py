"""Rows of features with their times, as `extract` gives them."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from paravox.audio import RATE, Recording
from paravox.audio.cutting import Cutting
from paravox.errors import InputError, NoSpeechError
from paravox.features import registry
from paravox.features.base import Feature, Level
from paravox.features.cautions import Caution
from paravox.features.high_pitch import may_be_halved, pitch_column, pitch_is_above
from paravox.features.pipeline import Batch, Failure, Pipeline
from paravox.features.registry import OFFERED, columns, feature_set, sets_of, side_by_side
from paravox.features.segment import Segment
from paravox.features.speech import cutting_of
from paravox.options import FeatureOptions, VoiceOptions, pick
from paravox.runtime import Runtime


class FeatureRows(NamedTuple):
    """Successive rows of one recording, from `iter_extract`.

    Attributes:
        recording: Where they come from. Its `file` is the name that was given.
        starts: Where each row starts, in seconds from the start of the file.
        ends: Where each ends.
        values: The features, of shape (rows, columns).
        columns: Their names.
        error: Why this is one empty row, if it is.
        cautions: Why some of the values are no measurements.
    """

    recording: Recording
    starts: np.ndarray
    ends: np.ndarray
    values: np.ndarray
    columns: Sequence[str]
    error: InputError | None = None
    cautions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ExtractionConfig:
    """What `extract` is asked for, checked before any work starts."""

    features: tuple[Feature, ...]  # All of one level, and with the same rows.
    cutting: Cutting | None = None
    rate: int | None = RATE  # None: each recording's own.

    @classmethod
    def of(cls, given: FeatureOptions) -> "ExtractionConfig":
        options = pick(FeatureOptions, given)
        features = _features(options["features"], options["level"], options["precision"])
        cutting = cutting_of(options)
        sample_rate = options["sample_rate"]
        if cutting and features[0].level != "functionals":
            flag = "--split" if options["split"] else "--window"
            raise InputError(
                f"{flag} gives functionals along a recording, but {features[0].name} is asked "
                f"for as {features[0].level}, which run along it already. Leave {flag} out."
            )
        if str(sample_rate) not in ("native", str(RATE)):
            raise InputError(
                f"--sample-rate is {sample_rate}. Audio is analysed at {RATE} Hz or, given "
                "'native', at its own rate. In Python, an array's own rate is sampling_rate=."
            )
        registry.require_use(features, voice := pick(VoiceOptions, options))
        features = registry.configured(features, voice)
        native = sample_rate == "native" or all(map(registry.reads_original_rate, features))
        if native and (fixed := [one for one in sets_of(features) if one.rates == (RATE, RATE)]):
            raise InputError(f"{fixed[0].name} works at {RATE} Hz. Leave --sample-rate out.")
        return cls(features, cutting, None if native else RATE)

    @property
    def level(self) -> Level:
        return self.features[0].level

    @property
    def columns(self) -> tuple[str, ...]:
        return joined_columns(self.features)


@lru_cache(maxsize=32)
def joined_columns(features: tuple[Feature, ...]) -> tuple[str, ...]:
    """Return the names of sets side by side. A name that several have becomes `set:name`."""
    uses = Counter(name for feature in features for name in columns(feature))
    return tuple(
        name if uses[name] == 1 else f"{feature.name}:{name}"
        for feature in features
        for name in columns(feature)
    )


def _features(
    sets: str | Iterable[str], level: str | None, precision: str | None
) -> tuple[Feature, ...]:
    names = [name.strip() for name in (sets.split(",") if isinstance(sets, str) else sets)]
    names = [name.lower() if name.lower() in OFFERED else name for name in names if name]
    if not names:
        raise InputError(f"Name a feature set: {', '.join(OFFERED)} or a pretrained encoder.")
    chosen = [feature_set(name) for name in names]
    for one in chosen:
        if not one.offered:
            raise registry.unknown_set(one.name)
    if level is None:  # The first that all sets have; if there is none, `resolve` says so.
        usual = chosen[0].levels
        level = next((own for own in usual if all(own in one.levels for one in chosen)), usual[0])
    resolved = [registry.resolve(Feature(name, cast(Level, level)), precision) for name in names]
    if precision == "int8" and resolved == [registry.resolve(one, "float32") for one in resolved]:
        raise InputError(
            f"--precision int8 is for Whisper, not for {' or '.join(names)}. Leave it out."
        )
    if level != "functionals" and len({one.frame_grid for one in chosen}) > 1:
        raise InputError(
            f"The {level} of {' and '.join(names)} do not line up in time. Extract them one by one."
        )
    return tuple(dict.fromkeys(resolved))


def extract_rows(
    recordings: Sequence[Recording], config: ExtractionConfig, runtime: Runtime
) -> Iterator[FeatureRows]:
    return chain.from_iterable(extract_batches(recordings, config, runtime, list))


def extract_batches(
    recordings: Sequence[Recording],
    config: ExtractionConfig,
    runtime: Runtime,
    finish: Callable[[list[FeatureRows]], Batch],
) -> Iterator[Batch]:
    """Yield `finish` of each batch of rows. The workers run it, so it may be costly."""
    streams = config.level != "functionals" and registry.can_stream(config.features)
    pipeline = Pipeline(
        partial(_rows, config),
        "Extracting features",
        config.features,
        config.rate,
        config.cutting,
        partial(_streamed_rows, config) if streams else None,
    )
    return pipeline.batches(recordings, runtime, partial(_finished, config, finish))


def frames_and_functionals(
    recording: Recording, config: ExtractionConfig, runtime: Runtime
) -> tuple[FeatureRows, FeatureRows]:
    """Return both levels of the first set, from one analysis."""
    both = [config.features[0]._replace(level=level) for level in ("frames", "functionals")]

    def work(segment: Segment) -> list[FeatureRows]:
        arrays = segment.features(both)
        return [_timed(replace(config, features=(f,)), segment, {f: arrays[f]}) for f in both]

    (found,) = Pipeline(work, "Extracting features", both, config.rate).results(
        [recording], runtime
    )
    if isinstance(found, Failure):
        raise found.error
    return found[0], found[1]


def _rows(config: ExtractionConfig, segment: Segment) -> FeatureRows:
    return _timed(config, segment, segment.features(config.features))


def _timed(
    config: ExtractionConfig, segment: Segment, arrays: dict[Feature, np.ndarray]
) -> FeatureRows:
    values, recording = side_by_side([*arrays.values()]), segment.recording
    cautions = _cautions(arrays.items(), segment.clipped, segment.pitch_is_above)
    if config.level == "functionals":
        starts, ends = np.array(segment.span)[:, None]
        return FeatureRows(recording, starts, ends, values, config.columns, None, cautions)
    rows = _frames(config, recording, values, 0, segment.samples or 0, segment.rate or 0)
    return rows._replace(cautions=cautions) if cautions else rows


def _streamed_rows(
    config: ExtractionConfig, whole: Segment, blocks: Iterable[np.ndarray], rate: int
) -> Iterator[tuple[FeatureRows, float]]:
    waiting: list[np.ndarray] = []
    recording, first = whole.recording, 0
    latest: deque[np.ndarray] = deque(maxlen=1)  # About the audio behind the rows at hand.
    is_above = partial(pitch_is_above, blocks=latest, rate=rate)

    def kept(block: np.ndarray) -> np.ndarray:
        latest.append(block)
        return block

    for arrays, samples in registry.stream(map(kept, blocks), rate, config.features):
        if any(len(rows) for rows in waiting):  # One set has run ahead of another.
            arrays = [np.concatenate(pair) for pair in zip(waiting, arrays, strict=True)]
        values = side_by_side(arrays)
        waiting = [rows[len(values) :] for rows in arrays]
        if len(values):
            cautions = _cautions(zip(config.features, arrays, strict=True), whole.clipped, is_above)
            rows = _frames(config, recording, values, first, samples, rate)
            yield rows._replace(cautions=cautions), rows.ends[-1] - recording.start
            first += len(values)


def _cautions(
    arrays: Iterable[tuple[Feature, np.ndarray]], clipped: bool, is_above: Callable[[float], bool]
) -> frozenset[str]:
    found: set[str] = {Caution.CLIPPED} if clipped else set()
    for feature, values in arrays:
        found |= registry.cautions({(feature,): values})
        if column := pitch_column(feature):
            if not (pitch_hz := column.upper_hz(values)):
                found.add(Caution.NO_VOICE)
            elif may_be_halved(pitch_hz, column.ceiling_hz) and is_above(column.ceiling_hz):
                found.add(Caution.HIGH_PITCH)
    return frozenset(found)


def _frames(
    config: ExtractionConfig,
    recording: Recording,
    values: np.ndarray,
    first: int,
    samples: int,
    rate: int,
) -> FeatureRows:
    name, level, _ = config.features[0]
    times = feature_set(name).row_times(level, range(first, first + len(values)), samples, rate)
    starts, ends = ((recording.start + seconds).round(9) for seconds in times)
    return FeatureRows(recording, starts, ends, values, config.columns)


def _finished(
    config: ExtractionConfig,
    finish: Callable[[list[FeatureRows]], Batch],
    results: list[FeatureRows | Failure],
) -> Batch:
    return finish([_empty(config, one) if isinstance(one, Failure) else one for one in results])


def _empty(config: ExtractionConfig, failure: Failure) -> FeatureRows:
    recording, start, _, error = failure
    starts, ends = np.array([[start], [recording.end or math.nan]])
    values = np.full((1, len(config.columns)), np.nan, np.float32)
    rows = FeatureRows(recording, starts, ends, values, config.columns, error)
    if isinstance(error, NoSpeechError):
        cautions = frozenset([Caution.NO_SPEECH])
        return rows._replace(ends=np.array([failure.end]), error=None, cautions=cautions)
    return rows
