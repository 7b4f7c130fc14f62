"""Asking of a corpus whether it is sound, and how well systems do on it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Unpack

from paravox.api.arguments import as_list, call_text, checked_corpus, checked_seed, unlabelled_clips
from paravox.api.result import Result
from paravox.api.settings import runtime
from paravox.corpus import Corpus, read_predictions
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import external
from paravox.evaluation.experiment import Experiment, run
from paravox.evaluation.prepare import audit_corpus
from paravox.evaluation.results import AuditIssue, Outcome
from paravox.evaluation.scoring import Scorer
from paravox.options import (
    EvaluateOptions,
    FuseOptions,
    Paths,
    RunOptions,
    TaskOptions,
    keywords,
    pick,
)
from paravox.report.folder import PREDICTIONS, check_folder
from paravox.runtime.outputs import from_home, refuse_overwriting
from paravox.systems.selection import select
from paravox.tables.cells import as_text


class _Check(TaskOptions, RunOptions): ...


class _Evaluate(EvaluateOptions, RunOptions): ...


@keywords
def check(corpus: Corpus, **options: Unpack[_Check]) -> list[AuditIssue]:
    """Return what would make a result on this corpus untrustworthy, faults first."""
    corpus, task = checked_corpus(corpus), options.get("task")
    return audit_corpus(corpus, Task.of(corpus, task), runtime(**pick(RunOptions, options))).audit


@keywords
def evaluate(
    corpus: Corpus,
    systems: str | Sequence[str] | None = None,
    *,
    test: Corpus | None = None,
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[_Evaluate],
) -> Result:
    """Score systems on speakers that they were neither trained nor tuned on.

    `systems` names systems and presets; the default is "standard". `test` is a second corpus to
    predict. `settings` looks like {"compare-svm.C": [0.01, 0.1]}. The result is saved in the folder
    `output`, if one is given, and records `command` as the way to repeat it, or else this call.
    """
    corpora = [checked_corpus(one) for one in (corpus, test) if one is not None]
    folder = _folder(output, [table for one in corpora for table in one.tables])
    command = command or call_text("evaluate", corpus=corpus, systems=systems, test=test, **options)
    how, given = runtime(**pick(RunOptions, options)), pick(EvaluateOptions, options)
    experiment = Experiment(
        corpus=corpus,
        recipe=select(systems, epochs=given["epochs"], settings=given["settings"]),
        test=test,
        folds=given["folds"],
        task=given["task"],
        unit=given["unit"],
        positive=None if given["positive"] is None else as_text(given["positive"]),
        by=given["by"],
        seed=checked_seed(given["seed"]),
        unlabelled=unlabelled_clips(given["unlabelled"]),
        skip_unreadable=given["skip_unreadable"],
        scale_per_speaker=given["scale_per_speaker"],
    )
    return _result(run(experiment, how), command, folder)


@keywords
def fuse(
    predictions: Paths,
    corpus: Corpus,
    *,
    encoding: str = "utf-8",
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[FuseOptions],
) -> Result:
    """Score prediction files, ours or anyone's, and their fusion.

    A tied vote goes to the file named first. `output` and `command` are as for `evaluate`.
    """
    paths = [fspath(path) for path in as_list(predictions)]
    folder = _folder(output, [*checked_corpus(corpus).tables, *paths])
    command = command or call_text(
        "fuse", predictions=predictions, corpus=corpus, encoding=encoding, **options
    )
    files = [one for path in paths for one in read_predictions(path, encoding=encoding)]
    if not files:
        raise InputError("There is nothing to fuse. Name prediction files that have rows.")
    given = pick(FuseOptions, options)
    scorer = Scorer.of(
        corpus, Task.of(corpus, given["task"]), given["unit"], given["positive"], given["by"]
    )
    fused = external.fuse(
        files, scorer, rule=given["rule"], subsets=given["subsets"], by=given["by"]
    )
    return _result(fused, command, folder)


def _folder(output: str | PathLike[str] | None, inputs: Sequence[str | Path]) -> Path | None:
    """Refuse a folder that will not do, before the long work."""
    if output is None:
        return None
    check_folder(folder := from_home(output))
    refuse_overwriting(folder / PREDICTIONS, inputs)
    return folder


def _result(outcome: Outcome, command: str, folder: Path | None) -> Result:
    result = Result(replace(outcome, findings=replace(outcome.findings, command=command)))
    if folder:
        result.save(folder)
    return result
