"""`--learning-curve`: the same held-out clips, predicted from ever more training speakers."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from paravox.corpus import splits
from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Fold, Protocol
from paravox.evaluation.results import CurvePoint
from paravox.evaluation.scoring import ScoredUnits, Scorer, SystemPredictions
from paravox.options import EvaluateOptions
from paravox.systems.dataset import TrainSplit

logger = logging.getLogger(__name__)

SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4)  # Of each fold's training speakers.
FEWEST_DRAWS = 3  # For a point. Each fold draws its own speakers, so only few folds draw again.

Draw = list[Fold]  # The primary folds, each with some of its training speakers.


@dataclass(frozen=True)
class LearningCurve:
    """The fits behind each point but the last, which is the evaluation itself."""

    protocol: Protocol
    draws: list[list[Draw]] = field(default_factory=list)  # By point.

    @classmethod
    def of(
        cls, audited: AuditedCorpus, protocol: Protocol, options: EvaluateOptions
    ) -> "LearningCurve":
        if not options["learning_curve"]:
            return cls(protocol)
        if not (folds := protocol.primary_folds):
            raise InputError(
                "--learning-curve scores test clips, but none has a label. Leave it out."
            )
        sampler = _Sampler(audited, splits.speaker_groups(audited.corpus.clips))
        numbers = range(math.ceil(FEWEST_DRAWS / len({fold.train for fold in folds})))
        by_size: dict[int, list[Draw]] = {}
        for share in SHARES:
            draws = [sampler.draw(folds, share, (int(options["seed"]), n)) for n in numbers]
            if all(sampler.is_enough(fold.train) for draw in draws for fold in draw):
                by_size.setdefault(_size(draws[0]), draws)
        by_size.pop(_size(folds), None)
        if not by_size:
            raise InputError(
                f"{audited.corpus.source} has too few speakers for --learning-curve: with fewer of "
                "them, a class would be left with one or none. Leave it out."
            )
        return cls(protocol, list(by_size.values()))

    @property
    def folds(self) -> list[Fold]:
        return [fold for draws in self.draws for draw in draws for fold in draw]

    def points(
        self,
        run: Callable[[Draw], SystemPredictions],
        outputs: SystemPredictions,
        headline: str,
        scorer: Scorer,
    ) -> list[CurvePoint]:
        """`run` fits and predicts. `outputs` are the predictions from all speakers."""
        if not self.draws or (group := self.protocol.primary) is None:
            return []
        whole, points = scorer.units(outputs[headline], group), []
        for draws in self.draws:
            folds = [fold for draw in draws for fold in draw]
            speakers, clips = _extent(folds, scorer)
            try:
                runs = [run(draw) for draw in draws]
            except InputError as error:  # A user's estimator may need more clips than these.
                logger.warning("The learning curve has no point at %.0f clips. %s", clips, error)
                continue
            units = {
                system: ScoredUnits.mean([scorer.units(own[system], group) for own in runs])
                for system in runs[0]
            }
            scores = {system: own.estimate() for system, own in units.items()}
            points.append(CurvePoint(speakers, clips, scores, whole.lead_over(units[headline])))
        if not points:
            return []
        scores = {system: scorer.units(outputs[system], group).estimate() for system in scores}
        return [*points, CurvePoint(*_extent(self.protocol.primary_folds, scorer), scores, None)]


@dataclass(frozen=True, eq=False)
class _Sampler:
    audited: AuditedCorpus
    groups: np.ndarray

    def draw(self, folds: Sequence[Fold], share: float, seed: tuple[int, int]) -> Draw:
        """Under one seed, a larger share keeps the speakers of a smaller one."""
        rng, smaller = np.random.default_rng(seed), {}
        for split, fold in {fold.train: fold for fold in folds}.items():  # Folds may share a fit.
            order = self._order(fold.learnt, split.devel, rng)
            left_out = order[round(share * len(order)) :]
            rows = split.rows[~np.isin(self.groups[split.rows], left_out)]
            devel = None if split.devel is None else np.intersect1d(split.devel, rows)
            smaller[split] = TrainSplit(rows, devel)
        return [replace(fold, train=smaller[fold.train]) for fold in folds]

    def is_enough(self, split: TrainSplit) -> bool:
        """Tell whether every class keeps a speaker to learn from while another is held out."""
        if not len(split.rows):
            return False
        counts = self._counts(split.rows)
        if counts.shape[1] < max(2, len(self.audited.task.classes)):
            return False
        if split.devel is None:
            return splits.speakers_in_rarest_class(counts) > 1
        parts = split.devel, np.setdiff1d(split.rows, split.devel)
        return all(len(np.unique(self.audited.truth[rows])) > 1 for rows in parts)

    def _order(
        self, rows: np.ndarray, devel: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Shuffle the groups so that any first few mix the labels and partitions as all do."""
        groups, counts = np.unique(self.groups[rows]), self._counts(rows)
        strata = ((counts > 0) / np.count_nonzero(counts, axis=0)).argmax(axis=1)  # Its rarest.
        if devel is not None:
            strata = 2 * strata + np.isin(groups, self.groups[devel])
        places = np.empty(len(groups))
        for stratum in np.unique(strata):
            size = np.sum(own := strata == stratum)
            places[own] = (rng.permutation(size) + rng.random()) / size
        return groups[np.argsort(places)]

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        task, truth = self.audited.task, self.audited.truth
        return splits.class_counts(self.groups[rows], task.targets(truth[rows]), len(task.classes))


def _size(folds: Sequence[Fold]) -> int:
    return sum(len(fold.train.rows) for fold in folds)


def _extent(folds: Sequence[Fold], scorer: Scorer) -> tuple[float, float]:
    """Return the mean numbers of training speakers and clips."""
    learnt = (fold.learnt for fold in folds)
    sizes = [(len(np.unique(scorer.speakers[rows])), len(rows)) for rows in learnt]
    speakers, clips = np.mean(sizes, axis=0).tolist()
    return speakers, clips
