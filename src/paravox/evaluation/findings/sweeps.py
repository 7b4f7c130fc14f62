"""How each value of a setting scored on the speakers held out to choose it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from paravox.evaluation.results import FoldRun, Setting, SystemRun

EPOCH = "epoch"
MOST_VALUES = 25  # A longer table is thinned.
UNSETTLED_SHARE = 0.3  # Wagner et al. leave the first 6 of 20 epochs out of their means.

Curve = dict[Setting, float]


@dataclass(frozen=True)
class Sweep:
    """One setting's scores for every system that tried several values, averaged over folds."""

    setting: str
    curves: dict[str, Curve]

    @property
    def values(self) -> list[Setting]:
        return _ordered({value for curve in self.curves.values() for value in curve})

    @property
    def shown(self) -> list[Setting]:
        """All values or, of many, evenly spaced ones and each system's best."""
        values = self.values
        if len(values) <= MOST_VALUES:
            return values
        step = math.ceil(len(values) / 10)
        kept = {values[0], *values[step - 1 :: step], values[-1], *map(self.best, self.curves)}
        return _ordered(kept)

    def best(self, system: str) -> Setting:
        return max(self.curves[system], key=self.curves[system].__getitem__)

    def settled_mean(self, system: str) -> float:
        scores = list(self.curves[system].values())
        return fmean(scores[int(UNSETTLED_SHARE * len(scores)) :])

    def mean_at(self, value: Setting) -> float:
        """The mean over systems; NaN unless all tried the value, so that rows can be compared."""
        return fmean(curve.get(value, math.nan) for curve in self.curves.values())


def sweeps(systems: Sequence[SystemRun]) -> list[Sweep]:
    curves: dict[str, dict[str, Curve]] = defaultdict(dict)
    for system in systems:
        tried = (name for run in system.folds for trial in run.trials for name in trial.choice)
        for setting in dict.fromkeys(tried):
            curve = mean_curve(fold_curve(run, setting) for run in system.folds)
            if len(curve) > 1:
                curves[setting][system.name] = curve
    return [Sweep(setting, by_system) for setting, by_system in curves.items()]


def fold_curve(run: FoldRun, setting: str) -> Curve:
    """Return the score of each value, with any other setting at its best."""
    curve: Curve = {}
    for trial in run.trials:
        if setting in trial.choice and math.isfinite(trial.score):
            value = trial.choice[setting]
            curve[value] = max(trial.score, curve.get(value, -math.inf))
    return curve


def mean_curve(curves: Iterable[Curve]) -> Curve:
    scores = defaultdict(list)
    for curve in curves:
        for value, score in curve.items():
            scores[value].append(score)
    return {value: fmean(scores[value]) for value in _ordered(scores)}


def _ordered(values: Iterable[Setting]) -> list[Setting]:
    return sorted(values, key=lambda value: (isinstance(value, str), value))
