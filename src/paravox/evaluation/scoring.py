"""From predictions to scoreboards: the one place where anything is scored."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paravox import metrics
from paravox.corpus import Corpus
from paravox.corpus.splits import named_speaker, speaker_groups, speaker_numbers, speaker_of
from paravox.corpus.task import Task
from paravox.errors import InputError, unknown
from paravox.evaluation.results import BASELINES, Row, Scoreboard, Subgroup
from paravox.metrics import Estimate, Jackknife, jackknife, widen_to_binomial
from paravox.metrics.decisions import Decisions, OperatingPoint, decisions
from paravox.options import ScoreOptions
from paravox.systems.ensemble import Ensemble
from paravox.tables.cells import as_text
from paravox.text import listing

MOST_SUBGROUPS = 100
STRAY_SHARE = 0.2  # Of the speakers with several clips: so many may have several labels.
_UNDEFINED = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """One system's output for some clips of the corpus."""

    rows: np.ndarray  # Clip numbers.
    folds: np.ndarray  # Texts.
    predicted: np.ndarray  # Class numbers, or ratings.
    scores: np.ndarray | None  # (clips, classes). None for ratings, and files that give none.
    operating_points: Mapping[str, OperatingPoint] = field(default_factory=dict)  # By fold.

    @classmethod
    def of(
        cls,
        task: Task,
        rows: np.ndarray,
        folds: np.ndarray,
        scores: np.ndarray,
        operating_points: Mapping[str, OperatingPoint] | None = None,
    ) -> "FoldPredictions":
        predicted, points = task.decide(scores), operating_points or {}
        for fold, point in points.items():
            predicted[folds == fold] = point.decide(scores[folds == fold])
        return cls(rows, folds, predicted, scores if task.classes else None, points)

    def take(self, kept: np.ndarray) -> "FoldPredictions":
        scores = None if self.scores is None else self.scores[kept]
        rows, folds, predicted = self.rows[kept], self.folds[kept], self.predicted[kept]
        return FoldPredictions(rows, folds, predicted, scores, self.operating_points)


SystemPredictions = Mapping[str, FoldPredictions]  # All for the same clips.
FoldScores = tuple[str, np.ndarray, Mapping[str, np.ndarray]]  # A fold, clips, scores by system.


def pool_folds(
    parts: Iterable[FoldScores], task: Task, ensembles: Mapping[str, Ensemble]
) -> dict[str, FoldPredictions]:
    """Put the parts together in the corpus's order, and decide as each fold's ensemble does."""
    names, clips, scores = zip(*parts, strict=True)
    rows, folds = np.concatenate(clips), np.repeat(names, list(map(len, clips)))
    order, outputs = np.argsort(rows), {}
    for system in scores[0]:
        own = np.concatenate([one[system] for one in scores])
        points = {
            fold: ensemble.operating_points[system]
            for fold, ensemble in ensembles.items()
            if ensemble.operating_points
        }
        outputs[system] = FoldPredictions.of(task, rows, folds, own, points).take(order)
    return outputs


@dataclass(frozen=True)
class ScoreGroup:
    """Folds whose predictions are pooled into one score."""

    name: str
    folds: list[str]
    optimistic: str | None = None
    averaged: bool = False  # Each fold is scored by itself, and the score is their mean.
    corpus: str | None = None  # Only its clips count.
    parts: tuple["ScoreGroup", ...] = ()  # Its corpora or test sets, each scored by itself too.


@dataclass(frozen=True, eq=False)
class ScoredUnits:
    """What is scored: clips, or speakers with the mean of their clips' scores."""

    y: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray | None
    folds: np.ndarray
    groups: np.ndarray
    classes: int
    averaged: bool = False
    repeats: Sequence["ScoredUnits"] = ()  # The same units, as other fits predicted them.

    @classmethod
    def mean(cls, repeats: Sequence["ScoredUnits"]) -> "ScoredUnits":
        """Return units whose `score` is the mean. A speaker is left out of all repeats at once."""
        return replace(repeats[0], repeats=repeats[1:])

    @cached_property
    def tallies(self) -> np.ndarray:
        return metrics.tally(self.y, self.predicted, self.groups, self.classes)

    @cached_property
    def _set_tallies(self) -> np.ndarray:
        """(groups, sets, ...): a set for each fold if they are averaged, and otherwise one."""
        if not self.averaged:
            return self.tallies[:, None]
        group, names = np.unique(self.groups, return_inverse=True)[1], np.unique(self.folds)
        stack = np.repeat(np.zeros_like(self.tallies)[:, None], len(names), axis=1)
        for number, own in enumerate(self.folds == names[:, None]):
            counts = metrics.tally(self.y[own], self.predicted[own], group[own], self.classes)
            stack[np.unique(group[own]), number] = counts
        return stack

    @cached_property
    def score(self) -> Jackknife:
        metric = metrics.score_of(self.classes)
        sets = np.concatenate([one._set_tallies for one in (self, *self.repeats)], axis=1)
        return jackknife(lambda tallies: metric(tallies).mean(axis=-1), sets)

    @property
    def chance(self) -> float:
        if not self.classes:
            return 0.0
        return float(np.mean(1 / np.count_nonzero(self._set_tallies.sum(axis=(0, 3)), axis=1)))

    def estimate(self) -> Estimate:
        if not self.classes:
            return self.score.estimate(-1, 1)
        confusions = np.mean([one._set_tallies.sum(axis=0) for one in (self, *self.repeats)], 0)
        right, counts = confusions.diagonal(axis1=1, axis2=2), confusions.sum(axis=2)
        return widen_to_binomial(self.score.estimate(0, 1), right.ravel(), counts.ravel())

    def lead_over(self, other: "ScoredUnits") -> Estimate:
        widest = 1 if self.classes else 2
        return (self.score - other.score).estimate(-widest, widest)

    def other_metrics(self, positive: int | None) -> dict[str, Estimate]:
        if not self.classes:
            return {
                "RMSE": jackknife(metrics.rmse, self.tallies).estimate(0, np.inf),
                "r": jackknife(metrics.correlation, self.tallies).estimate(-1, 1),
            }
        others = {"accuracy": self._share(self.predicted == self.y, np.full(len(self.y), True))}
        if positive is not None:
            is_positive, found = self.y == positive, self.predicted == positive
            others["sensitivity"] = self._share(found, among=is_positive)
            others["specificity"] = self._share(~found, among=~is_positive)
            if self.scores is not None:
                others["AUC"] = self._auc(is_positive, self.scores[:, positive])
        return others

    def _share(self, right: np.ndarray, among: np.ndarray) -> Estimate:
        """Score a share as the recall of a lone class."""
        wrong = (~right[among]).astype(np.int64)
        lone = ScoredUnits(
            np.zeros_like(wrong), wrong, None, self.folds[among], self.groups[among], 2
        )
        return lone.estimate()

    def _auc(self, is_positive: np.ndarray, scores: np.ndarray) -> Estimate:
        area = metrics.auc(is_positive, scores, self.folds, self.groups).estimate(0, 1)
        fewer = np.bincount(is_positive, minlength=2).min(keepdims=True)
        return widen_to_binomial(area, area.value * fewer, fewer)


class Scorer:
    """Scores predictions for the clips of one corpus. It checks the options against them."""

    def __init__(self, corpus: Corpus, task: Task, options: ScoreOptions) -> None:
        self.corpus, self.task, self.truth = corpus, task, task.truth(corpus)
        self.speakers, self.groups = speaker_numbers(corpus.clips), speaker_groups(corpus.clips)
        self.corpora = np.array([clip.corpus for clip in corpus.clips])
        self._named = np.array([named_speaker(clip) is not None for clip in corpus.clips])
        self.by_speaker = _by_speaker(corpus, self.truth, options.get("unit"))
        self.by, self.positive = options.get("by"), None
        if (positive := options.get("positive")) is not None:
            if not task.classes:
                raise InputError("--positive names a class, and ratings have none. Leave it out.")
            self.positive = task.number(as_text(positive), where="--positive")
        self.subgroups: np.ndarray | None = None
        if str(self.by).casefold() == "corpus" and len(set(self.corpora)) > 1:
            self.subgroups = self.corpora
        elif self.by is not None:
            self.subgroups = np.array(corpus.column(self.by))
        if self.subgroups is not None and (count := len(set(self.subgroups))) > MOST_SUBGROUPS:
            raise InputError(
                f"--by {self.by}: the column has {count} different values, and the limit is "
                f"{MOST_SUBGROUPS}. Add a column that groups them."
            )

    def count_speakers(self, rows: np.ndarray) -> int | None:
        """Return how many speak in these clips, or None if that is not known."""
        known = all(self.corpus.clips[row].speaker is not None for row in rows)
        return len(np.unique(self.speakers[rows])) if known else None

    def labelled(self, output: FoldPredictions, group: ScoreGroup) -> FoldPredictions:
        kept = np.isin(output.folds, group.folds) & ~np.isnan(self.truth[output.rows])
        if group.corpus is not None:
            kept &= self.corpora[output.rows] == group.corpus
        return output.take(kept)

    def units(self, output: FoldPredictions, group: ScoreGroup) -> ScoredUnits:
        """Return what is scored of a group's predictions."""
        output, classes = self.labelled(output, group), len(self.task.classes)
        rows, names, predicted, scores = output.rows, output.folds, output.predicted, output.scores
        if self.by_speaker:
            # The odd speaker with two labels counts once for each.
            fold = np.unique(names, return_inverse=True)[1]
            keys = np.column_stack([self.speakers[rows], self.truth[rows], fold])
            votes = np.eye(classes)[predicted] if classes else predicted[:, None]
            first, means = means_by(keys, votes if scores is None else scores)
            rows, names, points = rows[first], names[first], output.operating_points
            predicted = FoldPredictions.of(self.task, rows, names, means, points).predicted
            scores = None if scores is None else means
        y = self.task.targets(self.truth[rows])
        return ScoredUnits(y, predicted, scores, names, self.groups[rows], classes, group.averaged)

    def best(self, outputs: SystemPredictions, group: ScoreGroup) -> str:
        """Return the system with the highest score. The baselines do not compete."""
        rivals = [name for name in outputs if name not in BASELINES]
        scores = [self.units(outputs[name], group).score.value for name in rivals]
        return rivals[np.nan_to_num(scores).argmax()]

    def scoreboard(
        self, outputs: SystemPredictions, group: ScoreGroup, headline: str
    ) -> Scoreboard:
        rows = self.labelled(outputs[headline], group).rows
        leader = self.units(outputs[headline], group)
        speakers = self.count_speakers(rows)
        return Scoreboard(
            name=group.name,
            folds=group.folds,
            optimistic=group.optimistic,
            unit="speaker" if self.by_speaker else "step" if self.task.is_trace else "clip",
            intervals_over="clips" if speakers is None else "speakers",
            clips=len(rows),
            speakers=speakers,
            chance=leader.chance,
            rows=[
                self._row(name, output, group, None if name == headline else leader)
                for name, output in outputs.items()
            ],
            averaged=group.averaged,
            rmse_of_mean=None if self.task.classes else float(leader.y.std()),
        )

    def _row(
        self, name: str, output: FoldPredictions, group: ScoreGroup, leader: ScoredUnits | None
    ) -> Row:
        output, units = self.labelled(output, group), self.units(output, group)
        confusion = units.tallies.sum(axis=0) if units.classes else np.zeros((0, 0), np.int64)
        calibration = None if units.scores is None else metrics.calibration(units.y, units.scores)
        return Row(
            system=name,
            score=units.estimate(),
            behind_headline=None if leader is None else leader.lead_over(units),
            recalls=metrics.recalls(confusion).tolist(),
            confusion=confusion.tolist(),
            others=units.other_metrics(self.positive),
            calibration=calibration,
            speakers=self._per_speaker(output),
            by=self._subgroups(output, group),
            decisions=None if leader else self._decisions(output),
        )

    def _decisions(self, output: FoldPredictions) -> Decisions | None:
        if output.scores is None or not self.task.classes:
            return None
        return decisions(self.task.targets(self.truth[output.rows]), output.scores)

    def _per_speaker(self, output: FoldPredictions) -> list[Subgroup]:
        """Score each speaker's clips, whatever the unit."""
        output = output.take(self._named[output.rows])
        rows, classes = output.rows, len(self.task.classes)
        if not len(rows):
            return []
        y, speakers = self.task.targets(self.truth[rows]), self.speakers[rows]
        scores = metrics.score_of(classes)(metrics.tally(y, output.predicted, speakers, classes))
        _, first, place = np.unique(speakers, return_index=True, return_inverse=True)
        clips = np.bincount(place)
        if not classes:  # Nothing can be concordant with ratings that do not vary.
            scores[np.bincount(place, y != y[first][place]) == 0] = np.nan
        return [
            Subgroup(str(self.corpus.clips[row].speaker), count, 1, Estimate(score, np.nan, np.nan))
            for row, count, score in zip(rows[first], clips.tolist(), scores.tolist(), strict=True)
        ]

    def _subgroups(self, output: FoldPredictions, group: ScoreGroup) -> list[Subgroup]:
        if self.subgroups is None:
            return []
        values, found = self.subgroups[output.rows], []
        for value in np.unique(values).tolist():
            own = output.take(values == value)
            speakers = len(np.unique(self.speakers[own.rows]))
            units = self.units(own, replace(group, averaged=False))
            score = units.estimate() if units.classes or np.ptp(units.y) else _UNDEFINED
            found.append(Subgroup(value or "(empty)", len(own.rows), speakers, score))
        return found


def means_by(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each distinct key's first row, and the mean of its rows of (rows, columns) values."""
    _, first, key = np.unique(keys, return_index=True, return_inverse=True, axis=0)
    sums = np.column_stack([np.bincount(key, column) for column in values.T])
    return first, sums / np.bincount(key)[:, None]


def labels_per_speaker(corpus: Corpus, truth: np.ndarray) -> tuple[list[str], int]:
    """Return the speakers with several labels, and how many have several labelled clips."""
    labels: dict[tuple[str, str], list[float]] = defaultdict(list)
    for clip, value in zip(corpus.clips, truth.tolist(), strict=True):
        if not np.isnan(value):
            labels[clip.corpus, speaker_of(clip)].append(value)
    varied = sorted(speaker for (_, speaker), own in labels.items() if len(set(own)) > 1)
    return varied, sum(len(own) > 1 for own in labels.values())


def _by_speaker(corpus: Corpus, truth: np.ndarray, unit: str | None) -> bool:
    if unit not in (None, "clip", "speaker"):
        raise unknown("unit", str(unit), ("clip", "speaker"))
    known = all(corpus.clips[row].speaker for row in np.flatnonzero(~np.isnan(truth)))
    varied, repeated = labels_per_speaker(corpus, truth)
    suits = known and len(varied) <= STRAY_SHARE * repeated
    if unit == "speaker" and not suits:
        found = f"several labels for {listing(map(repr, varied))}" if known else "no speakers"
        raise InputError(
            f"--unit speaker takes one label per speaker, but {corpus.source} has {found}. "
            "Use --unit clip."
        )
    return (suits and repeated > 0) if unit is None else unit == "speaker"
