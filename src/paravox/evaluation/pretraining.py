"""`--unlabelled` and `--pretrain-on`: audio from outside the corpus, and whom it repeats."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from paravox.corpus import Clip, concat, load_corpora
from paravox.corpus.speakers import speaker_keys
from paravox.corpus.splits import named_speaker, speaker_groups
from paravox.corpus.task import Task, for_task
from paravox.errors import InputError
from paravox.evaluation.duplicates import find_duplicates
from paravox.evaluation.prepare import AuditedCorpus
from paravox.features import AudioStats, FeatureSpec, extract_inputs, inspect_clips
from paravox.options import TrainOptions, path_list
from paravox.runtime import Runtime
from paravox.systems.dataset import NOBODY, WITHHELD, Dataset, OtherCorpus
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)


def with_unlabelled(
    dataset: Dataset,
    audited: AuditedCorpus,
    unlabelled: Sequence[Clip],
    wanted: Collection[FeatureSpec],
    runtime: Runtime,
) -> Dataset:
    if not wanted:
        raise InputError(
            "None of these systems pre-trains, so --unlabelled would go unused. "
            "Leave it out, or add raw-pretrained-gru or audeep-svm."
        )
    usable = _readable(unlabelled, runtime, "the unlabelled audio")
    if not usable:
        raise InputError(
            "None of the --unlabelled audio can be analysed. Mend it, or leave it out."
        )
    inputs = extract_inputs([clip for clip, _ in usable], wanted, runtime)
    return replace(dataset, unlabelled=inputs, repeats=repeated_groups(audited, usable, runtime))


def other_corpus(
    audited: AuditedCorpus, recipe: Recipe, options: TrainOptions, runtime: Runtime
) -> OtherCorpus:
    """Read the labelled clips of `--pretrain-on`, less its test partition."""
    if not (wanted := [one.features for one in recipe.systems if one.learner.transfers]):
        raise InputError(
            "None of these systems learns from another corpus, so --pretrain-on would go unused. "
            "Leave it out, or add window-cnn."
        )
    corpora = load_corpora(path_list(options["pretrain_on"] or ()))
    for one in corpora:
        if not one.label_name or one.clips[0].speaker is None:
            raise InputError(
                f"{one.source}: pre-training needs its labels, and its speakers, to keep out "
                f"those who are tested. Name both: --pretrain-on '{one.source} --label COL "
                "--speaker COL'. If none of them speaks in your corpus, write --speaker none."
            )
    corpus = for_task(concat(corpora), "classification")
    labelled = [c for c in corpus.clips if c.label is not None and c.partition != "test"]
    usable = _readable(labelled, runtime, "pre-training")
    # By content, so that the order of the table's rows changes nothing.
    usable.sort(key=lambda one: (one[1].digest, one[0].label))
    corpus = corpus.with_clips(clip for clip, _ in usable)
    if not corpus:
        raise InputError(f"No clip of {corpus.source} can be used. Mend it, or leave it out.")
    task = Task.of(corpus, "classification")
    repeats = repeated_groups(audited, usable, runtime, by_name=not options["distinct_speakers"])
    # Whoever speaks in one repeated clip is that person in all of theirs, under whatever name.
    speakers = speaker_groups(corpus.clips)
    for speaker in np.unique(speakers[repeats != NOBODY]):
        repeats[speakers == speaker] = _owner({*repeats[speakers == speaker]} - {NOBODY})
    if shared := np.count_nonzero(repeats != NOBODY):
        logger.warning(
            "%s: %d of its %d clips repeat audio or speakers of the corpus. Wherever those are "
            "held out, they are not pre-trained on. If equal names are different people, add "
            "--distinct-speakers.",
            corpus.source,
            shared,
            len(corpus),
        )
    inputs = extract_inputs(corpus.clips, wanted, runtime)
    return OtherCorpus(inputs, task.targets(task.truth(corpus)), repeats)


def repeated_groups(
    audited: AuditedCorpus,
    extra: Sequence[tuple[Clip, AudioStats]],
    runtime: Runtime,
    *,
    by_name: bool = False,
) -> np.ndarray:
    """Return the group whose recording, file or, `by_name`, speaker each extra clip repeats."""
    withheld = _readable(audited.withheld, runtime)
    groups = [*speaker_groups(audited.corpus.clips).tolist(), *[WITHHELD] * len(withheld)]
    own = zip(audited.corpus.clips, audited.stats, strict=True)
    clips, stats = zip(*own, *withheld, *extra, strict=True)
    keys: list[set[object]] = [
        {original, clip.path.resolve()}
        for original, clip in zip(find_duplicates(clips, stats).tolist(), clips, strict=True)
    ]
    for known, name in zip(keys, map(named_speaker, clips), strict=True):
        known.update(speaker_keys(name) if by_name and name else ())
    owners = defaultdict(set)
    for group, known in zip(groups, keys, strict=False):
        for key in known:
            owners[key].add(group)
    found = ({group for key in known for group in owners[key]} for known in keys[len(groups) :])
    return np.array([*map(_owner, found)])


def _owner(groups: set[int]) -> int:
    """What repeats several groups is withheld from every fit."""
    return WITHHELD if len(groups) > 1 else min(groups, default=NOBODY)


def _readable(
    clips: Sequence[Clip], runtime: Runtime, use: str | None = None
) -> list[tuple[Clip, AudioStats]]:
    found = []
    for clip, stats in zip(clips, inspect_clips(clips, runtime), strict=True):
        if isinstance(stats, AudioStats):
            found.append((clip, stats))
        elif use:
            logger.warning("Left out of %s: %s", use, stats)
    return found
