"""The options that shape training and scoring. Nothing heavy is imported, so `--help` is quick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike

from paravox.errors import InputError

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """What shapes a model, in `train` and in each fold of `evaluate` alike."""

    systems: str | Sequence[str] | None = None
    task: str | None = None
    seed: int = 0
    epochs: int | None = None
    settings: Mapping[str, object] | None = None
    unlabelled: Paths | None = None
    skip_unreadable: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"--seed is {self.seed!r}. Give a whole number of 0 or more.")
        object.__setattr__(self, "seed", int(self.seed))  # NumPy's integers hash differently.


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """How predictions are scored, in `evaluate` and in `fuse` alike."""

    unit: str | None = None
    positive: str | None = None
    by: str | None = None


@dataclass(frozen=True, kw_only=True)
class ProtocolOptions:
    """How `evaluate` holds clips out."""

    folds: int | str | None = None
    scale_per_speaker: bool = False
