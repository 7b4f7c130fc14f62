"""From predictions to scoreboards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paravox import metrics
from paravox.corpus import Corpus
from paravox.corpus.splits import named_speaker, speaker_groups, speaker_numbers, speaker_of
from paravox.corpus.task import Task
from paravox.errors import InputError, unknown
from paravox.evaluation.cases import ScoredUnits
from paravox.evaluation.protocol import ScoreGroup
from paravox.evaluation.results import SHORTCUT, FoldPredictions, Row, Scoreboard, Subgroup
from paravox.metrics import Estimate

MOST_SUBGROUPS = 100


@dataclass(frozen=True, eq=False)
class Scorer:
    corpus: Corpus
    task: Task
    truth: np.ndarray
    by_speaker: bool
    positive: int | None
    by: np.ndarray | None  # Each clip's subgroup.

    @classmethod
    def of(
        cls, corpus: Corpus, task: Task, unit: str | None, positive: str | None, by: str | None
    ) -> "Scorer":
        """Check the options against the corpus."""
        truth = task.truth(corpus)
        if positive is not None and not task.classes:
            raise InputError("--positive names a class, and ratings have none. Leave it out.")
        number = None if positive is None else task.number(positive, where="--positive")
        subgroups = None if by is None else np.array(corpus.column(by))
        if subgroups is not None and (count := len(set(subgroups))) > MOST_SUBGROUPS:
            raise InputError(
                f"--by {by}: the column has {count} different values, and the limit is "
                f"{MOST_SUBGROUPS}. Add a column that groups them."
            )
        return cls(corpus, task, truth, _by_speaker(corpus, truth, unit), number, subgroups)

    @cached_property
    def _speakers(self) -> np.ndarray:
        return speaker_numbers(self.corpus.clips)

    @cached_property
    def _groups(self) -> np.ndarray:
        return speaker_groups(self.corpus.clips)

    def labelled(self, output: FoldPredictions, board: ScoreGroup) -> np.ndarray:
        """Return the places in `output` that count on a board."""
        return np.flatnonzero(
            np.isin(output.folds, board.folds) & ~np.isnan(self.truth[output.rows])
        )

    def cases(self, output: FoldPredictions, places: np.ndarray) -> ScoredUnits:
        rows, classes = output.rows[places], len(self.task.classes)
        predicted, folds = output.predicted[places], output.folds[places]
        scores = None if output.scores is None else output.scores[places]
        if self.by_speaker:
            _, first, speaker = np.unique(self._speakers[rows], True, True)
            votes = np.eye(classes)[predicted] if classes else predicted[:, None]
            columns = (votes if scores is None else scores).T
            means = np.column_stack(
                [np.bincount(speaker, c) / np.bincount(speaker) for c in columns]
            )
            rows, folds, predicted = rows[first], folds[first], self.task.decide(means)
            scores = None if scores is None else means
        y = self.task.targets(self.truth[rows])
        return ScoredUnits(y, predicted, scores, folds, self._groups[rows], classes)

    def scoreboards(
        self,
        boards: Sequence[ScoreGroup],
        outputs: Mapping[str, FoldPredictions],
        headline: str | None,
    ) -> tuple[list[Scoreboard], str, str | None]:
        """Return the boards that have labels, the headline, and why it is optimistic, if it is.

        Without a given headline, the best system on the first board becomes it.
        """
        first = next(iter(outputs.values()))
        scored = [(b, places) for b in boards if len(places := self.labelled(first, b))]
        optimistic = None
        if headline is None:
            rivals = [name for name in outputs if name != SHORTCUT]
            merits = [self.cases(outputs[n], scored[0][1]).score.value for n in rivals if scored]
            headline = rivals[np.nan_to_num(merits).argmax() if merits else 0]
            if len(scored) == 1 and len(rivals) > 1:
                optimistic = (
                    f"It is the best of {len(rivals)} systems on these very clips, so its score "
                    "is optimistic."
                )
        made = [self._scoreboard(board, places, outputs, headline) for board, places in scored]
        return made, headline, optimistic

    def _scoreboard(
        self,
        board: ScoreGroup,
        places: np.ndarray,
        outputs: Mapping[str, FoldPredictions],
        headline: str,
    ) -> Scoreboard:
        rows, leader = outputs[headline].rows[places], self.cases(outputs[headline], places)
        known = self.corpus.clips[rows[0]].speaker is not None
        return Scoreboard(
            name=board.name,
            folds=board.folds,
            optimistic=board.optimistic,
            unit="speaker" if self.by_speaker else "clip",
            intervals_over="speakers" if known else "clips",
            clips=len(rows),
            speakers=len(np.unique(self._speakers[rows])) if known else None,
            chance=1 / len(np.unique(leader.y)) if self.task.classes else 0.0,
            rows=[
                self._row(name, output, places, None if name == headline else leader)
                for name, output in outputs.items()
            ],
        )

    def _row(
        self, name: str, output: FoldPredictions, places: np.ndarray, leader: ScoredUnits | None
    ) -> Row:
        cases = self.cases(output, places)
        confusion = cases.tallies.sum(axis=0) if cases.classes else np.zeros((0, 0), np.int64)
        return Row(
            system=name,
            score=cases.estimate(),
            behind_headline=None if leader is None else leader.lead_over(cases),
            recalls=metrics.recalls(confusion).tolist(),
            confusion=confusion.tolist(),
            others=cases.other_metrics(self.positive),
            calibration=cases.calibration(),
            speakers=self._per_speaker(output, places),
            by=self._subgroups(output, places),
        )

    def _per_speaker(self, output: FoldPredictions, places: np.ndarray) -> list[Subgroup]:
        """Score each speaker's clips, whatever the unit."""
        rows, classes = output.rows[places], len(self.task.classes)
        if not named_speaker(self.corpus.clips[rows[0]]):
            return []
        y, speakers = self.task.targets(self.truth[rows]), self._speakers[rows]
        scores = metrics.score_of(classes)(
            metrics.tally(y, output.predicted[places], speakers, classes)
        )
        _, first, clips = np.unique(speakers, return_index=True, return_counts=True)
        return [
            Subgroup(str(self.corpus.clips[row].speaker), count, 1, Estimate(score, np.nan, np.nan))
            for row, count, score in zip(rows[first], clips.tolist(), scores.tolist(), strict=True)
        ]

    def _subgroups(self, output: FoldPredictions, places: np.ndarray) -> list[Subgroup]:
        if self.by is None:
            return []
        values, found = self.by[output.rows[places]], []
        for value in np.unique(values).tolist():
            own = places[values == value]
            speakers = len(np.unique(self._speakers[output.rows[own]]))
            score = self.cases(output, own).estimate()
            found.append(Subgroup(value or "(empty)", len(own), speakers, score))
        return found


def _by_speaker(corpus: Corpus, truth: np.ndarray, unit: str | None) -> bool:
    if unit not in (None, "clip", "speaker"):
        raise unknown("unit", str(unit), ("clip", "speaker"))
    labels: dict[str | None, set[float]] = {}
    labelled = np.flatnonzero(~np.isnan(truth))
    for row in labelled:
        clip = corpus.clips[row]
        labels.setdefault(clip.speaker and speaker_of(clip), set()).add(truth[row])
    varied = [speaker for speaker, own in labels.items() if len(own) > 1]
    if unit == "speaker" and (None in labels or varied):
        found = "no speakers" if None in labels else f"several labels for {varied[0]!r}"
        raise InputError(
            f"--unit speaker takes one label per speaker, but {corpus.source} has {found}. "
            "Use --unit clip."
        )
    constant = None not in labels and not varied and len(labels) < len(labelled)
    return constant if unit is None else unit == "speaker"
