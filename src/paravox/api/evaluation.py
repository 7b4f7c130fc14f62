"""Asking of a corpus whether it is sound and how well systems do on it, and training on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from paravox.api.arguments import (
    Corpora,
    call_text,
    checked_corpus,
    corpus_list,
    files_read,
    is_frame,
)
from paravox.api.events import EventResult
from paravox.api.folds import Folds
from paravox.api.model import Model
from paravox.api.result import Result
from paravox.api.system import Systems, chosen
from paravox.corpus import Corpus, read_predictions
from paravox.corpus.events import EVENTS
from paravox.corpus.predictions import predictions_in
from paravox.corpus.reading import Source
from paravox.errors import InputError
from paravox.evaluation import external, prepare, run
from paravox.evaluation.corpora import numbered
from paravox.evaluation.events import run as event_run
from paravox.evaluation.events.prepare import check as event_check
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import AuditIssue
from paravox.features.own import as_features, tables_of
from paravox.inference.file import is_model
from paravox.options import (
    EvaluateOptions,
    FoldOptions,
    FuseOptions,
    JoinOptions,
    OutputOptions,
    PageOptions,
    ReportOptions,
    RunOptions,
    SeedOptions,
    SkipOptions,
    TrainOptions,
    keywords,
    path_list,
    pick,
)
from paravox.report.data import RESULTS
from paravox.runtime import Runtime
from paravox.runtime.outputs import check_output, from_home
from paravox.systems.system import System
from paravox.tables.typed import from_frame


class _Check(JoinOptions, RunOptions): ...


class _Train(TrainOptions, OutputOptions, RunOptions): ...


class _Evaluate(EvaluateOptions, ReportOptions, RunOptions): ...


class _Folds(FoldOptions, SeedOptions, JoinOptions, SkipOptions, RunOptions): ...


class _Fuse(FuseOptions, ReportOptions): ...


@keywords
def check(corpus: Corpora, **options: Unpack[_Check]) -> list[AuditIssue]:
    """Return what would make a result on a corpus untrustworthy, faults first.

    Args:
        corpus: A corpus from `load_corpus`, or a list of them.
    """
    audit = event_check if options.get("task") == EVENTS else prepare.check
    return audit(corpus_list(corpus), pick(JoinOptions, options), Runtime.of(options))


@keywords
def evaluate(
    corpus: Corpora,
    systems: Systems = None,
    *,
    test: Corpora | None = None,
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[_Evaluate],
) -> Result | EventResult:
    """Score systems on speakers that they were neither trained nor tuned on.

    Args:
        corpus: A corpus from `load_corpus`, or a list of them.
        systems: Names of systems and presets, from `list_systems`, and any `System` of your own.
            Several are also fused. Default: "standard".
        test: A corpus, or a list of them, that is predicted and never learnt from.
        output: A folder in which to save the report and its tables.
        command: What the report gives as the way to repeat the run. Default: this call.
    """
    corpora, tests = corpus_list(corpus), corpus_list(test) if test else []
    selection, force = chosen(systems), options.get("force", False)
    inputs = [*files_read([*corpora, *tests], options), *_tables_read(selection, options)]
    if output is not None:
        RESULTS.check(from_home(output), inputs, force=force)
    command = command or call_text("evaluate", corpus=corpus, systems=systems, test=test, **options)
    runtime, given = Runtime.of(options), pick(EvaluateOptions, options)
    if given["task"] == EVENTS:
        if options.get("embed_audio"):
            raise InputError("A report of events plays no clips. Leave out --embed-audio.")
        found = event_run.evaluate(corpora, selection, tests, given, runtime)
        result = EventResult(replace(found.results, command=command), found.outcomes, inputs)
        if output is not None:
            result.save(output, **pick(PageOptions, options))
        return result
    evaluation = run.evaluate(corpora, selection, tests, given, runtime)
    return _result(evaluation, command, inputs, output, options)


@keywords
def folds(corpus: Corpora, **options: Unpack[_Folds]) -> Folds:
    """Return the folds of `evaluate`, as a scikit-learn splitter that also has them as a table.

    It reads the audio once, as `evaluate` does, to keep duplicate recordings together.

    Args:
        corpus: A corpus from `load_corpus`, or a list of them.
    """
    corpora, given = corpus_list(corpus), pick(EvaluateOptions, options)
    audited, _, protocol = run.planned(corpora, None, (), given, Runtime.of(options))
    return Folds(corpora, audited, protocol)


@keywords
def train(
    corpus: Corpora,
    systems: Systems = None,
    *,
    output: str | PathLike[str] | None = None,
    **options: Unpack[_Train],
) -> Model:
    """Fit one system, or a fusion, exactly as `evaluate` fits it in a fold.

    Args:
        corpus: A corpus from `load_corpus`, or a list of them. A test partition is left out.
        systems: Names of systems and presets, from `list_systems`, and any `System` of your own.
            Several are also fused. Default: "standard".
        output: A file in which to save the model.
    """
    corpora, given = corpus_list(corpus), pick(TrainOptions, options)
    runtime = Runtime.of(options)
    inputs, force = files_read(corpora, options), options.get("force", False)
    if output is not None:
        check_output(from_home(output), inputs, is_model, force=force)
    fit = event_run.train if given["task"] == EVENTS else run.train
    model = Model(fit(corpora, chosen(systems), given, runtime), inputs=inputs)
    if output is not None:
        model.save(output, force=force)
    return model


@keywords
def fuse(
    predictions: "Source | Sequence[Source]",
    corpus: Corpus,
    *,
    encoding: str = "utf-8",
    output: str | PathLike[str] | None = None,
    command: str | None = None,
    **options: Unpack[_Fuse],
) -> Result:
    """Score prediction files, ours or anyone's, and their fusion.

    Args:
        predictions: The paths of the files, or DataFrames. A tied vote goes to the one named first.
        corpus: The corpus that holds the true labels. Only the report's players use its audio.
        encoding: The text encoding of the prediction files.
        output: A folder in which to save the report and its tables.
        command: What the report gives as the way to repeat the run. Default: this call.
    """
    sources: list[Any] = [predictions] if is_frame(predictions) else path_list(predictions)
    paths = [source for source in sources if not is_frame(source)]
    inputs = [*files_read([checked_corpus(corpus)], {}), *(Path(p).absolute() for p in paths)]
    force = options.get("force", False)
    if output is not None:
        RESULTS.check(from_home(output), inputs, force=force)
    command = command or call_text(
        "fuse", predictions=predictions, corpus=corpus, encoding=encoding, **options
    )
    files = []
    for source, name in zip(sources, numbered(["DataFrame"] * len(sources)), strict=True):
        if is_frame(source):
            files += predictions_in(from_frame(source, name), name)
        else:
            files += read_predictions(source, encoding=encoding)
    fused = external.fuse(files, corpus, pick(FuseOptions, options))
    return _result(fused, command, inputs, output, options)


def _result(
    evaluation: Evaluation,
    command: str,
    inputs: Sequence[Path],
    output: str | PathLike[str] | None,
    options: Mapping[str, object],
) -> Result:
    results = replace(evaluation.results, command=command)
    result = Result(replace(evaluation, results=results), inputs)
    if output is not None:
        result.save(output, **pick(ReportOptions, options))
    return result


def _tables_read(selection: Sequence[str | System], options: Mapping[str, Any]) -> list[Path]:
    """Return the tables of features that systems or their settings name."""
    settings = (options.get("settings") or {}).items()
    specs = [as_features(value) for key, value in settings if key.endswith(".features")]
    specs += [one.features for one in selection if not isinstance(one, str)]
    given = (table.given for spec in specs for table in tables_of(spec))
    return [path.absolute() for path in given if isinstance(path, Path)]
