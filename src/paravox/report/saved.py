"""An evaluation read back from its folder, whichever release saved it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.events import EVENTS
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation.events.results import EventResults
from paravox.evaluation.record import Evaluation
from paravox.evaluation.results import FORMAT, EvaluationResults
from paravox.evaluation.scoring import FoldPredictions, ScoreGroup, Scorer
from paravox.metrics.decisions import OperatingPoint
from paravox.outputs.prediction_table import score_names
from paravox.report.data import PREDICTIONS, RESULTS, repeat_file
from paravox.report.folder import REPORT
from paravox.tables import read_table, read_text
from paravox.tables.records import typed
from paravox.tables.table import ExpectedColumns, Table

ROUNDING = 1e-4  # Of a score, after a spreadsheet has saved the predictions with fewer digits.
_ADVICE = "Run the evaluation again, or score the file as it is with 'paravox fuse'."

ClipKey = tuple[str, str, float | None, float | None, float | None]


def results_folder(path: Path) -> Path:
    """Return the folder of results that a path names, or is a file of."""
    folder = path.parent if path.name in (RESULTS.record, PREDICTIONS, REPORT) else path
    if not (folder / RESULTS.record).is_file():
        raise InputError(
            f"{path} is no folder with a {RESULTS.record}. Name the folder that 'paravox evaluate' "
            "wrote. A table of predictions gets one from 'paravox fuse'."
        )
    return folder


def read_results(path: Path) -> EvaluationResults | EventResults:
    try:
        record = typed(json.loads(read_text(path, {"encoding": "utf-8"})), dict[str, Any], "it")
        if typed(record.get("format"), int, "its format") > FORMAT:
            raise InputError(f"{path} was saved by a later release. Upgrade Paravox to read it.")
        kind = EventResults if record.get("task") == EVENTS else EvaluationResults
        return typed(record, kind, "results", gaps=True)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} holds no results of an evaluation: {error}.") from None


def read_run(folder: Path) -> Evaluation | EventResults:
    """Read the results and any clips' predictions, which must still give the scores in them."""
    results = read_results(folder / RESULTS.record)
    if isinstance(results, EventResults):
        return results
    if (board := results.primary) is None:
        raise InputError(f"{folder}: no predicted clip has a label, so there is no score.")
    task, table = Task(results.label, tuple(results.classes)), _table(folder / PREDICTIONS)
    lines = {key: line for line, key in enumerate(_clip_keys(table))}
    corpus = _corpus(table.take([*lines.values()]), task)
    unit = "speaker" if board.unit == "speaker" else "clip"
    scorer = Scorer(corpus, task, {"unit": unit, "positive": results.positive})
    numbers = {key: number for number, key in enumerate(lines)}
    group = ScoreGroup(board.name, board.folds, averaged=board.averaged)

    def checked(table: Table, scores: Mapping[str, float]) -> dict[str, FoldPredictions]:
        outputs = _predictions(table, numbers, scorer)
        for system, score in scores.items():
            if (
                system not in outputs
                or len(scorer.labelled(outputs[system], group).rows) != board.clips
                or abs(scorer.units(outputs[system], group).score.value - score) > ROUNDING
            ):
                raise InputError(
                    f"{table.source} does not give the score that {RESULTS.record} has for "
                    f"{system}, so one of them has been changed. {_ADVICE}"
                )
        return outputs

    first = checked(table, {row.system: row.score.value for row in board.rows})
    repeats = {}
    if results.repeats:
        for place, seed in enumerate(results.repeats.seeds[1:], 1):
            scores = {row.system: row.scores[place] for row in results.repeats.rows}
            repeats[seed] = checked(_table(folder / repeat_file(seed)), scores)
    return Evaluation(results, scorer, first, repeats=repeats)


def _table(path: Path) -> Table:
    return read_table(path, {"encoding": "utf-8"}, ExpectedColumns(advice=_ADVICE))


def _cells(table: Table, name: str) -> list[str]:
    return table.columns[table.require(name)]


def _clip_keys(table: Table) -> list[ClipKey]:
    corpora = table.columns.get("corpus", [""] * len(table))
    channels = table.numbers("channel") if "channel" in table.columns else [None] * len(table)
    starts, ends = (table.numbers(table.require(name)) for name in ("start", "end"))
    return list(zip(corpora, _cells(table, "file"), starts, ends, channels, strict=True))


def _corpus(table: Table, task: Task) -> Corpus:
    rows = zip(_clip_keys(table), _cells(table, "speaker"), _cells(table, "truth"), strict=True)
    clips = (
        Clip(
            file,
            Path(corpus, file),
            start or 0.0,
            end,
            speaker=speaker or None,
            label=truth or None,
            channel=None if channel is None else int(channel),
            corpus=corpus,
        )
        for (corpus, file, start, end, channel), speaker, truth in rows
    )
    return Corpus(tuple(clips), table.source, task.label)


def _predictions(
    table: Table, numbers: Mapping[ClipKey, int], scorer: Scorer
) -> dict[str, FoldPredictions]:
    def floats(name: str) -> np.ndarray:
        return np.array(table.numbers(table.require(name)), float)

    task, source = scorer.task, table.source
    rows = np.array([numbers.get(key, -1) for key in _clip_keys(table)])
    systems, folds = np.array(_cells(table, "system")), np.array(_cells(table, "fold"))
    if task.classes:
        predicted = np.array(
            [task.number(one, where=source) for one in _cells(table, "prediction")]
        )
        scores = np.column_stack([floats(name) for name in score_names(task.classes)])
    else:
        predicted, scores = floats("prediction"), np.full((len(table), 1), np.nan)
    thresholds = floats("threshold") if "threshold" in table.columns else None
    outputs = {}
    for system in dict.fromkeys(systems.tolist()):
        own, points = (systems == system) & (rows >= 0), {}
        if thresholds is not None and scorer.positive is not None:
            by_fold = dict(zip(folds[own].tolist(), thresholds[own].tolist(), strict=True))
            points = {n: OperatingPoint(scorer.positive, t) for n, t in by_fold.items() if t >= 0}
        given = None if np.isnan(scores[own]).any() else scores[own]
        outputs[system] = FoldPredictions(rows[own], folds[own], predicted[own], given, points)
    return outputs
