"""Scoring and fusing predictions that were made elsewhere."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from paravox.corpus import Corpus, PredictionFile
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import audit, summaries
from paravox.evaluation.matching import matched
from paravox.evaluation.protocol import ScoreGroup
from paravox.evaluation.results import (
    AuditIssue,
    EvaluationResults,
    FoldPredictions,
    Outcome,
    Subset,
    SystemRun,
)
from paravox.evaluation.scoring import Scorer
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.selection import check_task
from paravox.systems.settings import with_overrides
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)

MOST_RANKED = 10  # Systems. Their subsets double with each.


def fuse(
    files: Sequence[PredictionFile],
    scorer: Scorer,
    *,
    rule: str | None,
    subsets: bool,
    by: str | None,
) -> Outcome:
    corpus, task = scorer.corpus, scorer.task
    outputs, sources = matched(files, corpus, task)
    members = list(outputs)
    fusion = _fusion(rule, outputs, sources, task)
    boards, folds = _boards(corpus, outputs)
    outputs = {name: replace(output, folds=folds) for name, output in outputs.items()}
    runs = [
        SystemRun(name, f"the predictions in {sources[name]}", "", {}, [], []) for name in members
    ]
    if len(members) > 1:
        outputs[FUSION] = _fused(fusion, outputs, members, task)
        runs.append(summaries.fusion_run(fusion, members, {"all": _equal(members)}))

    headline = list(outputs)[-1]
    scoreboards, _, _ = scorer.scoreboards(boards, outputs, headline)
    ranked = []
    if subsets:
        if not scoreboards or len(members) > MOST_RANKED:
            raise InputError(f"--subsets takes labelled clips, and at most {MOST_RANKED} systems.")
        board = next(board for board in boards if board.name == scoreboards[0].name)
        ranked = sorted(
            _subsets(fusion, outputs, members, scorer, board), key=lambda s: -s.score.value
        )

    rows = outputs[headline].rows
    doubts = [*_uncovered(corpus, rows), *audit.partitions(corpus.clips)]
    for finding in doubts:
        logger.warning("%s", finding.text(most=5))
    findings = EvaluationResults(
        label=task.label,
        classes=list(task.classes),
        metric=task.metric,
        protocol=(
            "The predictions were read from files and scored as they are. Whether the systems "
            "behind them were trained and tuned on other speakers cannot be checked here."
        ),
        headline=headline,
        headline_optimistic=None,
        scoreboards=scoreboards,
        systems=runs,
        corpus=summaries.corpus_summary(corpus.take(rows), task, None),
        positive=None if scorer.positive is None else task.classes[scorer.positive],
        by=by,
        audit=[*doubts, *audit.unknown_speakers(corpus)],
        subsets=ranked,
        versions=summaries.versions(),
    )
    return Outcome(findings, corpus, scorer.truth, outputs)


def _fusion(
    rule: str | None, outputs: Mapping[str, FoldPredictions], sources: Mapping[str, str], task: Task
) -> Fusion:
    bare = [name for name, output in outputs.items() if task.classes and output.scores is None]
    fusion = with_overrides(Fusion(), {"rule": rule or ("vote" if bare else "sum")}, owner=FUSION)
    if bare and fusion.rule != "vote" and len(outputs) > 1:
        raise InputError(
            f"{sources[bare[0]]} gives classes but no scores, so it can only vote. "
            "Use --rule vote, or add a column score_<class> for each class."
        )
    return check_task(Recipe((), fusion=fusion), task).fusion


def _boards(
    corpus: Corpus, outputs: Mapping[str, FoldPredictions]
) -> tuple[list[ScoreGroup], np.ndarray]:
    """Score each partition on its own. Within train, the files' own folds are kept."""
    first = next(iter(outputs.values()))
    parts = np.array([corpus.clips[row].partition or "all" for row in first.rows])
    given = next((o.folds for o in outputs.values() if (o.folds != "").all()), parts)
    folds = np.where(
        np.isin(parts, ("all", "train")) & ~np.isin(given, list(set(parts))), given, parts
    )
    why = {"devel": "If devel guided a choice in these systems, its scores are optimistic."}
    if corpus.clips[0].speaker is None:
        unknown = "The speakers are unknown, so a system may have heard them: this is optimistic."
        why |= {"all": unknown, "train": unknown}
    boards = [
        ScoreGroup(name, sorted(set(folds[parts == name].tolist())), why.get(name))
        for name in ("all", "train", "devel", "test")
        if name in parts
    ]
    return boards, folds


def _equal(members: Sequence[str]) -> dict[str, float]:
    return dict.fromkeys(members, 1 / len(members))


def _fused(
    fusion: Fusion, outputs: Mapping[str, FoldPredictions], members: Sequence[str], task: Task
) -> FoldPredictions:
    def ballot(output: FoldPredictions) -> np.ndarray:
        if not task.classes:
            return output.predicted[:, None]
        if fusion.rule == "vote" or output.scores is None:
            return np.eye(len(task.classes))[output.predicted]
        return output.scores

    scores = fusion.fuse({name: ballot(outputs[name]) for name in members}, _equal(members))
    kept = scores if task.classes else None
    return replace(outputs[members[0]], predicted=task.decide(scores), scores=kept)


def _subsets(
    fusion: Fusion,
    outputs: Mapping[str, FoldPredictions],
    members: Sequence[str],
    scorer: Scorer,
    board: ScoreGroup,
) -> Iterator[Subset]:
    for size in range(1, len(members) + 1):
        for team in combinations(members, size):
            output = outputs[team[0]] if size == 1 else _fused(fusion, outputs, team, scorer.task)
            yield Subset(
                list(team), scorer.cases(output, scorer.labelled(output, board)).estimate()
            )


def _uncovered(corpus: Corpus, rows: np.ndarray) -> Iterator[AuditIssue]:
    """Find clips without a prediction, in the partitions that have any."""
    partitions, covered = {corpus.clips[row].partition for row in rows}, set(rows.tolist())
    names = [
        clip.name
        for row, clip in enumerate(corpus.clips)
        if clip.partition in partitions and row not in covered
    ]
    if names:
        message = f"The files have no prediction for {len(names):,} clips, which are not scored."
        yield AuditIssue("caution", "no prediction", message, names)
