"""The settings that every network has. No PyTorch is imported here."""

from dataclasses import dataclass

from paravox.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: int
    batch: int
    learning_rate: float

    def __post_init__(self) -> None:
        if (dropout := getattr(self, "dropout", 0)) >= 1:
            raise InputError(f"A dropout of {dropout} would drop every value. Give less than 1.")
