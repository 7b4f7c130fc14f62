"""The clips that several runs share, and whether the runs asked the same question of them."""

import os
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from paravox.corpus import Clip
from paravox.errors import InputError
from paravox.evaluation.corpora import shared_depth
from paravox.evaluation.matching import ROUNDED_SHARE
from paravox.evaluation.record import Evaluation
from paravox.text import count, listing

Name = tuple[object, ...]  # A clip's folders, its file, its times and its channel.


def shared_clips(runs: Mapping[str, Evaluation]) -> dict[str, np.ndarray]:
    """Return each run's numbers for the clips that all of them scored, in one order."""
    if unscored := [name for name, run in runs.items() if run.results.primary is None]:
        raise InputError(f"{listing(unscored)}: no predicted clip has a label, so none is scored.")
    (first, leader), *others = runs.items()
    shared = {first: _scored(leader)}
    for name, run in others:
        both = f"{first} and {name}"
        _require_same_task(leader, run, both)
        rows = _scored(run)
        ours, theirs = _matches(_clips(leader, shared[first]), _clips(run, rows), both)
        if not len(ours):
            raise InputError(
                f"{name} scored none of the clips of {' and '.join(shared)}: it has "
                f"{_clips(run, rows)[0].name}, where {first} has "
                f"{_clips(leader, shared[first])[0].name}. Scores on different clips cannot be "
                "paired. Evaluate the systems on the same corpus, or with the same --test."
            )
        shared = {known: own[ours] for known, own in shared.items()} | {name: rows[theirs]}
        _require_same_clips(leader, shared[first], run, shared[name], both)
    if len(np.unique(leader.scorer.groups[shared[first]])) < 2:
        raise InputError(f"{listing(runs)} share one speaker, and an interval takes two or more.")
    if np.ptp(leader.scorer.truth[shared[first]]) == 0:
        raise InputError(f"The clips that {listing(runs)} share all have the same label.")
    return shared


def _scored(run: Evaluation) -> np.ndarray:
    output, board = run.predictions[run.results.headline], run.results.scoreboards[-1]
    rows = output.rows[np.isin(output.folds, board.folds)]
    return rows[~np.isnan(run.scorer.truth[rows])]


def _clips(run: Evaluation, rows: np.ndarray) -> list[Clip]:
    return [run.scorer.corpus.clips[row] for row in rows.tolist()]


def _matches(
    ours: Sequence[Clip], theirs: Sequence[Clip], both: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of the same clips in two lists, wherever each kept its corpus."""
    for in_full in (False, True):
        one, other = ([_name(clip, in_full) for clip in clips] for clips in (ours, theirs))
        if len(set(one)) == len(one) and len(set(other)) == len(other):
            break
    else:
        raise InputError(f"{both} cannot be paired, since a clip is listed twice.")
    pairs: list[tuple[int, int]] = []
    for here, there in product(_without_roots(one), _without_roots(other)):
        if len(here.keys() & there.keys()) > len(pairs):
            pairs = [(place, there[name]) for name, place in here.items() if name in there]
    places = np.array(pairs, np.int64).reshape(-1, 2)
    return places[:, 0], places[:, 1]


def _name(clip: Clip, in_full: bool) -> Name:
    """The corpus and the extension, which runs often change, are in only where they must be."""
    file = f"{clip.corpus}/{clip.file}" if in_full else os.path.splitext(clip.file)[0]  # noqa: PTH122
    parts = (part for part in file.replace("\\", "/").split("/") if part not in ("", "."))
    return (*parts, (round(clip.start, 3), clip.end and round(clip.end, 3), clip.channel))


def _without_roots(names: Sequence[Name]) -> list[dict[Name, int]]:
    """Index the names as they are, and less ever more of the folders that all are in."""
    depth = shared_depth(name[:-2] for name in names)
    return [{name[cut:]: place for place, name in enumerate(names)} for cut in range(depth + 1)]


def _require_same_task(one: Evaluation, other: Evaluation, both: str) -> None:
    ours, theirs = one.scorer.task, other.scorer.task
    if sorted(ours.classes) != sorted(ours.match(name) or name for name in theirs.classes):
        asked = " against ".join(
            f"{task.label} ({listing(task.classes, most=12) or 'ratings'})"
            for task in (ours, theirs)
        )
        raise InputError(
            f"{both} answer different questions: {asked}. Their scores cannot be paired. "
            "Evaluate both with the same --label, --task, --only, --drop and --map."
        )


def _require_same_clips(
    one: Evaluation, ours: np.ndarray, other: Evaluation, theirs: np.ndarray, both: str
) -> None:
    """Refuse clips that have other labels or other speakers in the second run."""
    pairs = list(zip(_clips(one, ours), _clips(other, theirs), strict=True))
    task, truth = one.scorer.task, one.scorer.truth[ours]
    rounding = 0 if task.classes else ROUNDED_SHARE * np.ptp(truth)
    differing = np.flatnonzero(abs(truth - task.truth(other.scorer.corpus.take(theirs))) > rounding)
    if len(differing):
        clip, twin = pairs[differing[0]]
        raise InputError(
            f"{both} give different labels to {count(len(differing), 'clip')}, such as "
            f"{clip.label!r} and {twin.label!r} to {clip.name}. Either these are other recordings "
            "under the same names, or the labels have changed: then evaluate both on the new ones."
        )
    # Speakers may have other names, as long as they have the same clips.
    here, there = one.scorer.speakers[ours].tolist(), other.scorer.speakers[theirs].tolist()
    if not len(set(here)) == len(set(there)) == len(set(zip(here, there, strict=True))):
        raise InputError(
            f"{both} disagree on who speaks in the clips that they share, which have "
            f"{count(len(set(here)), 'speaker')} in one and {len(set(there)):,} in "
            "the other. Pairing is by speaker, so evaluate both with the same --speaker."
        )
