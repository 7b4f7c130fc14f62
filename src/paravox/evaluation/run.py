"""`evaluate` and `train`: audit the corpus, fit, and then score the folds or keep the model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import call

from paravox.corpus import Corpus
from paravox.evaluation import audit, record, speaker_scaling
from paravox.evaluation.baselines.demographics import with_demographics
from paravox.evaluation.baselines.shortcut import with_shortcut
from paravox.evaluation.dataset import build_dataset
from paravox.evaluation.findings import explanations
from paravox.evaluation.findings.adapted import adapted_scores
from paravox.evaluation.findings.importance import importance, probe_extras
from paravox.evaluation.findings.learning_curve import Curve
from paravox.evaluation.findings.measures import decisive_measures
from paravox.evaluation.findings.repeats import over_repeats, repeated_folds
from paravox.evaluation.findings.stress import stress_test, stressed_folds
from paravox.evaluation.prepare import AuditedCorpus, prepare
from paravox.evaluation.protocol import Fold, Protocol, leaves_corpora_out, plan, training_split
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES, Scoreboard
from paravox.evaluation.scoring import (
    FoldPredictions,
    FoldScores,
    Scorer,
    SystemPredictions,
    joined,
)
from paravox.evaluation.steps import SteppedCorpus
from paravox.inference.input_checks import InputChecks, features_for
from paravox.inference.model import SavedModel
from paravox.options import EvaluateOptions, TrainOptions
from paravox.runtime import Runtime
from paravox.systems.dataset import Dataset, TrainSplit
from paravox.systems.ensemble import Ensemble
from paravox.systems.fitting import FitResult, fit
from paravox.systems.fusion import FUSION
from paravox.systems.own import as_arrays
from paravox.systems.selection import Selection
from paravox.systems.system import Recipe

CLIPS_PER_JOB = 256


def train(
    corpora: Sequence[Corpus],
    systems: Selection,
    options: TrainOptions,
    runtime: Runtime,
) -> SavedModel:
    """Fit on all but the test partition, exactly as `evaluate` fits a fold."""
    audited, recipe = prepare(corpora, systems, options, runtime, to_save=True)
    seed = int(options["seed"])
    steps = SteppedCorpus.of(audited, options) if audited.task.is_trace else None
    split, whole = (
        training_split(steps or audited),
        TrainSplit(audited.rows(None, "train", "devel")),
    )
    checked = features_for(recipe.systems)
    dataset = build_dataset(audited, recipe, [whole], options, runtime, [checked])
    (fitted,) = fit(recipe, steps.spread(dataset) if steps else dataset, [split], seed, runtime)
    # Counted and not named: a model gets passed on, and file names often tell who speaks.
    notes = [issue.message for issue in audited.audit if issue.kind in audit.LEFT_OUT]
    notes += dict.fromkeys(note for one in fitted.tunings.values() for note in one.notes)
    ensemble = as_arrays(fitted.ensemble.subset(recipe.output or ""), dataset)
    rows, held_out = dataset.inputs[checked].matrix(), fitted.held_out_with_copies()
    checks = InputChecks.fit(checked, rows, audited.stats, dataset.groups, held_out)
    return SavedModel.fitted(ensemble, checks, dataset, audited.corpus, audited.stats, seed, notes)


def planned(
    corpora: Sequence[Corpus],
    systems: Selection,
    tests: Sequence[Corpus],
    options: EvaluateOptions,
    runtime: Runtime,
) -> tuple[AuditedCorpus, Recipe, Protocol]:
    """Audit the corpora and make their folds."""
    across = leaves_corpora_out(options["folds"], len(corpora))
    audited, recipe = prepare(
        corpora, systems, options, runtime, tests=tests, across_corpora=across
    )
    if audited.task.is_trace:
        audited = SteppedCorpus.of(audited, options)
    return audited, recipe, plan(audited, options["folds"], int(options["seed"]))


def evaluate(
    corpora: Sequence[Corpus],
    systems: Selection,
    tests: Sequence[Corpus],
    options: EvaluateOptions,
    runtime: Runtime,
) -> Evaluation:
    audited, recipe, protocol = planned(corpora, systems, tests, options, runtime)
    seed = int(options["seed"])
    scorer = Scorer(audited.corpus, audited.task, options)
    if options["scale_per_speaker"]:
        protocol = speaker_scaling.announced(protocol, audited)

    stressed = stressed_folds(protocol, recipe, options)
    folds = [*protocol.folds, *stressed, *(protocol.within.folds if protocol.within else ())]
    splits = list(dict.fromkeys(fold.train for fold in folds))  # Folds may share a fit.
    repeats = repeated_folds(audited, protocol, options)
    curve = Curve.of(audited, protocol, options)
    further = [fold.train for folds in (*repeats.values(), curve.folds) for fold in folds]
    extras = probe_extras(recipe)
    dataset = build_dataset(audited, recipe, [*splits, *further], options, runtime, extras)
    compared, dataset = with_demographics(recipe, dataset, audited.corpus.clips)
    compared, dataset = with_shortcut(compared, dataset, audited)
    if options["scale_per_speaker"]:
        dataset = speaker_scaling.scaled(dataset)

    by_split = dict(zip(splits, fit(compared, dataset, splits, seed, runtime), strict=True))
    fits = {fold: by_split[fold.train] for fold in protocol.folds}
    outputs = _held_out(fits, dataset, runtime)
    results = record.results(
        scorer,
        protocol,
        outputs,
        recipe.output,
        needs=[module for system in recipe.systems for module in system.needs],
        systems=record.system_runs(compared, fits, dataset.task, dataset.seconds),
        audit=[*audited.audit, *protocol.cautions],
        seed=seed,
        false_alarms=options["false_alarms"],
        changed_settings=record.changed_settings(recipe, options),
        **record.corpus_summaries(audited, tests, scorer, dataset.seconds),
    )

    headline = results.headline
    refitted = {fold: one for fold, one in fits.items() if not fold.from_tuning}
    answering = {fold: one for fold, one in refitted.items() if protocol.answers(fold)}
    unheard = {fold: by_split[fold.train].ensemble.without(*BASELINES) for fold in stressed}
    repeated = {own: _run(compared, dataset, runtime, own, repeats[own]) for own in repeats}
    results = replace(
        results,
        repeats=over_repeats({seed: outputs, **repeated}, protocol, headline, scorer),
        learning_curve=curve.points(
            partial(_run, recipe, dataset, runtime, seed), outputs, headline, scorer
        ),
        within=_within(protocol.within, by_split, headline, scorer, dataset, runtime),
        adapted=adapted_scores(protocol, fits, headline, scorer, dataset),
        stress=stress_test(protocol, unheard, headline, scorer, dataset, seed, runtime),
        decisive=decisive_measures(recipe.systems, answering, dataset),
        importance=importance(recipe, headline, protocol, dataset, scorer),
    )
    attention = list(explanations.attention_examples(audited, dataset, answering or refitted))
    filters = explanations.learnt_filters([*fits.values()][-1])
    return Evaluation(results, scorer, outputs, attention, filters, repeats=repeated)


def _run(
    recipe: Recipe, dataset: Dataset, runtime: Runtime, seed: int, folds: Sequence[Fold]
) -> SystemPredictions:
    """Fit some further folds, and keep only their predictions."""
    splits = list(dict.fromkeys(fold.train for fold in folds))
    fits = dict(zip(splits, fit(recipe, dataset, splits, seed, runtime), strict=True))
    return _held_out({fold: fits[fold.train] for fold in folds}, dataset, runtime)


def _within(
    within: Protocol | None,
    fits: Mapping[TrainSplit, FitResult],
    headline: str,
    scorer: Scorer,
    dataset: Dataset,
    runtime: Runtime,
) -> list[Scoreboard]:
    """Score each held-out corpus as it is when its own other speakers are learnt from."""
    if not within or not within.folds:
        return []
    outputs = _held_out({fold: fits[fold.train] for fold in within.folds}, dataset, runtime)
    return record.scoreboards(scorer, within, outputs, headline)


def _held_out(
    fits: Mapping[Fold, FitResult], dataset: Dataset, runtime: Runtime
) -> dict[str, FoldPredictions]:
    """Return each system's predictions for the folds' test clips, the baselines' last."""
    ensembles = {fold: one.ensemble for fold, one in fits.items() if not fold.from_tuning}
    tuned = [_from_tuning(fold, one) for fold, one in fits.items() if fold.from_tuning]
    by_name = {fold.name: one.ensemble for fold, one in fits.items()}
    outputs = joined([*tuned, *_predict(ensembles, dataset, runtime)], dataset.task, by_name)
    return dict(sorted(outputs.items(), key=lambda item: item[0] in BASELINES))


def _predict(
    ensembles: Mapping[Fold, Ensemble], dataset: Dataset, runtime: Runtime
) -> Iterator[FoldScores]:
    jobs = [
        (fold, fold.test[start : start + CLIPS_PER_JOB])
        for fold in ensembles
        for start in range(0, len(fold.test), CLIPS_PER_JOB)
    ]
    calls = (partial(ensembles[fold].scores, dataset.inputs_of(rows)) for fold, rows in jobs)
    with runtime.track("Predicting", sum(len(rows) for _, rows in jobs)) as tracker:
        for (fold, rows), scores in zip(jobs, runtime.map(call, calls), strict=True):
            yield fold.name, rows, scores
            tracker.advance(len(rows))


def _from_tuning(fold: Fold, fitted: FitResult) -> FoldScores:
    """Return the scores that chose the settings: those of the fits on train alone."""
    scores = {name: one.scores_of(fold.test) for name, one in fitted.tunings.items()}
    if fitted.ensemble.weights:
        scores[FUSION] = fitted.ensemble.fuse(scores)
    return fold.name, fold.test, scores
