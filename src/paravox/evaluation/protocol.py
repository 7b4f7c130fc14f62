"""Which clips train and which are scored. A protocol is data, which `run` carries out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from paravox.corpus import Corpus, splits
from paravox.errors import InputError
from paravox.evaluation.audit import FEWEST_SPEAKERS
from paravox.evaluation.corpora import test_set, training_corpora
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.results import CROSS_CORPUS, AuditIssue
from paravox.evaluation.scoring import ScoreGroup
from paravox.systems.dataset import TrainSplit
from paravox.systems.tuning import can_hold_out_corpora
from paravox.text import listing

MOST_LEFT_OUT_IN_TURN = 12
USUAL_FOLDS = 10

Fitted = TypeVar("Fitted")


@dataclass(frozen=True, eq=False)
class Fold:
    """Clips to predict, and what to learn from. Folds with the same `train` share one fit."""

    name: str
    train: TrainSplit
    test: np.ndarray
    from_tuning: bool = False  # The clips are the split's devel, which tuning has predicted.

    @property
    def learnt(self) -> np.ndarray:
        """The clips that its predictions come from: not devel, where that is scored."""
        return np.setdiff1d(self.train.rows, self.test)

    def unheard(self) -> "Fold":
        """Return the fold with a fit that has not heard its clips, even if they are devel."""
        return Fold(self.name, TrainSplit(self.learnt), self.test) if self.from_tuning else self


def fit_folds(
    folds: Sequence[Fold], fit: Callable[[list[TrainSplit]], Sequence[Fitted]]
) -> dict[Fold, Fitted]:
    """Fit each distinct training split once, and return each fold's fit."""
    distinct = list(dict.fromkeys(fold.train for fold in folds))
    fits = dict(zip(distinct, fit(distinct), strict=True))
    return {fold: fits[fold.train] for fold in folds}


@dataclass(frozen=True)
class Protocol:
    text: str
    folds: list[Fold]
    primary: ScoreGroup | None  # It gives the answer. None if nothing has a label.
    others: list[ScoreGroup] = field(default_factory=list)
    selection: ScoreGroup | None = None  # It picks among systems, if not `primary`.
    cautions: list[AuditIssue] = field(default_factory=list)
    within: list["Protocol"] = field(default_factory=list)  # Each held-out corpus on its own.

    @property
    def groups(self) -> list[ScoreGroup]:
        return [*self.others, self.primary] if self.primary else self.others

    @property
    def primary_folds(self) -> list[Fold]:
        return [fold for fold in self.folds if self.primary and fold.name in self.primary.folds]


def plan(audited: AuditedCorpus, folds: int | str | None, seed: int) -> Protocol:
    """Return the protocol that suits a corpus's partitions and speakers."""
    whole, test = training_split(audited), audited.rows("test")
    scored = not np.isnan(audited.truth[test]).all()
    if folds is None and whole.devel is not None:
        protocol = _on_devel(whole, whole.devel)
    elif folds is None and audited.test_corpora and scored:
        protocol = Protocol(_tuning_sentence(audited, [whole]), [], None)
    elif leaves_corpora_out(folds, len(training_corpora(audited.corpus))):
        protocol = _leave_one_corpus_out(audited, whole.rows, seed)
    else:
        protocol = _cross_validation(audited, whole.rows, folds, seed)
    if len(training_corpora(audited.corpus)) > 1:
        protocol = replace(
            protocol, text=f"{protocol.text} In training, each corpus weighed the same."
        )
    if audited.task.is_trace:
        steps = "The ratings are traces: each step of 40 ms has its own, and counts here as a clip."
        protocol = replace(protocol, text=f"{steps} {protocol.text}")
    return _with_test(protocol, audited, whole, test) if len(test) else protocol


def leaves_corpora_out(folds: int | str | None, corpora: int) -> bool:
    """With one corpus, `--folds corpus` names a column."""
    return corpora > 1 and str(folds).strip().casefold() == "corpus"


def training_split(audited: AuditedCorpus) -> TrainSplit:
    """Return what `train` learns from, and what predicts a test partition."""
    rows, devel = audited.rows(None, "train", "devel"), audited.rows("devel")
    if len(np.unique(audited.truth[rows])) == 1:
        raise InputError(f"{audited.corpus.source}: all training clips have one label. Add others.")
    return _tunable(audited, TrainSplit(rows, devel if len(devel) else None))


def _on_devel(whole: TrainSplit, devel: np.ndarray) -> Protocol:
    why = "Devel also chose each system's settings, so its scores are optimistic."
    return Protocol(
        "Systems were trained on the train partition, and their settings chosen on devel.",
        [Fold("devel", whole, devel, from_tuning=True)],
        ScoreGroup("devel", ["devel"], why),
    )


def _with_test(
    first: Protocol, audited: AuditedCorpus, whole: TrainSplit, test: np.ndarray
) -> Protocol:
    """Add a fit on all training clips, which predicts each test set."""
    clips, several = audited.corpus.take(test).clips, len(set(audited.corpora[test])) > 1
    names = np.array([test_set(clip, several_corpora=several) for clip in clips])
    names = names if len(set(names)) > 1 else np.full(len(test), "test")
    folds = [Fold(name, whole, test[names == name]) for name in dict.fromkeys(names.tolist())]
    if twice := {fold.name for fold in first.folds} & set(names.tolist()):
        raise InputError(f"A fold is named {min(twice)!r}, like a test set. Give it another name.")
    scored = [fold.name for fold in folds if not np.isnan(audited.truth[fold.test]).all()]

    source = "all training clips" if whole.devel is None else "train and devel together"
    target = "a separate test corpus" if audited.test_corpora else "the test partition"
    if len(folds) > 1:
        target = f"{len(folds)} test sets ({listing(fold.name for fold in folds)})"
    elif not audited.test_corpora and len(set(audited.corpora)) > 1:
        target += f" of {clips[0].corpus}"
    if not scored:
        target += f", which {'have' if len(folds) > 1 else 'has'} no labels and so no score"
    text = f"{first.text} Each system was then fitted on {source}, to predict {target}."
    both = replace(first, text=text, folds=[*first.folds, *folds])
    if not scored:
        return both
    group = _each_by_itself("test", scored) if len(scored) > 1 else ScoreGroup("test", scored)
    if first.primary and first.primary.name == CROSS_CORPUS and not audited.test_corpora:
        return replace(both, others=[group])  # What was asked for stays the answer.
    return replace(both, primary=group, others=first.groups, selection=first.primary)


def _each_by_itself(name: str, folds: list[str]) -> ScoreGroup:
    """Score each fold, and take their mean, so that a large one does not drown a small one."""
    parts = tuple(ScoreGroup(fold, [fold]) for fold in folds)
    return ScoreGroup(name, folds, averaged=True, parts=parts)


def _leave_one_corpus_out(audited: AuditedCorpus, rows: np.ndarray, seed: int) -> Protocol:
    corpora, groups = audited.corpora[rows], splits.speaker_groups(audited.corpus.clips)[rows]
    folds, within, doubtful = [], [], False
    for name in dict.fromkeys(corpora.tolist()):
        held = corpora == name
        learnt = rows[~np.isin(groups, groups[held])]
        if len(np.unique(audited.truth[learnt])) < max(2, len(audited.task.classes)):
            raise InputError(
                f"Without {name} and the speakers who may be in it, too little is left to learn "
                "from. If equal names in two corpora are different people, add --distinct-speakers."
            )
        doubtful |= len(learnt) < np.sum(~held)
        folds.append(Fold(name, _tunable(audited, TrainSplit(learnt)), rows[held]))
        y = audited.task.targets(audited.truth[rows[held]])
        counts = splits.class_counts(groups[held], y, len(audited.task.classes))
        if counts.shape[1] > 1 and splits.speakers_in_rarest_class(counts) >= FEWEST_SPEAKERS:
            alone = _cross_validation(audited, rows[held], None, seed)
            within.append(replace(alone, primary=replace(alone.groups[0], name=name)))

    text = (
        f"Each of the {len(folds)} corpora was held out in turn and scored by itself, and the "
        "overall score is their mean. "
    )
    if doubtful:
        text += "Speakers who may be in the held-out corpus did not train. "
    text += _tuning_sentence(audited, [fold.train for fold in folds])
    if within:
        some = ", if it has enough" if len(within) < len(folds) else ""
        text += f" For comparison, each was also cross-validated on its own speakers{some}."
    mean = _each_by_itself(CROSS_CORPUS, [fold.name for fold in folds])
    return Protocol(text, folds, mean, within=within)


def _tuning_sentence(audited: AuditedCorpus, parts: list[TrainSplit]) -> str:
    groups = splits.speaker_groups(audited.corpus.clips)
    across = {
        can_hold_out_corpora(audited.corpora[one.rows], groups[one.rows], audited.truth[one.rows])
        for one in parts
    }
    held = " or ".join("corpora" if one else "speakers" for one in sorted(across, reverse=True))
    return f"All settings were chosen on {held} held out of the training part."


def _cross_validation(
    audited: AuditedCorpus, rows: np.ndarray, folds: int | str | None, seed: int
) -> Protocol:
    clips = audited.corpus.take(rows).clips
    groups, y = splits.speaker_groups(clips), audited.task.targets(audited.truth[rows])
    counts = splits.class_counts(groups, y, len(audited.task.classes))
    one_label, rarest = splits.mostly_one_label(counts), splits.speakers_in_rarest_class(counts)
    known = all(clip.speaker is not None for clip in clips)
    joined = len(counts) < len(np.unique(splits.speaker_numbers(clips)))
    people = "speaker group" if joined else "speaker" if known else "recording"

    wanted = None if folds is None else str(folds).strip()
    if wanted is None and one_label:
        wanted = str(min(USUAL_FOLDS, max(rarest, 3), len(counts)))
    elif wanted is None:
        wanted = "loso" if len(counts) <= MOST_LEFT_OUT_IN_TURN else str(USUAL_FOLDS)
    names, text = _fold_names(audited, rows, groups, wanted, people, seed)

    order = sorted(set(names.tolist()), key=_numbers_by_size)
    made = [
        Fold(name, _tunable(audited, TrainSplit(rows[names != name])), rows[names == name])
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
    pooled = ScoreGroup("cross-validation", order, None if known else why)
    if len(corpora := dict.fromkeys(audited.corpora[rows].tolist())) > 1:
        pooled = replace(pooled, parts=tuple(replace(pooled, name=n, corpus=n) for n in corpora))
    text += " A group is those who share a recording." if joined else ""
    tuning = _tuning_sentence(audited, [fold.train for fold in made])
    return Protocol(f"{text} {tuning}", made, pooled, cautions=cautions)


def _numbers_by_size(name: str) -> tuple[int, str]:
    """Sort the fold "2" before "10"."""
    return len(name) if name.isdecimal() else 0, name


def _fold_names(
    audited: AuditedCorpus,
    rows: np.ndarray,
    groups: np.ndarray,
    wanted: str,
    people: str,
    seed: int,
) -> tuple[np.ndarray, str]:
    """Return each clip's fold, and a sentence on how they were made. `people` names the groups."""
    count = len(np.unique(groups))
    if wanted.casefold() == "loso":
        firsts = audited.corpus.take(rows[np.unique(groups, return_index=True)[1]]).clips
        names = np.array([clip.speaker or clip.file for clip in firsts])[groups]
        return names, f"Each of the {count} {people}s was held out in turn and scored."
    if not wanted.lstrip("-").isdecimal():
        names = _given_folds(audited, rows, wanted)
        return names, (
            f"Each of the {len(set(names))} folds in the column {wanted!r}, which share no "
            f"{people}, was held out in turn and scored."
        )
    if not 2 <= int(wanted) <= count:
        raise InputError(
            f"--folds is {wanted}, but {audited.corpus.source} has {count} {people}s "
            f"that can be held apart. Give a number from 2 to {count}."
        )
    y, classes = audited.task.targets(audited.truth[rows]), len(audited.task.classes)
    numbers = splits.stratified_folds(
        groups, y, classes, count=int(wanted), seed=seed, vary=seed > 0
    )
    least, most = np.bincount(numbers).min(), np.bincount(numbers).max()
    sizes = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    return (numbers + 1).astype(str), (
        f"The {count:,} {people}s were dealt into {wanted} folds of {sizes} clips, stratified by "
        f"label as far as whole {people}s allow, and each fold was held out in turn and scored."
    )


def _given_folds(audited: AuditedCorpus, rows: np.ndarray, column: str) -> np.ndarray:
    corpus = audited.corpus.take(rows)
    names = np.array(corpus.column(column))
    where = f"{corpus.source}: column {column!r}"
    if blank := [corpus.clips[row].name for row in np.flatnonzero(names == "")]:
        raise InputError(f"{where} is empty for {listing(blank)}. Give every clip a fold.")
    if len(set(names)) < 2:
        raise InputError(f"{where} names only one fold. It takes at least two.")
    require_whole_speakers(corpus, names, where)
    return names


def require_whole_speakers(corpus: Corpus, names: np.ndarray, where: str) -> None:
    """Refuse folds, named for each clip, that split a speaker or a recording."""
    groups = splits.speaker_groups(corpus.clips)
    of_first_clip = names[np.unique(groups, return_index=True)[1]][groups]
    if len(strays := np.flatnonzero(names != of_first_clip)):
        row = strays[0]
        clip = corpus.clips[row]
        raise InputError(
            f"{where} puts {clip.speaker or clip.file!r}, or a recording of theirs, in the folds "
            f"'{of_first_clip[row]}' and '{names[row]}', so a score would reward knowing the "
            "voice. Keep each speaker and each file in one fold."
        )


def _tunable(audited: AuditedCorpus, split: TrainSplit) -> TrainSplit:
    clips = audited.corpus.take(split.rows).clips
    if len(np.unique(splits.speaker_groups(clips))) < 2:
        raise InputError(
            f"{audited.corpus.source}: a system would have to learn from "
            f"{listing(sorted({clip.speaker or clip.file for clip in clips}))} alone, with nobody "
            "left to choose its settings on (speakers who share a file count as one). "
            "Use more folds, or add speakers."
        )
    return split
