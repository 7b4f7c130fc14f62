"""The settings that every network has. No PyTorch is imported here."""

import math
from dataclasses import dataclass, fields

from paravox.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: int
    batch: int
    learning_rate: float

    def __post_init__(self) -> None:
        """Check the numbers, a subclass's too: a dropout is a share, and all else is positive."""
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name.endswith("dropout"):
                if not 0 <= value < 1:
                    raise InputError(f"{field.name} is {value}. Give at least 0 and less than 1.")
            elif field.type in (int, float) and not 0 < value < math.inf:
                raise InputError(f"{field.name} is {value}. Give a number above 0.")
