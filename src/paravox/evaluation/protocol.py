"""Which clips train and which are scored."""

from dataclasses import dataclass, field

import numpy as np

from paravox.corpus import splits
from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.results import AuditIssue
from paravox.systems.dataset import TrainSplit
from paravox.text import listing

MOST_LEFT_OUT_IN_TURN = 12
USUAL_FOLDS = 10

CROSS_VALIDATION = "cross-validation"
_TUNED_WITHIN = "All settings were chosen on speakers held out of the training part."


@dataclass(frozen=True, eq=False)
class Fold:
    name: str
    part: TrainSplit
    test: np.ndarray


@dataclass(frozen=True)
class ScoreGroup:
    """Folds whose predictions are pooled into one score."""

    name: str
    folds: list[str]
    optimistic: str | None = None


@dataclass(frozen=True)
class Protocol:
    folds: list[Fold]
    boards: list[ScoreGroup]
    text: str
    cautions: list[AuditIssue] = field(default_factory=list)


def whole_part(audited: AuditedCorpus) -> TrainSplit:
    """Return what `train` learns from, and what predicts a test partition."""
    rows, devel = audited.rows(None, "train", "devel"), audited.rows("devel")
    if len(np.unique(audited.truth[rows])) == 1:
        raise InputError(f"{audited.corpus.source}: all training clips have one label. Add others.")
    return _checked(audited, TrainSplit(rows, devel if len(devel) else None))


def plan(audited: AuditedCorpus, folds: int | str | None, seed: int, *, external: bool) -> Protocol:
    """Return the protocol. `external` says that the test partition is another corpus."""
    whole, test = whole_part(audited), audited.rows("test")
    if external and not len(test):
        raise InputError("None of the test corpus's clips can be analysed. Check its paths.")
    scored = not np.isnan(audited.truth[test]).all()
    if folds is not None or (whole.devel is None and not (external and scored)):
        first = _cross_validation(audited, whole.rows, folds, seed)
    elif whole.devel is not None:
        text = "Systems were trained on the train partition, and their settings chosen on devel."
        why = "Devel also chose each system's settings, so its scores are optimistic."
        first = Protocol([], [ScoreGroup("devel", ["devel"], why)], text)
    else:
        first = Protocol([], [], _TUNED_WITHIN)
    if not len(test) and first.folds:
        return first

    source = "train and devel together" if whole.devel is not None else "all training clips"
    target = "a separate test corpus" if external else "the test partition"
    hidden = "" if scored else ", which has no labels and so no score"
    text = f" Each system was then fitted on {source}, to predict {target}{hidden}."
    # The name of the last fit must not be that of a speaker's or a given fold.
    if "test" in (fold.name for fold in first.folds):
        raise InputError("A fold is named 'test', like the partition. Give it another name.")
    return Protocol(
        [*first.folds, Fold("test", whole, test)],
        [*first.boards, ScoreGroup("test", ["test"])],
        first.text + (text if len(test) else ""),
        first.cautions,
    )


def _cross_validation(
    audited: AuditedCorpus, rows: np.ndarray, folds: int | str | None, seed: int
) -> Protocol:
    clips = audited.corpus.take(rows).clips
    groups, y = splits.speaker_groups(clips), audited.task.targets(audited.truth[rows])
    counts = splits.class_counts(groups, y, classes := len(audited.task.classes))
    one_label, rarest = splits.mostly_one_label(counts), splits.speakers_in_rarest_class(counts)
    known = clips[0].speaker is not None
    joined = len(counts) <= splits.speaker_numbers(clips).max()
    people = "speaker group" if joined else "speaker" if known else "recording"

    wanted = None if folds is None else str(folds).strip()
    if wanted is None and one_label:
        wanted = str(min(USUAL_FOLDS, max(rarest, 3), len(counts)))
    elif wanted is None:
        wanted = "loso" if len(counts) <= MOST_LEFT_OUT_IN_TURN else str(USUAL_FOLDS)

    if wanted.casefold() == "loso":
        first_clips = np.unique(groups, return_index=True)[1]
        names = np.array([clips[row].speaker or clips[row].file for row in first_clips])[groups]
        text = f"Each of the {len(counts)} {people}s was held out in turn and scored."
    elif wanted.lstrip("-").isdecimal():
        if not 2 <= int(wanted) <= len(counts):
            raise InputError(
                f"--folds is {wanted}, but {audited.corpus.source} has {len(counts)} {people}s "
                f"that can be held apart. Give a number from 2 to {len(counts)}."
            )
        numbers = splits.stratified_folds(groups, y, classes, count=int(wanted), seed=seed)
        names = (numbers + 1).astype(str)
        text = (
            f"The {len(counts):,} {people}s were dealt into {wanted} folds with even shares of the "
            "labels, and each fold was held out in turn and scored."
        )
    else:
        names = _given_folds(audited, rows, wanted, groups)
        text = (
            f"Each of the {len(set(names))} folds in the column {wanted!r}, which share no "
            f"{people}, was held out in turn and scored."
        )

    order = sorted(set(names.tolist()), key=lambda name: (len(name) * name.isdecimal(), name))
    made = [
        Fold(name, _checked(audited, TrainSplit(rows[names != name])), rows[names == name])
        for name in order
    ]
    cautions = []
    if one_label and len(made) > max(rarest, 3):
        message = (
            "Most speakers have one label, and some folds lack a class. Holding out a class tilts "
            "the training part against it, which can push a score below chance. Leave --folds out "
            "to get balanced folds."
        )
        cautions.append(AuditIssue("caution", "unbalanced folds", message))
    why = (
        "The speakers are unknown, so one may be on both sides of a fold: the score is optimistic."
    )
    board = ScoreGroup(CROSS_VALIDATION, order, None if known else why)
    text += " A group is those who share a recording." if joined else ""
    return Protocol(made, [board], f"{text} {_TUNED_WITHIN}", cautions)


def _given_folds(
    audited: AuditedCorpus, rows: np.ndarray, column: str, groups: np.ndarray
) -> np.ndarray:
    corpus = audited.corpus.take(rows)
    names = np.array(corpus.column(column))
    where = f"{corpus.source}: column {column!r}"
    if blank := [corpus.clips[row].name for row in np.flatnonzero(names == "")]:
        raise InputError(f"{where} is empty for {listing(blank)}. Give every clip a fold.")
    if len(set(names)) < 2:
        raise InputError(f"{where} names only one fold. It takes at least two.")
    of_first_clip = names[np.unique(groups, return_index=True)[1]][groups]
    if len(strays := np.flatnonzero(names != of_first_clip)):
        clip = corpus.clips[row := strays[0]]
        raise InputError(
            f"{where} puts {clip.speaker or clip.file!r}, or a recording of theirs, in the folds "
            f"'{of_first_clip[row]}' and '{names[row]}', so a score would reward knowing the "
            "voice. Keep each speaker and each file in one fold."
        )
    return names


def _checked(audited: AuditedCorpus, part: TrainSplit) -> TrainSplit:
    clips = audited.corpus.take(part.rows).clips
    if not splits.speaker_groups(clips).any():
        raise InputError(
            f"{audited.corpus.source}: a system would have to learn from "
            f"{listing(sorted({clip.speaker or clip.file for clip in clips}))} alone, with nobody "
            "left to choose its settings on (speakers who share a file count as one). "
            "Use more folds, or add speakers."
        )
    return part
