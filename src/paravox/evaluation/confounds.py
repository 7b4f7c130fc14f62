"""Whether the label can be told without listening to the voice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.splits import speaker_groups, stratified_folds
from paravox.corpus.task import Task
from paravox.evaluation.results import AuditIssue
from paravox.features import AudioStats
from paravox.metrics import jackknife, score_of, tally
from paravox.tables.table import END_COLUMNS, START_COLUMNS, column_key

BINS = 6
FOLDS = 5
NOTABLE = 0.1  # Of the way from chance to a perfect score.


def confounds(
    corpus: Corpus, stats: Sequence[AudioStats], task: Task, truth: np.ndarray
) -> Iterator[AuditIssue]:
    """Search each corpus and the training part by themselves, since pooling can hide a confound."""
    names = np.array([clip.corpus for clip in corpus.clips])
    parts = {f" in {name}": names == name for name in dict.fromkeys(names.tolist())}
    if len(parts) == 1:
        parts = {}
    parts[""] = np.full(len(corpus), True)
    parts[" outside test"] = np.array([clip.partition != "test" for clip in corpus.clips], bool)
    found: dict[str, list[str]] = defaultdict(list)
    searched = set()
    for where, within in parts.items():
        rows = np.flatnonzero(within & ~np.isnan(truth)).tolist()
        if tuple(rows) in searched or len(np.unique(truth[rows])) < 2:
            continue
        searched.add(tuple(rows))
        clips, own = [corpus.clips[row] for row in rows], [stats[row] for row in rows]
        for clue, figures in _telling_clues(clips, own, task, task.targets(truth[rows])):
            if where.startswith(" in ") or clue not in found:
                found[clue].append(figures + where)
    for clue, scores in found.items():
        message = (
            f"The {clue} alone predicts {task.label} of held-out clips with a {task.metric} of "
            f"{', and of '.join(scores)}. If that can be heard and is not in the nature of the "
            "label, a system may learn it in place of the voice."
        )
        yield AuditIssue("caution", "confound", message)


def _telling_clues(
    clips: Sequence[Clip], stats: Sequence[AudioStats], task: Task, y: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Predict the label of held-out speakers from each property and column on its own."""
    groups, classes = speaker_groups(clips), len(task.classes)
    folds = stratified_folds(groups, y, classes, count=FOLDS, seed=0)
    chance = 1 / len(np.unique(y)) if classes else 0.0

    clues: dict[str, Sequence[float | str]] = {
        "duration": [one.seconds for one in stats],
        "level": [one.level_db for one in stats],
        "sample rate": [one.original_rate for one in stats],
    }
    passed_over = set(map(column_key, (task.label, *START_COLUMNS, *END_COLUMNS)))
    samples = {clip.corpus: clip for clip in clips}.values()
    if len(samples) > 1 and all(clip.partition != "test" for clip in clips):
        clues["corpus"] = [clip.corpus for clip in clips]
    for name in clips[0].columns:
        if column_key(name) not in passed_over and all(name in one.columns for one in samples):
            clues[f"column {name!r}"] = [clip.columns.get(name, "") for clip in clips]
    for name, clue in clues.items():
        guesses = _guess(_cells(clue), y, classes, folds)
        tallies = tally(y, guesses, groups, classes)
        score = jackknife(score_of(classes), tallies).estimate(-1, 1)
        if score.low > chance and score.value > chance + NOTABLE * (1 - chance):
            uar = f"{100 * score.value:.0f} % (chance: {100 * chance:.0f} %)"
            yield name, uar if classes else f"{score.value:.2f}"


def _cells(clue: Sequence[float | str]) -> np.ndarray:
    """Number a clue's values, after putting many different numbers into a few bins."""
    values: dict[float | str, int] = {}
    cells = np.array([values.setdefault(value, len(values)) for value in clue])
    if len(values) <= 2 * BINS:
        return cells
    try:
        parsed = [float(str(value).replace(",", ".") or "nan") for value in values]
    except ValueError:
        return cells
    numbers = np.array(parsed)[cells]
    borders = np.nanquantile(numbers, np.arange(1, BINS) / BINS)
    return np.where(np.isnan(numbers), BINS, np.searchsorted(borders, numbers))


def _guess(cells: np.ndarray, y: np.ndarray, classes: int, folds: np.ndarray) -> np.ndarray:
    """Give each clip the likeliest class, or the mean rating, of its cell in the other folds."""
    guesses, count = np.zeros_like(y), cells.max() + 1
    for fold in range(folds.max() + 1 if folds.any() else 0):
        held, known, known_y = folds == fold, cells[folds != fold], y[folds != fold]
        if classes:
            table = np.bincount(known * classes + known_y, minlength=count * classes)
            table = table.reshape(count, classes)
            by_cell = (table / np.maximum(table.sum(axis=0), 1)).argmax(axis=1)
        else:
            sums = np.bincount(known, known_y, count) + known_y.mean()
            by_cell = sums / (np.bincount(known, minlength=count) + 1)
        guesses[held] = by_cell[cells[held]]
    return guesses
