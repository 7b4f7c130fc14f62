"""The settings that every network has. No PyTorch is imported here."""

from dataclasses import dataclass

from paravox.errors import InputError

# Far above any paper's value. Beyond these, a slip of the finger would exhaust the memory.
MOST = {
    "cells": 2048,
    "dense": 8192,
    "dropout": 0.99,
    "frames": 12_000,
    "frames_per_second": 1000,
    "max_seconds": 600,
    "neighbours": 100,
    "window_seconds": 5,
}


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    epochs: int
    batch: int
    learning_rate: float

    def __post_init__(self) -> None:
        for name, most in MOST.items():
            if (value := getattr(self, name, 0)) > most:
                raise InputError(f"A network's {name} is set to {value:g}. Give at most {most}.")
