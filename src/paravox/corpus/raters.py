"""Several raters' labels for one clip: the label that they give it, and how well they agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum
from typing import Literal

import numpy as np

from paravox.tables.cells import as_text, number
from paravox.text import count

Rule = Literal["majority", "mean"]
Votes = tuple[str, ...]


@dataclass(frozen=True)
class Raters:
    rule: Rule
    clips: int
    ratings: int
    alpha: float | None  # Krippendorff's: nominal for a majority, interval for a mean.
    undecided: int  # Clips on which the raters are tied, and which so have no label.

    @classmethod
    def of(cls, votes: Sequence[Votes], rule: Rule) -> "Raters":
        rated = [own for own in votes if own]
        undecided = sum(decide(own, rule) is None for own in rated)
        return cls(rule, len(rated), sum(map(len, rated)), _alpha(rated, rule), undecided)

    def sentence(self) -> str:
        alpha = "undefined" if self.alpha is None else f"{self.alpha:.2f}"
        ties = f" {count(self.undecided, 'clip')} had no majority, and so no label."
        return (
            f"Each of {count(self.clips, 'clip')} has the {self.rule} of its raters' labels "
            f"({self.ratings:,} in all). Their agreement, as Krippendorff's alpha, is {alpha}."
        ) + (ties if self.rule == "majority" else "")


def decide(votes: Votes, rule: Rule) -> str | None:
    """Return the mean, or the label that more raters gave than any other. A tie gives None.

    >>> decide(("2", "3"), "mean"), decide(("a", "a", "b"), "majority")
    ('2.5', 'a')
    """
    if len(set(votes)) < 2:
        return votes[0] if votes else None
    if rule == "mean":
        return as_text(round(fsum(_values(votes)) / len(votes), 9))
    (first, most), (_, next_most) = Counter(votes).most_common(2)
    return first if most > next_most else None


def _values(votes: Votes) -> list[float]:
    return [number(vote) or 0.0 for vote in votes]


def _alpha(votes: Sequence[Votes], rule: Rule) -> float | None:
    """One minus the disagreement within clips over that among all their labels."""

    def disagreement(own: Votes) -> float:
        """The sum over all pairs, divided by the number of partners that each label has."""
        if rule == "mean":
            return float(2 * len(own) * np.var(_values(own), ddof=1))
        return (len(own) ** 2 - sum(n * n for n in Counter(own).values())) / (len(own) - 1)

    paired = Counter(own for own in votes if len(own) > 1)
    pooled = tuple(vote for own in sorted(paired.elements()) for vote in own)
    if not pooled or not (expected := disagreement(pooled)):
        return None
    return 1 - sum(n * disagreement(own) for own, n in sorted(paired.items())) / expected
