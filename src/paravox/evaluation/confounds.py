"""Whether the label can be told without listening to the voice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.splits import class_counts, mostly_one_label, speaker_groups, stratified_folds
from paravox.corpus.task import Task
from paravox.evaluation.baselines.demographics import Trait, traits
from paravox.evaluation.results import AuditIssue
from paravox.features import AudioStats
from paravox.metrics import Estimate, jackknife, score_of, tally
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
    uneven, covered = _uneven_groups(corpus, task, truth)
    yield from uneven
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
        if clue in covered:
            continue
        message = (
            f"The {clue} alone predicts {task.label} of held-out clips with a {task.metric} of "
            f"{', and of '.join(scores)}. If that can be heard and is not in the nature of the "
            "label, a system may learn it in place of the voice."
        )
        yield AuditIssue("caution", "confound", message)


def notable(score: float, chance: float) -> bool:
    return score > chance + NOTABLE * (1 - chance)


def _uneven_groups(
    corpus: Corpus, task: Task, truth: np.ndarray
) -> tuple[list[AuditIssue], set[str]]:
    """Compare patients and controls, or the like, in age and sex. Also return the clues covered.

    Luck is no excuse here: groups that differ by chance mislead a system all the same.
    """
    rows = np.flatnonzero(~np.isnan(truth))
    clips, y = [corpus.clips[row] for row in rows], task.targets(truth[rows])
    if len(np.unique(y)) < 2 or not (found := traits(clips, task)):
        return [], set()
    groups, probe = speaker_groups(clips), _Probe(clips, task, y)
    scores = [probe.score(trait.values.tolist()) for trait in found]
    if not mostly_one_label(class_counts(groups, y, len(task.classes))) or not any(
        notable(score.value, probe.chance) for score in scores
    ):
        return [], set()
    figures = (
        f"{trait.name!r} with {probe.text(score)}"
        for trait, score in zip(found, scores, strict=True)
    )
    message = (
        f"The speakers' {task.label} goes with who they are. A column alone predicts it for "
        f"held-out speakers with this {task.metric}: {', '.join(figures)}. Age and sex can be "
        f"heard, so a system may learn them in place of {task.label}. Match the groups, or see "
        "whether the system beats the row 'demographics' of the evaluation."
    )
    issue = AuditIssue("caution", "confound", message, _profiles(found, task, groups, y))
    return [issue], {f"column {trait.name!r}" for trait in found}


def _profiles(found: Sequence[Trait], task: Task, groups: np.ndarray, y: np.ndarray) -> list[str]:
    """Describe each class, in which a speaker counts once."""
    profiles = []
    for n, name in enumerate(task.classes):
        rows = np.flatnonzero(y == n)
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
        profiles.append(f"{name}: {', '.join(trait.summary(rows) for trait in found)}")
    return profiles


class _Probe:
    """Predicts the label of held-out speakers from one clue."""

    def __init__(self, clips: Sequence[Clip], task: Task, y: np.ndarray) -> None:
        self._groups, self._classes, self._y = speaker_groups(clips), len(task.classes), y
        self._folds = stratified_folds(self._groups, y, self._classes, count=FOLDS, seed=0)
        self.chance = 1 / len(np.unique(y)) if task.classes else 0.0

    def score(self, clue: Sequence[float | str]) -> Estimate:
        guesses = _guess(_cells(clue), self._y, self._classes, self._folds)
        tallies = tally(self._y, guesses, self._groups, self._classes)
        return jackknife(score_of(self._classes), tallies).estimate(-1, 1)

    def text(self, score: Estimate) -> str:
        uar = f"{100 * score.value:.0f} % (chance: {100 * self.chance:.0f} %)"
        return uar if self._classes else f"{score.value:.2f}"


def _telling_clues(
    clips: Sequence[Clip], stats: Sequence[AudioStats], task: Task, y: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Predict the label of held-out speakers from each property and column on its own."""
    probe = _Probe(clips, task, y)
    clues: dict[str, Sequence[float | str]] = {
        "duration": [one.seconds for one in stats],
        "level": [one.level_db for one in stats],
        "sample rate": [one.original_rate for one in stats],
    }
    passed_over = set(map(column_key, (task.label, *START_COLUMNS, *END_COLUMNS)))
    one_per_corpus = {clip.corpus: clip for clip in clips}.values()
    if len(one_per_corpus) > 1 and all(clip.partition != "test" for clip in clips):
        clues["corpus"] = [clip.corpus for clip in clips]
    for name in clips[0].columns:
        in_all = all(name in clip.columns for clip in one_per_corpus)
        if in_all and column_key(name) not in passed_over:
            clues[f"column {name!r}"] = [clip.columns.get(name, "") for clip in clips]
    for name, clue in clues.items():
        score = probe.score(clue)
        if score.low > probe.chance and notable(score.value, probe.chance):
            yield name, probe.text(score)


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
    if not folds.any():  # With one fold there is nothing to learn from.
        return guesses
    for fold in range(folds.max() + 1):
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
