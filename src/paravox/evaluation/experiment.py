"""A whole evaluation: audit, fit each fold, predict its held-out clips, score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus import Clip, Corpus, concat
from paravox.corpus.task import Task
from paravox.evaluation import explanations, speaker_scaling, summaries
from paravox.evaluation.cases import ScoredUnits
from paravox.evaluation.confounds import SHORTCUT_SYSTEM, shortcut_inputs
from paravox.evaluation.prepare import (
    audit_corpus,
    build_dataset,
    raise_on_faults,
    require_speakers,
)
from paravox.evaluation.protocol import Fold, ScoreGroup, plan
from paravox.evaluation.results import (
    SHORTCUT,
    CorpusSummary,
    EvaluationResults,
    FoldPredictions,
    Importance,
    Outcome,
)
from paravox.evaluation.scoring import Scorer
from paravox.learners.base import Scores
from paravox.runtime import Runtime
from paravox.systems.dataset import Dataset
from paravox.systems.ensemble import FeatureBatches
from paravox.systems.fitting import Fit, fit
from paravox.systems.fusion import FUSION
from paravox.systems.selection import check_task
from paravox.systems.system import Recipe

CLIPS_PER_JOB = 256

Scoring = Callable[[FeatureBatches], Mapping[str, Scores]]
# A fold's name, some of its clips, and each system's scores for them.
Piece = tuple[str, np.ndarray, Mapping[str, Scores]]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    corpus: Corpus
    recipe: Recipe
    test: Corpus | None = None
    folds: int | str | None = None
    task: str | None = None
    unit: str | None = None
    positive: str | None = None
    by: str | None = None
    seed: int = 0
    unlabelled: Sequence[Clip] = ()
    skip_unreadable: bool = False
    scale_per_speaker: bool = False


def run(experiment: Experiment, runtime: Runtime) -> Outcome:
    corpus, recipe, external = experiment.corpus, experiment.recipe, experiment.test is not None
    require_speakers(corpus)
    if experiment.test is not None:
        corpus = corpus.take(n for n, clip in enumerate(corpus.clips) if clip.partition != "test")
    task = Task.of(corpus, experiment.task)
    recipe = check_task(recipe, task)
    if experiment.test is not None:
        corpus = _with_test(corpus, experiment.test, task)

    audited = raise_on_faults(
        audit_corpus(corpus, task, runtime), skip_unreadable=experiment.skip_unreadable
    )
    protocol = plan(audited, experiment.folds, experiment.seed, external=external)
    scorer = Scorer.of(audited.corpus, task, experiment.unit, experiment.positive, experiment.by)
    if experiment.scale_per_speaker:
        speaker_scaling.check(audited)
        protocol = replace(protocol, text=f"{protocol.text} {speaker_scaling.PROTOCOL}")

    dataset = build_dataset(audited, recipe, runtime, experiment.unlabelled)
    inputs = {**dataset.inputs, SHORTCUT_SYSTEM.features: shortcut_inputs(audited.profiles)}
    dataset = replace(dataset, inputs=inputs)
    if experiment.scale_per_speaker:
        dataset = speaker_scaling.scaled(dataset)
    controlled = replace(recipe, systems=(*recipe.systems, SHORTCUT_SYSTEM))
    fits = fit(controlled, dataset, [f.part for f in protocol.folds], experiment.seed, runtime)
    fitted = list(zip(protocol.folds, fits, strict=True))

    pieces = _predict([(fold, one.ensemble.scores) for fold, one in fitted], dataset, runtime)
    if protocol.boards[0].name == "devel":
        pieces.insert(0, _devel(*fitted[-1]))
    outputs = _outputs(pieces, task)
    outputs[SHORTCUT] = outputs.pop(SHORTCUT)
    scoreboards, headline, optimistic = scorer.scoreboards(protocol.boards, outputs, recipe.output)

    answering = next(board for board in protocol.boards if board.name == scoreboards[-1].name)
    explained = [(fold, one) for fold, one in fitted if fold.name in answering.folds]
    importance = _importance(explained, answering, headline, outputs, scorer, dataset, runtime)

    def summary(source: str, *partitions: str | None) -> CorpusSummary:
        rows = audited.rows(*partitions)
        part = replace(audited.corpus.take(rows), source=source)
        return summaries.corpus_summary(part, task, float(dataset.seconds[rows].sum()))

    findings = EvaluationResults(
        label=task.label,
        classes=list(task.classes),
        metric=task.metric,
        protocol=protocol.text,
        headline=headline,
        headline_optimistic=optimistic,
        scoreboards=scoreboards,
        systems=summaries.system_runs(controlled, fitted, dataset.seconds),
        corpus=summary(corpus.source, None, "train", "devel", None if external else "test"),
        test_corpus=None if experiment.test is None else summary(experiment.test.source, "test"),
        positive=None if scorer.positive is None else task.classes[scorer.positive],
        by=experiment.by,
        audit=[*audited.audit, *protocol.cautions],
        importance=importance,
        seed=experiment.seed,
        versions=summaries.versions(module for s in recipe.systems for module in s.needs),
    )
    attention = list(explanations.attention_examples(audited, dataset, explained or fitted))
    filters = explanations.learnt_filters(fits[-1])
    return Outcome(findings, audited.corpus, audited.truth, outputs, attention, filters)


def _with_test(corpus: Corpus, test: Corpus, task: Task) -> Corpus:
    """Join two corpora, the second as the test partition of the first."""
    task.truth(test)  # A label that training lacks is refused under the test corpus's name.
    own = (replace(clip, partition=clip.partition or "train") for clip in corpus.clips)
    tested = (replace(clip, partition="test") for clip in test.clips)
    joined = concat([corpus.with_clips(own), test.with_clips(tested)])
    return replace(joined, source=corpus.source, challenge=test.challenge)


def _predict(
    scorings: Sequence[tuple[Fold, Scoring]], dataset: Dataset, runtime: Runtime
) -> list[Piece]:
    jobs = [
        (fold.name, fold.test[start : start + CLIPS_PER_JOB], scoring)
        for fold, scoring in scorings
        for start in range(0, len(fold.test), CLIPS_PER_JOB)
    ]
    pieces: list[Piece] = []
    results = runtime.map(_apply, ((scoring, dataset.inputs_of(rows)) for _, rows, scoring in jobs))
    with runtime.track("Predicting", sum(len(rows) for _, rows, _ in jobs)) as tracker:
        for (name, rows, _), scores in zip(jobs, results, strict=True):
            pieces.append((name, rows, scores))
            tracker.advance(len(rows))
    return pieces


def _apply(job: tuple[Scoring, FeatureBatches]) -> Mapping[str, Scores]:
    scoring, inputs = job
    return scoring(inputs)


def _devel(fold: Fold, fitted: Fit) -> Piece:
    """Return the scores that chose the settings: those of the fits on train alone."""
    assert fold.part.devel is not None
    scores = {name: one.tuning.scores_of(fold.part.devel) for name, one in fitted.records.items()}
    if weights := fitted.ensemble.weights:
        scores[FUSION] = fitted.ensemble.fusion.fuse(scores, weights)
    return "devel", fold.part.devel, scores


def _outputs(pieces: Sequence[Piece], task: Task) -> dict[str, FoldPredictions]:
    """Put the pieces together, in the corpus's order."""
    rows = np.concatenate([rows for _, rows, _ in pieces])
    order = np.argsort(rows)
    folds = np.concatenate([np.full(len(rows), name) for name, rows, _ in pieces])[order]
    outputs = {}
    for name in pieces[0][2]:
        scores = np.concatenate([by_system[name] for _, _, by_system in pieces])[order]
        kept = scores if task.classes else None
        outputs[name] = FoldPredictions(rows[order], folds, task.decide(scores), kept)
    return outputs


def _importance(
    fitted: Sequence[tuple[Fold, Fit]],
    board: ScoreGroup,
    headline: str,
    outputs: Mapping[str, FoldPredictions],
    scorer: Scorer,
    dataset: Dataset,
    runtime: Runtime,
) -> Importance | None:
    if not fitted or not (name := explanations.explainable(fitted[0][1].ensemble, headline)):
        return None
    blinded = [
        (fold, explanations.FeatureAblation.of(name, one, fold, dataset).scores)
        for fold, one in fitted
    ]

    def cases(output: FoldPredictions) -> ScoredUnits:
        return scorer.cases(output, scorer.labelled(output, board))

    without = _outputs(_predict(blinded, dataset, runtime), dataset.task)
    whole = cases(outputs[name])
    return Importance(name, {kind: whole.lead_over(cases(own)) for kind, own in without.items()})
