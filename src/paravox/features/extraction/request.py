"""What `extract` is asked for, checked before any work starts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from paravox.audio import RATE
from paravox.audio.windows import Windowing
from paravox.errors import InputError
from paravox.features.base import Feature, Level
from paravox.features.registry import (
    ENCODERS,
    OFFERED,
    columns,
    family,
    levels,
    resolve,
    unknown_set,
)


@dataclass(frozen=True)
class ExtractionConfig:
    features: tuple[Feature, ...]  # All of one level, and with the same rows.
    windowing: Windowing | None = None
    rate: int | None = RATE  # None: each recording's own.
    channel: int | None = None  # None: the mean of all.

    @classmethod
    def of(
        cls,
        sets: str | Iterable[str],
        level: str | None = None,
        window: float | None = None,
        hop: float | None = None,
        sample_rate: int | str = RATE,
        channel: int | None = None,
    ) -> "ExtractionConfig":
        features = _features(sets, level)
        windowing = Windowing.of(window, hop)
        if windowing and features[0].level != "functionals":
            raise InputError(
                f"--window gives functionals along a recording, but {features[0].name} is asked "
                f"for as {features[0].level}, which run along it already. Leave --window out."
            )
        if str(sample_rate) not in ("native", str(RATE)):
            raise InputError(
                f"--sample-rate is {sample_rate}. Audio is analysed at {RATE} Hz or, given "
                "'native', at its own rate. In Python, an array's own rate is sampling_rate=."
            )
        native = sample_rate == "native"
        if native and any(family(feature.name) is ENCODERS for feature in features):
            raise InputError(f"Pretrained encoders work at {RATE} Hz. Leave --sample-rate out.")
        if channel is not None and channel < 0:
            raise InputError(f"--channel is {channel}. Channels count from 0.")
        return cls(features, windowing, None if native else RATE, channel)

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


def _features(sets: str | Iterable[str], level: str | None) -> tuple[Feature, ...]:
    names = [name.strip() for name in (sets.split(",") if isinstance(sets, str) else sets)]
    names = [name.lower() if name.lower() in OFFERED else name for name in names if name]
    if not names:
        raise InputError(f"Name a feature set: {', '.join(OFFERED)} or a pretrained encoder.")
    for name in names:
        if not family(name).offered:
            raise unknown_set(name)
    if level is None:  # The first that all sets have; if there is none, `resolve` says so.
        usual = levels(names[0])
        level = next((one for one in usual if all(one in levels(name) for name in names)), usual[0])
    features = tuple(dict.fromkeys(resolve(Feature(name, cast(Level, level))) for name in names))

    # The other acoustic sets share their 10 ms frames, and the spectrograms their 20 ms ones.
    grids = {"voc" if name == "voc" else family(name) for name in names}
    if level != "functionals" and len(grids) > 1:
        raise InputError(
            f"The {level} of {' and '.join(names)} do not line up in time. Extract them one by one."
        )
    return features
