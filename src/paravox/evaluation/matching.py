"""Finding the clips and classes of a corpus in prediction files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paravox.corpus import Corpus, PredictionFile
from paravox.corpus.index import ClipIndex, elsewhere
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation.protocol import require_whole_speakers
from paravox.evaluation.results import BASELINES
from paravox.evaluation.scoring import FoldPredictions
from paravox.systems.fusion import FUSION
from paravox.tables.cells import number
from paravox.text import count, listing

ROUNDED_SHARE = 0.02  # Of the ratings' range.


def matched(
    files: Sequence[PredictionFile], corpus: Corpus, task: Task
) -> tuple[dict[str, FoldPredictions], dict[str, str]]:
    """Return each system's predictions, all for the same clips, and the file that it came from."""
    # Beside its members, an evaluation's own file holds their fusion and a control.
    members = [
        file
        for file in files
        if file.system not in (FUSION, *BASELINES)
        or sum(f.source == file.source for f in files) == 1
    ]
    names = [file.system for file in members]
    index = ClipIndex(corpus)
    outputs, sources = {}, {}
    for file in members:
        name = file.system
        if names.count(name) > 1 or name in (FUSION, *BASELINES):
            name = f"{name} ({Path(file.source).with_suffix('')})"
        if name in outputs:
            raise InputError(f"{file.source} is given twice. Name each file once.")
        outputs[name], sources[name] = _predictions(file, corpus, index, task), file.source

    everywhere = np.unique(np.concatenate([output.rows for output in outputs.values()]))
    for name, output in outputs.items():
        if lacking := [corpus.clips[row].name for row in np.setdiff1d(everywhere, output.rows)]:
            raise InputError(
                f"{sources[name]}: {name} has no prediction for {listing(lacking)}, but another "
                "system has. Systems can only be compared and fused on the same clips."
            )
    return outputs, sources


def _predictions(
    file: PredictionFile, corpus: Corpus, index: ClipIndex, task: Task
) -> FoldPredictions:
    answered = np.flatnonzero([label is not None for label in file.labels])
    if not len(answered):
        raise InputError(f"{file.source}: {file.system} has no prediction for any clip.")
    rows = np.array([_row(file, line, corpus, index) for line in answered.tolist()])
    order = np.argsort(rows, kind="stable")
    rows, lines = rows[order], answered[order]
    if len(twice := rows[1:][np.diff(rows) == 0]):
        raise InputError(
            f"{file.source}: {file.system} predicts {corpus.clips[twice[0]].name} more than once. "
            "Keep one row per clip and system."
        )
    labels = [str(file.labels[line]) for line in lines]
    if task.classes:
        predicted = np.array([task.number(label, where=file.source) for label in labels])
    else:
        predicted = np.array([number(label) for label in labels], dtype=float)
        if len(bad := np.flatnonzero(~np.isfinite(predicted))):
            raise InputError(f"{file.source}: the prediction {labels[bad[0]]!r} is not a rating.")
    _check_labels(file, lines, corpus.take(rows), predicted, task)
    folds = np.array(file.folds)[lines] if file.folds else np.full(len(rows), "")
    require_whole_speakers(
        corpus.take(rows[folds != ""]), folds[folds != ""], f"{file.source}: its column of folds"
    )
    return FoldPredictions(rows, folds, predicted, _scores(file, lines, task))


def _check_labels(
    file: PredictionFile, lines: np.ndarray, corpus: Corpus, predicted: np.ndarray, task: Task
) -> None:
    """Refuse a file that is the labels themselves, or whose own labels show it to be of others."""
    truth = task.truth(corpus)
    known = ~np.isnan(truth)
    if file.unnamed and known.any() and np.array_equal(predicted[known], truth[known]):
        raise InputError(
            f"{file.source} has no column 'prediction', and its values are exactly the labels, so "
            "it looks like a table of labels. If it does hold predictions, name their column so."
        )
    if file.truths is None:
        return
    cells = [file.truths[line] for line in lines]
    if task.classes:
        numbers = {name: place for place, name in enumerate(task.classes)}
        theirs = np.array([numbers.get(task.match(cell) or "") for cell in cells], float)
    else:
        theirs = np.array([number(cell) for cell in cells], float)
    rounding = 0 if task.classes or not known.any() else ROUNDED_SHARE * np.ptp(truth[known])
    if len(differing := np.flatnonzero(np.abs(theirs - truth) > rounding)):
        clip = corpus.clips[differing[0]]
        raise InputError(
            f"{file.source} gives other true labels than {corpus.source} for "
            f"{count(len(differing), 'clip')}, such as {cells[differing[0]]!r} and not "
            f"{clip.label!r} for {clip.name}. So it seems to be of other clips, or of another "
            "label: check --corpus and --label. If the labels were corrected since, remove its own."
        )


def _row(file: PredictionFile, line: int, corpus: Corpus, index: ClipIndex) -> int:
    name = file.files[line]
    times = (file.starts[line], file.ends[line]) if file.starts and file.ends else None
    rows = index.find(name, times, number(file.channels[line]) if file.channels else None)
    name += f" from {times[0]:g} s" if times and times[0] else ""
    if len(rows) == 1 and elsewhere(file.files[line], clip := corpus.clips[rows[0]]):
        raise InputError(
            f"{file.source}: {name} is no clip of {corpus.source}, which has only {clip.file}, in "
            "another folder. Check --corpus or, if they are the same, spell the files alike."
        )
    if not rows:
        raise InputError(f"{file.source}: {name} is no clip of {corpus.source}. Check --corpus.")
    if len(rows) > 1:
        raise InputError(
            f"{file.source}: {name} could be any of {listing(corpus.clips[r].name for r in rows)}. "
            f"Spell the files as {corpus.source} does, with 'start' and 'end' for segments."
        )
    return rows[0]


def _scores(file: PredictionFile, lines: np.ndarray, task: Task) -> np.ndarray | None:
    if file.scores is None or file.classes is None or not task.classes:
        return None
    scores = np.zeros((len(lines), len(task.classes)))
    scores[:, [task.number(name, where=file.source) for name in file.classes]] = file.scores[lines]
    totals = scores.sum(axis=1, keepdims=True)
    if len(bad := np.flatnonzero(~((scores >= 0).all(axis=1) & (totals[:, 0] > 0)))):
        raise InputError(
            f"{file.source}: the scores of {file.files[lines[bad[0]]]} are not probabilities. "
            "Give each class a score of 0 or more, or remove the scores and use --rule vote."
        )
    return scores / totals
