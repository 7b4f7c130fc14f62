"""Scoring and fusing predictions that were made elsewhere."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from paravox.corpus import Corpus, PredictionFile
from paravox.corpus.task import Task, for_task
from paravox.errors import InputError
from paravox.evaluation import audit, record
from paravox.evaluation.matching import matched
from paravox.evaluation.protocol import Protocol
from paravox.evaluation.results import AuditIssue, Subset, SystemRun
from paravox.evaluation.scoring import FoldPredictions, ScoreGroup, Scorer, SystemPredictions
from paravox.options import FuseOptions
from paravox.systems.fusion import FUSION, Fusion
from paravox.systems.selection import check_task
from paravox.systems.settings import with_overrides
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)

MOST_RANKED = 10  # Systems. Their subsets double with each.


def fuse(
    files: Sequence[PredictionFile], corpus: Corpus, options: FuseOptions
) -> record.Evaluation:
    if not files:
        raise InputError("There is nothing to fuse. Name prediction files that have rows.")
    corpus = for_task(corpus, options["task"])
    task = Task.of(corpus, options["task"])
    if task.is_trace:
        raise InputError("fuse takes one label for each clip, so it cannot score --traces.")
    scorer = Scorer(corpus, task, options)
    members, sources = matched(files, corpus, task)
    if leaks := [issue.text(most=5) for issue in audit.partitions(corpus.clips)]:
        raise InputError("\n".join([f"{corpus.source} cannot be used as it is.", *leaks]))
    fusion = _fusion(options["rule"], members, sources, task)
    protocol, folds = _protocol(scorer, members)
    members = {name: replace(output, folds=folds) for name, output in members.items()}
    runs = [SystemRun(n, f"the predictions in {sources[n]}", "", {}, [], []) for n in members]
    headline, outputs = next(iter(members)), dict(members)
    if len(members) > 1:
        headline, outputs[FUSION] = FUSION, _fused(fusion, members, task)
        runs.append(record.fusion_run(fusion, list(members), {"all": _equal(members)}))

    ranked = _subsets(fusion, members, scorer, protocol) if options["subsets"] else []
    rows = outputs[headline].rows
    issues = list(_uncovered(corpus, rows))
    for issue in issues:
        logger.warning("%s", issue.text(most=5))
    results = record.results(
        scorer,
        protocol,
        outputs,
        headline,
        systems=runs,
        corpus=record.corpus_summary(scorer, corpus.source, rows),
        audit=[*issues, *audit.unknown_speakers(corpus)],
        subsets=ranked,
    )
    return record.Evaluation(results, scorer, outputs)


def _fusion(
    rule: str | None, outputs: SystemPredictions, sources: Mapping[str, str], task: Task
) -> Fusion:
    bare = [name for name, output in outputs.items() if task.classes and output.scores is None]
    fusion = with_overrides(Fusion(), {"rule": rule or ("vote" if bare else "sum")}, owner=FUSION)
    if bare and fusion.rule != "vote" and len(outputs) > 1:
        raise InputError(
            f"{sources[bare[0]]} gives classes but no scores, so it can only vote. "
            "Use --rule vote, or add a column score_<class> for each class."
        )
    return check_task(Recipe((), fusion=fusion), task).fusion


def _protocol(scorer: Scorer, outputs: SystemPredictions) -> tuple[Protocol, np.ndarray]:
    """Score each partition on its own. Also return each prediction's fold: in train, the files'."""
    corpus, first = scorer.corpus, next(iter(outputs.values()))
    parts = np.array([corpus.clips[row].partition or "all" for row in first.rows])
    given = next((o.folds for o in outputs.values() if (o.folds != "").all()), parts)
    folds = np.where(
        np.isin(parts, ("all", "train")) & ~np.isin(given, list(set(parts))), given, parts
    )
    why = {"devel": "If devel guided a choice in these systems, its scores are optimistic."}
    if corpus.clips[0].speaker is None:
        unknown = "The speakers are unknown, so a system may have heard them: this is optimistic."
        why |= {"all": unknown, "train": unknown}
    skipped = np.isin(scorer.speakers, scorer.speakers[first.rows]) & ~np.isnan(scorer.truth)
    skipped[first.rows] = False
    for row in np.flatnonzero(skipped):
        why[corpus.clips[row].partition or "all"] = (
            "Some clips of these speakers have no prediction. If they are the hard ones, the "
            "scores are optimistic."
        )
    groups = [
        ScoreGroup(name, sorted(set(folds[parts == name].tolist())), why.get(name))
        for name in ("all", "train", "devel", "test")
        if name in parts[~np.isnan(scorer.truth[first.rows])]
    ]
    checked = all("" not in one.folds and len(set(one.folds)) > 1 for one in outputs.values())
    text = "The predictions were read from files and scored as they are. " + (
        "Their folds share no speaker. Whether tuning kept to those folds cannot be checked here."
        if checked and corpus.clips[0].speaker and not corpus.clips[0].partition
        else "Whether the systems behind them were trained and tuned on other speakers cannot be "
        "checked here."
    )
    return Protocol(text, [], groups[-1] if groups else None, groups[:-1]), folds


def _equal(members: SystemPredictions) -> dict[str, float]:
    return dict.fromkeys(members, 1 / len(members))


def _fused(fusion: Fusion, members: SystemPredictions, task: Task) -> FoldPredictions:
    def ballot(output: FoldPredictions) -> np.ndarray:
        if not task.classes:
            return output.predicted[:, None]
        if fusion.rule == "vote" or output.scores is None:
            return np.eye(len(task.classes))[output.predicted]
        return output.scores

    first, *others = members.values()
    if not others:
        return first
    scores = fusion.fuse({name: ballot(one) for name, one in members.items()}, _equal(members))
    return FoldPredictions.of(task, first.rows, first.folds, scores)


def _subsets(
    fusion: Fusion, members: SystemPredictions, scorer: Scorer, protocol: Protocol
) -> list[Subset]:
    if not protocol.groups or len(members) > MOST_RANKED:
        raise InputError(f"--subsets takes labelled clips, and at most {MOST_RANKED} systems.")
    found = []
    for size in range(1, len(members) + 1):
        for team in map(dict, combinations(members.items(), size)):
            units = scorer.units(_fused(fusion, team, scorer.task), protocol.groups[0])
            found.append(Subset(list(team), units.estimate()))
    return sorted(found, key=lambda subset: -subset.score.value)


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
