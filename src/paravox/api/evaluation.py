"""Asking of a corpus whether it is sound and how well systems do on it, and training on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Unpack

from paravox.api.model import Model
from paravox.api.result import Result
from paravox.corpus import Corpus, read_inputs, read_predictions
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import external, run
from paravox.evaluation.prepare import audit_corpus
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import AuditIssue
from paravox.inference.file import is_model
from paravox.options import (
    EvaluateOptions,
    FuseOptions,
    OutputOptions,
    Paths,
    RunOptions,
    TaskOptions,
    TrainOptions,
    declared,
    keywords,
    pick,
)
from paravox.report.folder import check_folder
from paravox.runtime import Runtime
from paravox.runtime.outputs import check_output, from_home


class _Check(TaskOptions, RunOptions): ...


class _Train(TrainOptions, OutputOptions, RunOptions): ...


class _Evaluate(EvaluateOptions, OutputOptions, RunOptions): ...


class _Fuse(FuseOptions, OutputOptions): ...


@keywords
def check(corpus: Corpus, **options: Unpack[_Check]) -> list[AuditIssue]:
    """Return what would make a result on this corpus untrustworthy, faults first."""
    corpus, task = _checked_corpus(corpus), options.get("task")
    return audit_corpus(corpus, Task.of(corpus, task), Runtime.of(options)).audit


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
    corpora = [_checked_corpus(one) for one in (corpus, test) if one is not None]
    inputs, force = _files_read(corpora, options), options.get("force", False)
    if output is not None:
        check_folder(from_home(output), inputs, force=force)
    command = command or _call_text(
        "evaluate", corpus=corpus, systems=systems, test=test, **options
    )
    how, given = Runtime.of(options), pick(EvaluateOptions, options)
    return _result(run.evaluate(corpus, systems, test, given, how), command, inputs, output, force)


@keywords
def train(
    corpus: Corpus,
    systems: str | Sequence[str] | None = None,
    *,
    output: str | PathLike[str] | None = None,
    **options: Unpack[_Train],
) -> Model:
    """Fit one system, or a fusion, exactly as `evaluate` fits it in a fold.

    A test partition is left out. The model is saved as `output`, if that is given.
    """
    corpus, given = _checked_corpus(corpus), pick(TrainOptions, options)
    how = Runtime.of(options)
    inputs, force = _files_read([corpus], options), options.get("force", False)
    if output is not None:
        check_output(from_home(output), inputs, is_model, force=force)
    model = Model(run.train(corpus, systems, given, how), inputs=inputs)
    if output is not None:
        model.save(output, force=force)
    return model


@keywords
def fuse(
    predictions: Paths,
    corpus: Corpus,
    *,
    encoding: str = "utf-8",
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[_Fuse],
) -> Result:
    """Score prediction files, ours or anyone's, and their fusion.

    A tied vote goes to the file named first. `output` and `command` are as for `evaluate`.
    """
    paths = [fspath(path) for path in _as_list(predictions)]
    inputs = [*_files_read([_checked_corpus(corpus)], {}), *(Path(p).absolute() for p in paths)]
    force = options.get("force", False)
    if output is not None:
        check_folder(from_home(output), inputs, force=force)
    command = command or _call_text(
        "fuse", predictions=predictions, corpus=corpus, encoding=encoding, **options
    )
    files = [one for path in paths for one in read_predictions(path, encoding=encoding)]
    fused = external.fuse(files, corpus, pick(FuseOptions, options))
    return _result(fused, command, inputs, output, force)


def _result(
    evaluation: Evaluation,
    command: str,
    inputs: Sequence[Path],
    output: str | PathLike[str] | None,
    force: bool,
) -> Result:
    results = replace(evaluation.results, command=command)
    result = Result(replace(evaluation, results=results), inputs)
    if output is not None:
        result.save(output, force=force)
    return result


def _files_read(corpora: Sequence[Corpus], options: Mapping[str, Any]) -> list[Path]:
    """Return the corpora's tables and recordings, and those of each option that names audio."""
    more = [
        read_inputs(_as_list(options[name]))
        for name, (hint, _) in declared(TrainOptions).items()
        if hint == Paths | None and options.get(name)
    ]
    return [
        path.absolute()
        for corpus in (*corpora, *more)
        for path in (*corpus.tables, *(clip.path for clip in corpus.clips))
    ]


def _as_list(paths: Paths) -> list[str | PathLike[str]]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def _checked_corpus(corpus: Corpus) -> Corpus:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Expected a corpus, but got a {type(corpus).__name__}. "
            "Read it first, with paravox.load_corpus(..., label=...)."
        )
    return corpus


def _call_text(function: str, **arguments: object) -> str:
    """Return the Python call that repeats a run."""
    given = (f"{name}={_spelled(value)}" for name, value in arguments.items() if value is not None)
    return f"paravox.{function}({', '.join(given)})"


def _spelled(value: object) -> str:
    if isinstance(value, Corpus):
        return value.loaded_by
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return repr(fspath(value) if isinstance(value, PathLike) else value)
