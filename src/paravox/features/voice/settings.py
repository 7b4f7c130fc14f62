"""The pitch range and the formant ceiling, and how the set's name spells them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from paravox.errors import InputError

INFANT = 200.0, 2000.0
_LOWEST_HZ, _HIGHEST_FLOOR_HZ, _HIGHEST_HZ = 30, 500, 2400
_CEILINGS_HZ = range(3000, 10_001, 50)


class Settings(NamedTuple):
    """What is None follows the voice."""

    pitch_range: tuple[float, float] | None = None
    formant_ceiling: int | None = None

    @classmethod
    def of(cls, pitch_range: str | Sequence[float] | None, formant_ceiling: object) -> "Settings":
        return cls(_pitch_range(pitch_range), _formant_ceiling(formant_ceiling))

    @classmethod
    def parse(cls, suffix: str) -> "Settings":
        """The reverse of `suffix`.

        >>> Settings.parse(Settings.of("75,600", 5000).suffix)
        Settings(pitch_range=(75.0, 600.0), formant_ceiling=5000)
        """
        pitch_range, _, ceiling = suffix.removeprefix(":").partition(":")
        return cls.of(pitch_range or None, ceiling or None)

    @property
    def suffix(self) -> str:
        """Nothing, or such as ":75-600", ":75-600:5000" and ":auto:5000"."""
        pitch_range = ":{:g}-{:g}".format(*self.pitch_range) if self.pitch_range else ""
        if self.formant_ceiling:
            return f"{pitch_range or ':auto'}:{self.formant_ceiling}"
        return pitch_range


def _pitch_range(given: str | Sequence[float] | None) -> tuple[float, float] | None:
    word = str(given).strip().lower()
    if given is None or word == "auto":
        return None
    if word == "infant":
        return INFANT
    bounds = word.replace("-", ",").split(",") if isinstance(given, str) else given
    with suppress(TypeError, ValueError):
        low, high = map(float, bounds)
        if _LOWEST_HZ <= low <= _HIGHEST_FLOOR_HZ and low < high <= _HIGHEST_HZ:
            return low, high
    raise InputError(
        f"--pitch-range is {given!r}. Give 'infant', or LOW,HIGH in Hz such as 75,600: LOW from "
        f"{_LOWEST_HZ} to {_HIGHEST_FLOOR_HZ}, and HIGH above it, up to {_HIGHEST_HZ}."
    )


def _formant_ceiling(given: object) -> int | None:
    if given is None:
        return None
    if (text := str(given).removesuffix(".0")).isdecimal() and int(text) in _CEILINGS_HZ:
        return int(text)
    raise InputError(
        f"--formant-ceiling is {given}. Give Hz from {_CEILINGS_HZ[0]} to {_CEILINGS_HZ[-1]}, in "
        f"steps of {_CEILINGS_HZ.step}: 5000 suits most men, 5500 women and 8000 young children."
    )
