"""Joining several systems' scores into one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from paravox.models.contract import Scores

FUSION = "fusion"
# Enough to break a tied vote, and too little to show in a share.
_TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Fusion:
    rule: Literal["sum", "vote"] = "sum"
    # "best": the n best members, with n of two or more, as held-out speakers rank them.
    members: Literal["all", "best"] = "all"

    def describe(self, members: Sequence[str]) -> str:
        rule = "mean of the scores" if self.rule == "sum" else "majority vote"
        choice = ", or of those best on held-out speakers" if self.members == "best" else ""
        return f"the {rule} of {', '.join(members[:-1])} and {members[-1]}{choice}"

    def weigh(
        self, held: Mapping[str, Scores], merit: Callable[[Scores], float]
    ) -> dict[str, float]:
        """Return each member's weight, best first, from its scores for held-out clips."""
        ranked = sorted(held, key=lambda name: -merit(held[name]))
        fewest = min(2, len(ranked)) if self.members == "best" else len(ranked)
        teams = [dict.fromkeys(ranked[:size], 1 / size) for size in range(fewest, len(ranked) + 1)]
        return max(teams, key=lambda weights: merit(self.fuse(held, weights)))

    def fuse(self, scores: Mapping[str, Scores], weights: Mapping[str, float]) -> Scores:
        """Return the weighted mean of probabilities or ratings, or the shares of the votes.

        A tied vote goes to the member that comes first in `weights`.
        """
        members = np.stack([scores[name] for name in weights])
        shares = np.array(list(weights.values()))
        if self.rule == "vote":
            members = np.eye(members.shape[2])[members.argmax(axis=2)]
            shares = shares + _TIE_BREAK / 2.0 ** np.arange(len(shares))
        return np.average(members, axis=0, weights=shares)
