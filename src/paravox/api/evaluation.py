"""Asking of a corpus whether it is sound, and how well systems do on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import fspath
from typing import Unpack

from paravox.api import settings as run_settings
from paravox.api.arguments import (
    Paths,
    as_list,
    call_text,
    checked_corpus,
    checked_seed,
    unlabelled_clips,
)
from paravox.api.result import Result
from paravox.api.settings import RunOptions
from paravox.corpus import Corpus, read_predictions
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import external
from paravox.evaluation.experiment import Experiment, run
from paravox.evaluation.prepare import audit_corpus
from paravox.evaluation.results import AuditIssue, Outcome
from paravox.evaluation.scoring import Scorer
from paravox.systems.selection import select
from paravox.tables.cells import as_text


def check(
    corpus: Corpus, *, task: str | None = None, **options: Unpack[RunOptions]
) -> list[AuditIssue]:
    """Return what would make a result on this corpus untrustworthy, faults first."""
    corpus = checked_corpus(corpus)
    return audit_corpus(corpus, Task.of(corpus, task), run_settings.runtime(**options)).audit


def evaluate(
    corpus: Corpus,
    systems: str | Sequence[str] | None = None,
    *,
    folds: int | str | None = None,
    test: Corpus | None = None,
    task: str | None = None,
    unit: str | None = None,
    positive: str | None = None,
    by: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    settings: Mapping[str, object] | None = None,
    unlabelled: Paths | None = None,
    skip_unreadable: bool = False,
    scale_per_speaker: bool = False,
    **options: Unpack[RunOptions],
) -> Result:
    """Score systems on speakers that they were neither trained nor tuned on.

    `systems` names systems and presets; the default is "standard". `folds` is a number, "loso" or
    a column; left out, the corpus decides the protocol. `test` is a second corpus to predict.
    `task` is "classification" or "regression", and `unit` "clip" or "speaker". `positive` names a
    class to give sensitivity, specificity and AUC for, and `by` a column to break scores down by.
    `settings` looks like {"compare-svm.C": [0.01, 0.1]}.
    """
    command = call_text(evaluate, locals())
    runtime = run_settings.runtime(**options)
    experiment = Experiment(
        corpus=checked_corpus(corpus),
        recipe=select(systems, epochs=epochs, settings=settings),
        test=None if test is None else checked_corpus(test),
        folds=folds,
        task=task,
        unit=unit,
        positive=None if positive is None else as_text(positive),
        by=by,
        seed=checked_seed(seed),
        unlabelled=unlabelled_clips(unlabelled),
        skip_unreadable=skip_unreadable,
        scale_per_speaker=scale_per_speaker,
    )
    return _result(run(experiment, runtime), command)


def fuse(
    predictions: Paths,
    corpus: Corpus,
    *,
    rule: str | None = None,
    subsets: bool = False,
    task: str | None = None,
    unit: str | None = None,
    positive: str | None = None,
    by: str | None = None,
    encoding: str = "utf-8",
) -> Result:
    """Score prediction files, ours or anyone's, and their fusion.

    `rule` is "sum" or "vote"; left out, it is "sum" if every file has scores. A tied vote goes to
    the file named first. `subsets` also ranks the fusion of every subset, which is optimistic.
    """
    command = call_text(fuse, locals())
    files = [
        one
        for path in as_list(predictions)
        for one in read_predictions(fspath(path), encoding=encoding)
    ]
    if not files:
        raise InputError("There is nothing to fuse. Name prediction files that have rows.")
    corpus = checked_corpus(corpus)
    scorer = Scorer.of(corpus, Task.of(corpus, task), unit, positive, by)
    return _result(external.fuse(files, scorer, rule=rule, subsets=subsets, by=by), command)


def _result(outcome: Outcome, command: str) -> Result:
    return Result(replace(outcome, findings=replace(outcome.findings, command=command)))
