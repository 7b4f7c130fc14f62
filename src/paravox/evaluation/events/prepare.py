"""From corpora of events to audited recordings, and the systems to fit on them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paravox.audio import Recording
from paravox.audio.recording import OVERSHOOT_S
from paravox.corpus import Clip, Corpus, read_inputs
from paravox.corpus.events import (
    BACKGROUND,
    as_events,
    by_recording,
    event_task,
    events_in,
    is_timed,
)
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import audit
from paravox.evaluation.corpora import join, require_known_classes
from paravox.evaluation.duplicates import find_duplicates, with_originals
from paravox.evaluation.prepare import (
    AuditedCorpus,
    raise_on_faults,
    require_speakers,
    selected,
    without_test,
)
from paravox.evaluation.results import AuditIssue
from paravox.features import AudioStats, inspect_clips
from paravox.features.own import own_sets
from paravox.metrics.events import Event
from paravox.options import (
    EvaluateOptions,
    JoinOptions,
    Paths,
    TrainOptions,
    VoiceOptions,
    defaults,
    path_list,
    pick,
)
from paravox.runtime import Runtime
from paravox.systems.catalog import SAVED_SYSTEMS
from paravox.systems.selection import Selection, configure
from paravox.systems.system import Recipe
from paravox.text import count

logger = logging.getLogger(__name__)

_INSPECTED_S = 120.0  # Of a long recording, from shortly before its first event.
_ONLY_FOR_CLIPS = (
    *("positive", "unlabelled", "pretrain_on", "unit", "by"),
    *("scale_per_speaker", "stress", "repeats", "learning_curve"),
)


@dataclass(frozen=True, eq=False)
class AnnotatedRecording:
    clip: Clip  # A whole recording.
    seconds: float
    stats: AudioStats  # Of an excerpt, if it is long.
    events: Sequence[Event] = ()


@dataclass(frozen=True, eq=False)
class EventCorpus:
    """Folds are planned on `audited`, whose rows are the events and each recording's background."""

    audited: AuditedCorpus
    recordings: Sequence[AnnotatedRecording]
    owners: np.ndarray  # Each row's recording.


def check(corpora: Sequence[Corpus], options: JoinOptions, runtime: Runtime) -> list[AuditIssue]:
    corpus = join([*map(as_events, corpora)], (), options)
    return _audited(corpus, event_task(corpus), runtime).audited.audit


def prepare(
    corpora: Sequence[Corpus],
    systems: Selection,
    options: TrainOptions,
    runtime: Runtime,
    *,
    tests: Sequence[Corpus] = (),
    to_save: bool = False,
) -> tuple[EventCorpus, Recipe]:
    """Return the recordings and the systems that score their windows. Any fault is an error."""
    _check_options(options)
    recipe = selected(systems, options, runtime, for_events=True).deployed_only()
    if own := [system.name for system in recipe.systems if system.name not in SAVED_SYSTEMS]:
        raise InputError(f"--task events takes built-in systems only, and {own[0]} is your own.")
    if any(own_sets(system.features) for system in recipe.systems):
        raise InputError("Events are found in windows, for which no table has features.")
    if recipe.fused and recipe.fusion.rule == "vote":
        raise InputError("A vote has no score for an event. Use --set fusion.rule=sum.")
    for one in corpora:
        require_speakers(one)
    corpus = join([*map(as_events, corpora)], [*map(as_events, tests)], options)
    learnt = without_test(corpus)
    task = event_task(learnt)
    if not to_save:
        require_known_classes(corpus, task)
    withheld = [clip for clip in corpus.clips if to_save and clip.partition == "test"]
    skip = options["skip_unreadable"]
    found = _audited(learnt if to_save else corpus, task, runtime, withheld, skip=skip)
    raise_on_faults(found.audited)
    return found, configure(recipe, pick(VoiceOptions, options))


def read_noises(paths: Paths | None, runtime: Runtime) -> list[AnnotatedRecording]:
    """Return the recordings of `--noise` that can be read."""
    clips = read_inputs(path_list(paths)).clips if paths else ()
    found = _inspected([(clip, ()) for clip in clips], runtime)
    for reason in (one for one in found if isinstance(one, str)):
        logger.warning("Left out of the noises: %s", reason)
    if clips and all(isinstance(one, str) for one in found):
        raise InputError("None of the --noise audio can be read. Mend it, or leave it out.")
    return [one for one in found if isinstance(one, AnnotatedRecording)]


def _check_options(options: Mapping[str, object]) -> None:
    usual = defaults(EvaluateOptions)
    for name in _ONLY_FOR_CLIPS:
        if options.get(name, usual[name]) != usual[name]:
            raise InputError(f"--task events has no --{name.replace('_', '-')}. Leave it out.")
    rate = options["false_alarms"]
    if rate is not None and not (isinstance(rate, int | float) and 0 < rate < np.inf):
        raise InputError(f"--false-alarms is {rate}. For events, give a number an hour, above 0.")


def _audited(
    corpus: Corpus,
    task: Task,
    runtime: Runtime,
    withheld: Sequence[Clip] = (),
    *,
    skip: bool = False,
) -> EventCorpus:
    listed = by_recording(corpus.clips)
    found = _inspected([*listed.items()], runtime)
    recordings = [one for one in found if isinstance(one, AnnotatedRecording)]
    reasons, skip = [one for one in found if isinstance(one, str)], skip and bool(recordings)
    issues = [
        *audit.partitions([*corpus.clips, *withheld]),
        *audit.unreadable(reasons, skipped=skip),
    ]

    stats = [one.stats for one in recordings]
    excerpts = [excerpt_of(one.clip, listed[one.clip], one.seconds) for one in recordings]
    originals = find_duplicates(excerpts, stats)
    wholes = corpus.with_clips(with_originals([one.clip for one in recordings], originals))
    issues += audit.duplicates(wholes, stats, originals)
    issues += misplaced([(row, one.seconds) for one in recordings for row in listed[one.clip]])

    own = [[whole, *listed[one.clip]] for whole, one in zip(wholes.clips, recordings, strict=True)]
    owners = np.repeat(np.arange(len(own)), [len(rows) for rows in own])
    rows = corpus.with_clips(row for rows in own for row in rows)
    truth = task.truth(rows)
    # Recordings that are yet to be mended count, or their absence would be blamed on the labels.
    counted = rows if skip else corpus.with_clips([*rows.clips, *listed, *corpus.clips])
    issues += audit.class_sizes(counted, task, task.truth(counted))
    issues += audit.classes_by_partition(counted, task, task.truth(counted))
    issues += [*audit.doubts(rows), *audit.recordings(wholes, stats)]
    issues += audit.unknown_speakers(rows.take(np.flatnonzero(truth)))
    issues.sort(key=lambda issue: issue.severity != "fault")
    audited = AuditedCorpus(rows, task, truth, [stats[n] for n in owners], issues, withheld)
    return EventCorpus(audited, recordings, owners)


def _inspected(
    listed: Sequence[tuple[Clip, Sequence[Clip]]], runtime: Runtime
) -> list[AnnotatedRecording | str]:
    """Return each recording with the events among its rows, or else why it cannot be analysed."""
    lengths = [seconds_of(clip) for clip, _ in listed]
    excerpts = [excerpt_of(*one, seconds) for one, seconds in zip(listed, lengths, strict=True)]
    found = zip(listed, lengths, inspect_clips(excerpts, runtime), strict=True)
    return [
        stats
        if isinstance(stats, str)
        else AnnotatedRecording(clip, seconds, stats, events_in(rows, seconds))
        for (clip, rows), seconds, stats in found
    ]


def seconds_of(clip: Clip) -> float:
    try:
        return Recording.of(clip).seconds()
    except InputError:
        return 0.0  # Reading it will say why.


def excerpt_of(clip: Clip, rows: Sequence[Clip], seconds: float) -> Clip:
    """Return the part of a recording that the audit hears, and that a model knows it by."""
    if seconds <= _INSPECTED_S:
        return clip
    first = min((row.start for row in rows if row.label != BACKGROUND), default=seconds / 2)
    start = clip.start + float(np.clip(first - 10, 0, seconds - _INSPECTED_S))
    return replace(clip, start=start, end=start + _INSPECTED_S)


def _is_within(row: Clip, seconds: float) -> bool:
    end = seconds if row.end is None else row.end
    return 0 <= row.start < min(end, seconds) and end <= seconds + OVERSHOOT_S


def misplaced(rows: Sequence[tuple[Clip, float]]) -> Iterator[AuditIssue]:
    """`rows` come with the lengths of their recordings."""
    if outside := [row.name for row, seconds in rows if not _is_within(row, seconds)]:
        message = (
            f"{count(len(outside), 'row')} must start within the recording, and end after that and "
            "within it too. If the times are not seconds, add --time-unit ms or samples."
        )
        yield AuditIssue("fault", "misplaced events", message, outside)
    if endless := [row.name for row, _ in rows if row.start and row.end is None]:
        message = f"{count(len(endless), 'row')} must have an end, as well as a start."
        yield AuditIssue("fault", "events without an end", message, endless)
    if blank := [row.name for row, _ in rows if row.label == BACKGROUND and is_timed(row)]:
        message = (
            f"{count(len(blank), 'row')} with times but no event's label counted as background, as "
            "does all that no row covers."
        )
        yield AuditIssue("caution", "timed background", message, blank)
