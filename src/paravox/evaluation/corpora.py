"""Several corpora as one: a short name for each, one spelling for each class, and test sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from paravox.corpus import Clip, Corpus, concat
from paravox.corpus.curation import Curation
from paravox.corpus.speakers import speaker_keys
from paravox.corpus.splits import named_speaker
from paravox.corpus.task import Task, for_task
from paravox.errors import InputError
from paravox.evaluation.audit import ONE_CORPUS
from paravox.evaluation.results import AuditIssue
from paravox.options import JoinOptions
from paravox.tables.cells import one_spelling
from paravox.text import count, listing


def join(corpora: Sequence[Corpus], tests: Sequence[Corpus], options: JoinOptions) -> Corpus:
    """Join corpora to learn from. Any `tests` take the place of their test partitions."""
    everything = [for_task(corpus, options["task"]) for corpus in (*corpora, *tests)]
    if len(everything) == 1:
        return everything[0]
    sources = [corpus.source for corpus in everything]
    names = numbered(short_names(sources) if len(corpora) > 1 or len(tests) > 1 else sources)
    labels = [*dict.fromkeys(c.label for one in everything for c in one.clips if c.label)]
    spelling = dict(zip(labels, one_spelling(labels), strict=True))
    partitioned = bool(tests) or any(corpus.clips[0].partition for corpus in corpora)

    def placed(clip: Clip, number: int) -> Clip:
        clip = replace(clip, corpus=names[number], label=clip.label and spelling[clip.label])
        if number >= len(corpora):
            return replace(clip, partition="test", test_set=None)
        return replace(clip, partition=clip.partition or "train") if partitioned else clip

    parts = []
    for number, corpus in enumerate(everything):
        is_learnt = number < len(corpora)
        if is_learnt and len(corpora) > 1 and not any(clip.label for clip in corpus.clips):
            Task.of(corpus)  # Its error says how to name the label.
        replaced = is_learnt and bool(tests)
        kept = [clip for clip in corpus.clips if not (replaced and clip.partition == "test")]
        clips = tuple(placed(clip, number) for clip in kept)
        curation = _curation(corpus, names[number], kept, spelling)
        parts.append(replace(corpus, clips=clips, curation=curation))
    return replace(
        concat(parts, distinct_speakers=options["distinct_speakers"]),
        source=", ".join(sources[: len(corpora)]),
        challenge=tests[0].challenge if len(tests) == 1 else None,
    )


def _curation(
    corpus: Corpus, name: str, kept: Sequence[Clip], spelling: Mapping[str, str]
) -> tuple[Curation, ...]:
    """Return what was done to a corpus, if anything, with the labels that joining respells."""
    (record,) = corpus.curation or [Curation("")]
    labels = dict.fromkeys(clip.label for clip in kept if clip.label)
    respelled = {label: spelling[label] for label in labels if label != spelling[label]}
    renames = {old: spelling.get(new, new) for old, new in record.map.items()}
    record = replace(record, corpus=name, map=respelled | renames)
    return (record,) if record.sentences() else ()


def short_names(sources: Sequence[str]) -> list[str]:
    """Take away what all paths share at either end.

    >>> short_names(["data/emodb/labels.csv", "data/ravdess/labels.csv"])
    ['emodb', 'ravdess']
    """
    paths = [PurePath(source).parts for source in sources]
    head = shared_depth(parts[:-1] for parts in paths)
    tail = shared_depth(parts[head + 1 :][::-1] for parts in paths)
    return [PurePath(*parts[head : len(parts) - tail]).as_posix() for parts in paths]


def shared_depth(paths: Iterable[Sequence[object]]) -> int:
    """Return how many leading parts all paths have in common."""
    return len([*takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))])


def numbered(names: Sequence[str]) -> list[str]:
    """Tell apart equal names, as those of DataFrames are."""
    return [f"{one} {n}" if names.count(one) > 1 else one for n, one in enumerate(names, 1)]


def training_corpora(corpus: Corpus) -> list[str]:
    return [*dict.fromkeys(clip.corpus for clip in corpus.clips if clip.partition != "test")]


def test_set(clip: Clip, *, several_corpora: bool) -> str:
    """Return the name of the set that a test clip is scored in."""
    return " ".join(filter(None, [clip.corpus if several_corpora else "", clip.test_set])) or "test"


def corpora_by_label(corpus: Corpus) -> dict[str, list[str]]:
    """Return the corpora that each label can be learnt from."""
    found = defaultdict(list)
    pairs = ((clip.label, clip.corpus) for clip in corpus.clips if clip.partition != "test")
    for label, name in dict.fromkeys(pairs):
        if label is not None:
            found[label].append(name)
    return dict(sorted(found.items()))


def require_known_classes(corpus: Corpus, task: Task) -> None:
    """Refuse a class that only a test corpus has."""
    unknown = [clip for clip in corpus.clips if clip.label and not task.match(clip.label)]
    if task.classes and unknown:
        labels = listing(sorted({repr(clip.label) for clip in unknown}))
        raise InputError(
            f"{corpus.source} has no class {labels} to learn from, but the test corpus does "
            f"({listing(sorted({clip.corpus for clip in unknown}))}). The classes in training are "
            f"{listing(task.classes, most=12)}. Rename a class with --map OLD=NEW, or leave its "
            "clips out with --drop COL=NAME."
        )


def shared_classes(corpus: Corpus, task: Task) -> tuple[Corpus, Task, list[AuditIssue]]:
    """Leave out the classes of one corpus, which cannot be learnt when that is held out."""
    owners = corpora_by_label(corpus)
    unshared = [name for name in task.classes if len(owners.get(name, ())) < 2]
    if not unshared:
        return corpus, task, []
    named = listing((f"{name!r} ({listing(owners.get(name, ()))})" for name in unshared), most=12)
    advice = "If two names mean one class, join them with --map OLD=NEW."
    task = replace(task, classes=tuple(name for name in task.classes if name not in unshared))
    if len(task.classes) < 2:
        raise InputError(
            "--folds corpus takes two classes that are each in several corpora, but these are in "
            f"only one: {named}. {advice}"
        )
    lost = [f"{clip.corpus}: {clip.name}" for clip in corpus.clips if clip.label in unshared]
    message = (
        f"{count(len(lost), 'clip')} took no part, since no other corpus has their class: {named}. "
        f"{advice}"
    )
    kept = corpus.with_clips(clip for clip in corpus.clips if clip.label not in unshared)
    return kept, task, [AuditIssue("caution", ONE_CORPUS, message, lost)]


def differences(corpus: Corpus, task: Task) -> Iterator[AuditIssue]:
    """Find speakers' names that training corpora share, and classes that they do not."""
    names = training_corpora(corpus)
    if len(names) < 2:
        return
    voices = defaultdict(set)
    for speaker, name in {(named_speaker(clip), clip.corpus) for clip in corpus.clips}:
        if speaker and name in names:
            for key in speaker_keys(speaker):
                voices[key].add((name, speaker))
    shared = (sorted(own) for own in voices.values() if len({name for name, _ in own}) > 1)
    if lines := sorted({" = ".join(f"{who} in {name}" for name, who in own) for own in shared}):
        message = (
            "Some speakers have the same name in two corpora. They may be one person, so they stay "
            "on one side of every split. If they are different people, add --distinct-speakers."
        )
        yield AuditIssue("caution", "speakers in two corpora", message, lines)
    owners = corpora_by_label(corpus)
    if partial := [name for name in task.classes if len(owners.get(name, ())) < len(names)]:
        message = (
            f"Only some corpora have {listing(map(repr, partial), most=12)}, so a system may tell "
            "these classes by the corpus. To join classes, use --map OLD=NEW; to keep to those "
            f"that all have, --only {task.label}=A,B."
        )
        lines = [f"{name}: {listing(owners.get(name, ()), most=12)}" for name in partial]
        yield AuditIssue("caution", "classes of some corpora", message, lines)
