"""`evaluate` and `train`: audit the corpus, fit, and then score the folds or keep the model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import call

from paravox.corpus import Corpus
from paravox.evaluation import audit, record, speaker_scaling
from paravox.evaluation.baselines.demographics import with_demographics
from paravox.evaluation.baselines.shortcut import with_shortcut
from paravox.evaluation.dataset import build_dataset
from paravox.evaluation.findings import explanations
from paravox.evaluation.findings.adapted import adapted_scores
from paravox.evaluation.findings.importance import importance, probe_extras
from paravox.evaluation.findings.learning_curve import LearningCurve
from paravox.evaluation.findings.measures import decisive_measures
from paravox.evaluation.findings.repeats import over_repeats, repeated_folds
from paravox.evaluation.findings.stress import stress_test, stressed_folds
from paravox.evaluation.prepare import AuditedCorpus, prepare
from paravox.evaluation.protocol import (
    Fold,
    Protocol,
    fit_folds,
    leaves_corpora_out,
    plan,
    training_split,
)
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import BASELINES
from paravox.evaluation.scoring import (
    FoldPredictions,
    FoldScores,
    Scorer,
    SystemPredictions,
    pool_folds,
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
    split = training_split(steps or audited)
    whole = TrainSplit(audited.rows(None, "train", "devel"))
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
    folds = [*protocol.folds, *stressed, *(fold for one in protocol.within for fold in one.folds)]
    repeats = repeated_folds(audited, protocol, options)
    curve = LearningCurve.of(audited, protocol, options)
    splits = [fold.train for fold in chain(folds, *repeats.values(), curve.folds)]
    dataset = build_dataset(audited, recipe, splits, options, runtime, probe_extras(recipe))
    compared, dataset = with_demographics(recipe, dataset, audited.corpus.clips)
    compared, dataset = with_shortcut(compared, dataset, audited)
    if options["scale_per_speaker"]:
        dataset = speaker_scaling.scaled(dataset)

    fits = fit_folds(folds, partial(fit, compared, dataset, seed=seed, runtime=runtime))
    outputs = _held_out(protocol.folds, fits, dataset, runtime)
    main_fits = {fold: fits[fold] for fold in protocol.folds}
    results = record.results(
        scorer,
        protocol,
        outputs,
        recipe.output,
        needs=[module for system in recipe.systems for module in system.needs],
        systems=record.system_runs(compared, main_fits, dataset.task, dataset.seconds),
        audit=[*audited.audit, *protocol.cautions],
        seed=seed,
        false_alarms=options["false_alarms"],
        changed_settings=record.changed_settings(recipe, options),
        **record.corpus_summaries(audited, tests, scorer, dataset.seconds),
    )

    headline = results.headline
    refitted = {fold: one for fold, one in main_fits.items() if not fold.from_tuning}
    primary = {fold: refitted[fold] for fold in protocol.primary_folds if fold in refitted}
    unheard = {fold: fits[fold].ensemble.without(*BASELINES) for fold in stressed}
    repeated = {
        later: _fit_and_predict(compared, dataset, runtime, later, repeats[later])
        for later in repeats
    }
    within = []
    for alone in protocol.within:  # One at a time, since their folds have the same names.
        predictions = _held_out(alone.folds, fits, dataset, runtime)
        within += record.scoreboards(scorer, alone, predictions, headline)
    results = replace(
        results,
        repeats=over_repeats({seed: outputs, **repeated}, protocol, headline, scorer),
        learning_curve=curve.points(
            partial(_fit_and_predict, recipe, dataset, runtime, seed), outputs, headline, scorer
        ),
        within=within,
        adapted=adapted_scores(protocol, main_fits, headline, scorer, dataset),
        stress=stress_test(protocol, unheard, headline, scorer, dataset, seed, runtime),
        decisive=decisive_measures(recipe.systems, primary, dataset),
        importance=importance(recipe, headline, protocol, dataset, scorer),
    )
    attention = list(explanations.attention_examples(audited, dataset, primary or refitted))
    filters = explanations.learnt_filters(fits[protocol.folds[-1]])
    return Evaluation(results, scorer, outputs, attention, filters, repeats=repeated)


def _fit_and_predict(
    recipe: Recipe, dataset: Dataset, runtime: Runtime, seed: int, folds: Sequence[Fold]
) -> SystemPredictions:
    """Fit some further folds, and keep only their predictions."""
    fits = fit_folds(folds, partial(fit, recipe, dataset, seed=seed, runtime=runtime))
    return _held_out(folds, fits, dataset, runtime)


def _held_out(
    folds: Sequence[Fold], fits: Mapping[Fold, FitResult], dataset: Dataset, runtime: Runtime
) -> dict[str, FoldPredictions]:
    """Return each system's predictions for the folds' test clips, the baselines' last."""
    ensembles = {fold: fits[fold].ensemble for fold in folds if not fold.from_tuning}
    tuned = [_from_tuning(fold, fits[fold]) for fold in folds if fold.from_tuning]
    by_name = {fold.name: fits[fold].ensemble for fold in folds}
    outputs = pool_folds([*tuned, *_predict(ensembles, dataset, runtime)], dataset.task, by_name)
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
