"""From corpora and options to an audited corpus, and the systems to fit on it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import audit
from paravox.evaluation.confounds import confounds
from paravox.evaluation.corpora import (
    differences,
    join,
    require_known_classes,
    shared_classes,
    training_corpora,
)
from paravox.evaluation.duplicates import find_duplicates, with_originals
from paravox.evaluation.own_features import with_own_features
from paravox.evaluation.results import AuditIssue
from paravox.features import AudioStats, inspect_clips
from paravox.options import JoinOptions, TrainOptions, VoiceOptions, pick
from paravox.runtime import Runtime
from paravox.systems.own import check_own
from paravox.systems.selection import Selection, check_task, configure, select, with_false_alarms
from paravox.systems.system import Recipe
from paravox.text import listing

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class AuditedCorpus:
    """The clips that can be analysed, and have a label or are in test."""

    corpus: Corpus
    task: Task
    truth: np.ndarray
    stats: list[AudioStats]
    audit: list[AuditIssue]
    withheld: Sequence[Clip] = ()  # Test clips that are not read, but must stay unheard.

    def rows(self, *partitions: str | None) -> np.ndarray:
        return np.flatnonzero([clip.partition in partitions for clip in self.corpus.clips])

    @cached_property
    def corpora(self) -> np.ndarray:
        """The name of each clip's corpus."""
        return np.array([clip.corpus for clip in self.corpus.clips])

    @property
    def test_corpora(self) -> list[str]:
        """The corpora that are only tested on."""
        learnt = training_corpora(self.corpus)
        return [*dict.fromkeys(c.corpus for c in self.corpus.clips if c.corpus not in learnt)]


def check(corpora: Sequence[Corpus], options: JoinOptions, runtime: Runtime) -> list[AuditIssue]:
    corpus = join(corpora, (), options)
    return audit_corpus(corpus, Task.of(corpus, options["task"]), runtime).audit


def prepare(
    corpora: Sequence[Corpus],
    systems: Selection,
    options: TrainOptions,
    runtime: Runtime,
    *,
    tests: Sequence[Corpus] = (),
    to_save: bool = False,
    across_corpora: bool = False,
) -> tuple[AuditedCorpus, Recipe]:
    """Audit corpora for training, and return them with the systems to fit. Any fault is an error.

    A model `to_save` reads no test clip. `across_corpora`, a class must be in several corpora.
    """
    if not systems and any(clip.trace is not None for one in corpora for clip in one.clips):
        systems = "cnn-lstm"
    recipe = selected(systems, options, runtime)
    recipe = recipe.deployed_only() if to_save else recipe
    for one in corpora:
        require_speakers(one)
    corpus = join(corpora, tests, options)
    learnt = without_test(corpus)
    task = Task.of(learnt if to_save or tests else corpus, options["task"])
    recipe = check_task(configure(recipe, pick(VoiceOptions, options)), task)
    if tests:
        require_known_classes(corpus, task)
    left_out: list[AuditIssue] = []
    if across_corpora:
        corpus, task, left_out = shared_classes(corpus, task)
    recipe = check_own(with_false_alarms(recipe, task, options), task, to_save=to_save)
    read = learnt if to_save else corpus
    withheld = [clip for clip in corpus.clips if to_save and clip.partition == "test"]
    skip = options["skip_unreadable"]
    audited = audit_corpus(read, task, runtime, withheld, skip=skip, to_save=to_save)
    audited.audit.extend(left_out)
    raise_on_faults(audited)
    if not to_save and len(set(audited.corpora)) < len(corpora) + len(tests):
        lost = {clip.corpus for clip in corpus.clips} - set(audited.corpora)
        raise InputError(
            f"No clip of {listing(sorted(lost)) or 'one corpus'} can be used. "
            "Check its paths and its labels."
        )
    seconds = np.array([one.seconds for one in audited.stats])
    return audited, with_own_features(recipe, audited.corpus, seconds)


def selected(
    systems: Selection, options: TrainOptions, runtime: Runtime, *, for_events: bool = False
) -> Recipe:
    if not isinstance(seed := options["seed"], Integral) or seed < 0:
        raise InputError(f"--seed is {seed!r}. Give a whole number of 0 or more.")
    return select(
        systems,
        epochs=options["epochs"],
        settings=options["settings"],
        precision=options["precision"] or ("int8" if runtime.device == "cpu" else None),
        for_events=for_events,
    )


def without_test(corpus: Corpus) -> Corpus:
    """Return the clips that may be learnt from."""
    learnt = corpus.with_clips(clip for clip in corpus.clips if clip.partition != "test")
    if not learnt:
        raise InputError(f"{corpus.source} is all test, so there is nothing to learn from.")
    return learnt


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
    corpus: Corpus,
    task: Task,
    runtime: Runtime,
    withheld: Sequence[Clip] = (),
    *,
    skip: bool = False,
    to_save: bool = False,
) -> AuditedCorpus:
    """Read every clip once and audit the corpus. Faults are listed, not raised.

    With `skip`, clips that cannot be analysed are no fault, as long as others can. A model
    `to_save` also has to know whether its clips are speech.
    """

    def takes_part(clip: Clip) -> bool:
        return clip.label is not None or clip.partition == "test"

    issues = list(audit.without_label([clip for clip in corpus.clips if not takes_part(clip)]))
    issues += audit.partitions([*corpus.clips, *withheld])
    corpus = corpus.with_clips(filter(takes_part, corpus.clips))

    inspected = inspect_clips(corpus.clips, runtime, with_speech=to_save)
    stats = [one for one in inspected if isinstance(one, AudioStats)]
    skip, listed = skip and bool(stats), corpus
    issues += audit.unreadable([one for one in inspected if isinstance(one, str)], skipped=skip)
    corpus = corpus.take(row for row, one in enumerate(inspected) if isinstance(one, AudioStats))

    originals = find_duplicates(corpus.clips, stats)
    corpus = corpus.with_clips(with_originals(corpus.clips, originals))

    truth = task.truth(corpus)
    issues += audit.duplicates(corpus, stats, originals)
    # Clips that are yet to be mended count, or their absence would be blamed on the labels.
    is_final = skip or len(corpus) == len(listed)
    counted = (corpus, task, truth) if is_final else (listed, task, task.truth(listed))
    issues += audit.class_sizes(*counted)
    issues += audit.classes_by_partition(*counted)
    issues += audit.stray_labels(corpus, truth)
    issues += differences(corpus if skip else listed, task)
    issues += audit.doubts(corpus)
    issues += audit.unknown_speakers(corpus)
    issues += audit.recordings(corpus, stats)
    issues += confounds(corpus, stats, task, truth)
    issues.sort(key=lambda issue: issue.severity != "fault")
    return AuditedCorpus(corpus, task, truth, stats, issues, withheld)


def raise_on_faults(audited: AuditedCorpus) -> None:
    """Raise all faults as one error, or else log the cautions."""
    if faults := [issue for issue in audited.audit if issue.severity == "fault"]:
        tested = f", with {listing(audited.test_corpora)}," if audited.test_corpora else ""
        lines = [f"{audited.corpus.source}{tested} cannot be used as it is."]
        lines += (fault.text() for fault in faults)
        if audited.stats and any(fault.kind == audit.UNREADABLE for fault in faults):
            lines.append("To go on without clips that cannot be analysed, add --skip-unreadable.")
        raise InputError("\n".join(lines))
    for issue in audited.audit:
        # Clips that take no part are named even in a quiet run.
        level = logging.WARNING if issue.kind in audit.LEFT_OUT else logging.INFO
        logger.log(level, "%s", issue.text(most=5))
