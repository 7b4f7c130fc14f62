"""`--repeats`: the answer again under other seeds, which also draw other folds."""

from collections.abc import Mapping
from numbers import Integral

import numpy as np

from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Fold, Protocol, plan
from paravox.evaluation.results import RepeatedRow, Repeats
from paravox.evaluation.scoring import ScoredUnits, Scorer, SystemPredictions
from paravox.options import EvaluateOptions

MOST_REPEATS = 100


def repeated_folds(
    audited: AuditedCorpus, protocol: Protocol, options: EvaluateOptions
) -> dict[int, list[Fold]]:
    """Return, for each seed after the first, the primary folds of a run with that seed."""
    count, first = options["repeats"], int(options["seed"])
    if not isinstance(count, Integral) or not 1 <= count <= MOST_REPEATS:
        raise InputError(f"--repeats is {count!r}. Give a whole number from 1 to {MOST_REPEATS}.")
    if count > 1 and protocol.primary is None:
        raise InputError("--repeats scores test clips, but none has a label. Leave it out.")
    seeds = range(first + 1, first + count)
    return {seed: plan(audited, options["folds"], seed).primary_folds for seed in seeds}


def over_repeats(
    outputs: Mapping[int, SystemPredictions], protocol: Protocol, headline: str, scorer: Scorer
) -> Repeats | None:
    """Score the predictions of every seed, the first included, and take their mean."""
    if len(outputs) < 2 or (group := protocol.primary) is None:
        return None
    runs = list(outputs.values())
    units = {system: [scorer.units(run[system], group) for run in runs] for system in runs[0]}
    leader = ScoredUnits.mean(units[headline])
    rows = []
    for system, own in units.items():
        mean, scores = ScoredUnits.mean(own), [one.score.value for one in own]
        behind = None if system == headline else leader.lead_over(mean)
        deviation = float(np.std(scores, ddof=1))
        rows.append(RepeatedRow(system, scores, deviation, mean.estimate(), behind))
    # Folds are the same if they hold the same clips, whatever their numbers.
    dealt = {
        frozenset(run[headline].rows[run[headline].folds == fold].tobytes() for fold in group.folds)
        for run in runs
    }
    return Repeats(list(outputs), len(dealt) > 1, rows)
