"""`describe`: which measures of the voice go with the label, without any classifier."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from paravox.corpus import Corpus
from paravox.corpus.curation import Curation
from paravox.corpus.splits import speaker_groups
from paravox.corpus.task import Task
from paravox.description import covariates
from paravox.description.contrasts import Contrast, Finding, Question, findings, questions
from paravox.errors import InputError, unknown
from paravox.evaluation.baselines.demographics import Trait, traits
from paravox.evaluation.corpora import join
from paravox.evaluation.prepare import AuditedCorpus, audit_corpus, raise_on_faults
from paravox.evaluation.results import FORMAT, AuditIssue, CorpusSummary
from paravox.features import Feature, columns, extract_inputs, registry
from paravox.metrics.effects import FEWEST_SPEAKERS
from paravox.options import DescribeOptions, VoiceOptions, names_in, pick
from paravox.runtime import Runtime
from paravox.tables.cells import as_text, is_quantity
from paravox.tables.table import column_key
from paravox.text import count
from paravox.version import __version__

logger = logging.getLogger(__name__)

SETS = "voice", "egemaps"
TEST = "test partition"
_ABOUT_SCORING = "too few speakers", "several labels"  # Kinds of issue that do not apply here.


@dataclass(frozen=True)
class Group:
    """Who is in a class."""

    name: str
    clips: int
    speakers: int
    traits: list[str]  # Such as "a mean age of 59.2". A speaker counts once.


@dataclass(frozen=True)
class DescriptionResults:
    """The schema of `description.json`."""

    label: str
    classes: list[str]  # Empty for ratings.
    corpus: CorpusSummary
    groups: list[Group]
    measures: dict[str, str]  # The feature set of each.
    contrasts: list[Contrast]
    findings: list[Finding]  # The clearest first.
    adjusted: dict[str, list[str]]  # Each column's categories, or nothing if it is a number.
    uneven: list[str]  # Age or sex, if the sides differ in it and it is not adjusted for.
    undefined: dict[str, list[int]]  # For measures that some clips lack: how many, by group.
    curation: list[Curation]
    audit: list[AuditIssue]
    command: str = ""
    version: str = __version__
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class Described:
    """The results, and the clips behind them, which the figures draw."""

    results: DescriptionResults
    audited: AuditedCorpus
    speakers: np.ndarray
    values: np.ndarray  # (clips, measures).


def describe(corpora: Sequence[Corpus], options: DescribeOptions, runtime: Runtime) -> Described:
    measures = _measures(names_in(options["measures"]))
    sets = (Feature(name) for name in SETS if name in measures.values())
    features = registry.configured(sets, pick(VoiceOptions, options))
    adjust = names_in(options["adjust"])
    audited = _audited(corpora, adjust, options, runtime)
    corpus, task, truth = audited.corpus, audited.task, audited.truth

    speakers, adjusted = speaker_groups(corpus.clips), covariates.covariates(corpus, adjust)
    terms = covariates.as_columns(adjusted, len(corpus))
    reference = _reference(task, options["reference"])
    asked = list(questions(task, truth, speakers, terms, reference, options["design"]))
    _require_answers(asked, adjusted, task, corpus.source)
    values, cautions = _measured(corpus, features, measures, runtime)
    if not (found := findings(asked, values, list(measures))):
        raise InputError(f"{corpus.source}: each measure is constant, or undefined in most clips.")

    known = traits(corpus.clips, task)
    named = {column_key(one.name) for one in adjusted}
    others = [trait for trait in known if column_key(trait.name) not in named]
    rows = [np.flatnonzero(truth == n) for n in range(len(task.classes))] or [np.arange(len(truth))]
    gaps = np.array([np.isnan(values[own]).sum(axis=0) for own in rows]).T
    results = DescriptionResults(
        label=task.label,
        classes=list(task.classes),
        corpus=CorpusSummary(
            source=corpus.source,
            clips=len(corpus),
            speakers=len(np.unique(speakers)),
            seconds=sum(one.seconds for one in audited.stats),
            class_clips=[len(own) for own in rows if task.classes],
        ),
        groups=[
            _group(name, own, speakers, known)
            for name, own in zip(task.classes or ["all"], rows, strict=True)
        ],
        measures=measures,
        contrasts=[question.contrast for question in asked],
        findings=found,
        adjusted={one.name: covariates.categories(one) for one in adjusted},
        uneven=[t.name for t in others if any(covariates.is_uneven(t, one) for one in asked)],
        undefined={n: own.tolist() for n, own in zip(measures, gaps, strict=True) if own.any()},
        curation=list(corpus.curation),
        audit=[*audited.audit, *cautions],
    )
    return Described(results, audited, speakers, values)


def _measures(patterns: Sequence[str]) -> dict[str, str]:
    """Return the measures that match a name, a pattern or a set's name, each with its set."""
    known = {measure: name for name in SETS for measure in columns(Feature(name))}
    chosen = set()
    for pattern in patterns or SETS:
        own = {
            measure
            for measure, name in known.items()
            if pattern.casefold() == name or fnmatchcase(measure.casefold(), pattern.casefold())
        }
        if not own:
            raise unknown("measure", pattern, [*SETS, *known], where="--measures")
        chosen |= own
    return {measure: name for measure, name in known.items() if measure in chosen}


def _audited(
    corpora: Sequence[Corpus], adjust: Sequence[str], options: DescribeOptions, runtime: Runtime
) -> AuditedCorpus:
    for one in corpora:
        if one.clips[0].speaker is None:
            raise InputError(
                f"{one.source} does not say who speaks in each clip, and clips of one person would "
                "count as so many people. Name the column with --speaker COL (or, for a folder, "
                "give a --pattern with {speaker}). If every file is another person, add "
                "--speaker none."
            )
    whole = join(corpora, (), options)
    corpus = whole.with_clips(
        replace(clip, partition=None) for clip in whole.clips if clip.partition != "test"
    )
    if not corpus:
        raise InputError(f"{whole.source} is all test. To describe it, add --partition none.")
    task = Task.of(corpus, options["task"])
    if task.is_trace:
        raise InputError("describe takes one label for each clip. Leave out --traces.")
    corpus, left_out = covariates.complete(corpus, adjust)
    if tested := sum(clip.partition == "test" for clip in whole.clips):
        message = (
            f"The {count(tested, 'clip')} of the test partition took no part, so that what you "
            "learn here cannot flatter a score on them. To include them, add --partition none."
        )
        left_out.append(AuditIssue("caution", TEST, message))
    audited = audit_corpus(corpus, task, runtime, skip=options["skip_unreadable"])
    audited = replace(audited, audit=[i for i in audited.audit if i.kind not in _ABOUT_SCORING])
    raise_on_faults(audited)
    for issue in left_out:
        logger.warning("%s", issue.text(most=5))
    return replace(audited, audit=[*left_out, *audited.audit])


def _reference(task: Task, name: str | None) -> int | None:
    if name is not None and not task.classes:
        raise InputError("--reference names a class, and ratings have none. Leave it out.")
    return None if name is None else task.number(as_text(name), where="--reference")


def _require_answers(
    asked: Sequence[Question], adjusted: Sequence[Trait], task: Task, source: str
) -> None:
    """Refuse, before the long work, a corpus of which no contrast can be estimated."""

    def is_answerable(question: Question) -> bool:
        probe = np.random.default_rng(0).normal(size=(question.rows.max(initial=0) + 1, 1))
        return question.effects(probe, probe) != [None]

    if any(map(is_answerable, asked)):
        return
    plain = (replace(one.design, covariates=one.design.covariates[:, :0]) for one in asked)
    if any(is_answerable(replace(q, design=own)) for q, own in zip(asked, plain, strict=True)):
        names = [one.name for one in adjusted]
        advice = "Adjust for fewer columns."
        if names[0] == covariates.CORPUS:
            advice = (
                "Several corpora are always adjusted for, since rooms and microphones change the "
                "measures. If they were recorded alike, list them in one table."
            )
        raise InputError(
            f"{source}: the label cannot be told apart from {' and '.join(names)}. {advice}"
        )
    numbered = len(task.classes) > 2 and all(map(is_quantity, task.classes))
    raise InputError(
        f"{source} has too few speakers. It takes {FEWEST_SPEAKERS} on each side of a contrast or, "
        f"with --design within, {FEWEST_SPEAKERS} who are on both. Speakers who share a recording "
        "count as one." + " If the labels are ratings, add --task regression." * numbered
    )


def _measured(
    corpus: Corpus, features: Sequence[Feature], measures: dict[str, str], runtime: Runtime
) -> tuple[np.ndarray, list[AuditIssue]]:
    """Return the clips' measures, with NaN where undefined, and what their sets say of them."""
    batches = extract_inputs(corpus.clips, [tuple(features)], runtime)
    ((spec, batch),) = batches.items()
    said = Counter(text for rows in batch for text in sorted(registry.cautions({spec: rows})))
    issues = [
        AuditIssue("caution", "measures", f"{text}: {count(clips, 'clip')}.")
        for text, clips in said.items()
    ]
    names = [name for feature in features for name in columns(feature)]
    values = _with_gaps(batch.matrix().astype(float), names)
    return values[:, [names.index(name) for name in measures]], issues


def _with_gaps(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """eGeMAPS gives 0 for what it measures on voiced or unvoiced frames, if a clip has none."""
    of_some_frames = np.array(["_sma3nz_" in name for name in names])
    gaps = (values == 0) & of_some_frames
    if (pitch := "F0semitoneFrom27.5Hz_sma3nz_amean") in names:
        of_voiced = of_some_frames & np.array(["UV" not in name for name in names])
        gaps |= gaps[:, [names.index(pitch)]] & of_voiced
    return np.where(gaps | ~np.isfinite(values), np.nan, values)


def _group(name: str, rows: np.ndarray, speakers: np.ndarray, known: Sequence[Trait]) -> Group:
    one_each = rows[np.unique(speakers[rows], return_index=True)[1]]
    return Group(name, len(rows), len(one_each), [trait.summary(one_each) for trait in known])
