"""A row of a corpus: which audio it means, and what is known about that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

Partition = Literal["train", "devel", "test"]
PARTITIONS: dict[str, Partition] = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("devel", "dev", "development", "val", "valid", "validation"), "devel"),
    **dict.fromkeys(("test", "testing", "tst", "te", "eval", "evaluation"), "test"),
}


@dataclass(frozen=True, slots=True)
class Clip:
    """A recording, or a stretch of one, and what is known about it."""

    file: str  # As the user spelled it.
    path: Path  # Absolute, and the same however the folders on the way were spelled.
    start: float = 0.0  # Seconds.
    end: float | None = None  # None: the end of the file.
    speaker: str | None = None
    partition: Partition | None = None
    label: str | None = None  # Text, for ratings too. None: hidden or missing.
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # Its whole row.
    channel: int | None = None  # Counted from 0. None: the mean of all.
    corpus: str = field(default="", compare=False)  # The `source` of the corpus that lists it.
    # The file of the first clip that is the same recording, once the audit has found one.
    duplicate_of: Path | None = field(default=None, compare=False, kw_only=True)
    test_set: str | None = None  # Its name, where a corpus has several.
    votes: tuple[str, ...] = ()  # Each rater's label, where `label` is made from several.
    # Ratings over time, of which `label` is the mean: the file's times above the ratings.
    trace: np.ndarray | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        """The clip as a message names it."""
        about = [] if self.channel is None else [f"channel {self.channel}"]
        if self.start or self.end is not None:
            about.append(f"{self.start:g} s to {'end' if self.end is None else f'{self.end:g} s'}")
        return f"{self.file} ({', '.join(about)})" if about else self.file
