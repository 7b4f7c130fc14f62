"""From a corpus to the material that systems learn from, by way of the audit."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.splits import speaker_groups, speaker_numbers
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import audit
from paravox.evaluation.confounds import confounds
from paravox.evaluation.results import AuditIssue
from paravox.features import AudioStats, FeatureSpec, extract_inputs, inspect_clips
from paravox.runtime import Runtime
from paravox.systems.dataset import NOBODY, WITHHELD, Dataset
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class AuditedCorpus:
    """The clips that can be analysed, and have a label or are in test."""

    corpus: Corpus
    task: Task
    truth: np.ndarray
    profiles: list[AudioStats]
    audit: list[AuditIssue]

    def rows(self, *partitions: str | None) -> np.ndarray:
        return np.flatnonzero([clip.partition in partitions for clip in self.corpus.clips])


def require_speakers(corpus: Corpus) -> None:
    first = corpus.clips[0]
    if first.speaker is None and first.partition is None:
        raise InputError(
            f"{corpus.source} does not say who speaks in each clip, and a system tested on voices "
            "that it has heard scores too high. Name the column with --speaker COL (or, for a "
            "folder, give a --pattern with {speaker}). If every file is another person, add "
            "--speaker none."
        )


def audit_corpus(
    corpus: Corpus, task: Task, runtime: Runtime, beside: Sequence[Clip] = ()
) -> AuditedCorpus:
    """Read every clip once and audit the corpus. Faults are listed, not raised.

    The clips `beside` it are not read, but must not share its speakers.
    """
    idle = [clip.label is None and clip.partition != "test" for clip in corpus.clips]
    findings = list(audit.without_label(corpus.take(np.flatnonzero(idle)).clips))
    findings += audit.partitions([*corpus.clips, *beside])
    corpus = corpus.take(np.flatnonzero(np.logical_not(idle)))

    inspected = inspect_clips(corpus.clips, runtime)
    findings += audit.unreadable([reason for reason in inspected if isinstance(reason, str)])
    profiles = [profile for profile in inspected if isinstance(profile, AudioStats)]
    corpus = corpus.take(row for row, one in enumerate(inspected) if isinstance(one, AudioStats))

    truth = task.truth(corpus)
    findings += audit.duplicates(corpus, profiles)
    findings += audit.class_sizes(corpus, task, truth)
    findings += audit.classes_by_partition(corpus, task, truth)
    findings += audit.unused_partitions(corpus)
    findings += audit.unknown_speakers(corpus)
    findings += audit.recordings(corpus, profiles)
    findings += confounds(corpus, profiles, task, truth)
    findings.sort(key=lambda finding: finding.severity != "fault")
    return AuditedCorpus(corpus, task, truth, profiles, findings)


def raise_on_faults(audited: AuditedCorpus, *, skip_unreadable: bool) -> AuditedCorpus:
    """Raise all faults as one error, or else log the cautions."""
    findings = [
        _skipped(finding) if skip_unreadable and finding.kind == audit.UNREADABLE else finding
        for finding in audited.audit
    ]
    if faults := [finding for finding in findings if finding.severity == "fault"]:
        listed = "\n".join(fault.text() for fault in faults)
        raise InputError(f"{audited.corpus.source} cannot be used as it is.\n{listed}")
    for finding in findings:
        # Clips that take no part are named even in a quiet run.
        left_out = finding.kind in (audit.UNREADABLE, audit.NO_LABEL)
        logger.log(logging.WARNING if left_out else logging.INFO, "%s", finding.text(most=5))
    return replace(audited, audit=findings)


def build_dataset(
    audited: AuditedCorpus,
    recipe: Recipe,
    runtime: Runtime,
    unlabelled: Sequence[Clip] = (),
    withheld: Sequence[Clip] = (),
) -> Dataset:
    """Extract what the recipe's systems read. No `unlabelled` copy of `withheld` is used."""
    clips = audited.corpus.clips
    dataset = Dataset(
        task=audited.task,
        inputs={},
        truth=audited.truth,
        speakers=speaker_numbers(clips),
        groups=speaker_groups(clips),
        digests=np.array([profile.digest for profile in audited.profiles]),
        seconds=np.array([profile.seconds for profile in audited.profiles]),
    )
    if unlabelled:
        wanted = [s.features for s in recipe.systems if getattr(s.learner, "pretrains", False)]
        dataset = _with_unlabelled(dataset, clips, unlabelled, withheld, wanted, runtime)
    inputs = extract_inputs(clips, dict.fromkeys(s.features for s in recipe.systems), runtime)
    return replace(dataset, inputs=inputs)


def _with_unlabelled(
    dataset: Dataset,
    clips: Sequence[Clip],
    unlabelled: Sequence[Clip],
    withheld: Sequence[Clip],
    wanted: Collection[FeatureSpec],
    runtime: Runtime,
) -> Dataset:
    if not wanted:
        raise InputError(
            "None of these systems pre-trains, so --unlabelled would go unused. "
            "Leave it out, or add raw-pretrained-gru or audeep-svm."
        )
    # An extra clip repeats a clip of the corpus if it has the same samples or the same file.
    owners: dict[object, int] = dict(zip(dataset.digests.tolist(), dataset.groups, strict=True))
    owners |= {
        clip.path.resolve(): group for clip, group in zip(clips, dataset.groups, strict=True)
    }
    for clip, profile in zip(withheld, inspect_clips(withheld, runtime), strict=True):
        owners[clip.path.resolve()] = WITHHELD
        owners[getattr(profile, "digest", None)] = WITHHELD

    usable, repeats = [], []
    for clip, profile in zip(unlabelled, inspect_clips(unlabelled, runtime), strict=True):
        if isinstance(profile, str):
            logger.warning("Left out of the unlabelled audio: %s", profile)
        else:
            usable.append(clip)
            repeats.append(owners.get(profile.digest, owners.get(clip.path.resolve(), NOBODY)))
    if not usable:
        raise InputError(
            "None of the --unlabelled audio can be analysed. Mend it, or leave it out."
        )
    inputs = extract_inputs(usable, wanted, runtime)
    return replace(dataset, unlabelled=inputs, repeats=np.array(repeats))


def _skipped(finding: AuditIssue) -> AuditIssue:
    message = f"Clips that cannot be analysed were skipped: {len(finding.clips):,} in all."
    return replace(finding, severity="caution", message=message)
