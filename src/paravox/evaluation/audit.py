"""What would make a result on a corpus untrustworthy."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.corpus.speakers import speaker_key
from paravox.corpus.splits import named_speaker, speaker_groups, speaker_of
from paravox.corpus.task import Task
from paravox.evaluation.results import AuditIssue
from paravox.evaluation.scoring import STRAY_SHARE, labels_per_speaker
from paravox.features import AudioStats
from paravox.tables.cells import normalise_name
from paravox.text import count, listing

FEWEST_SPEAKERS = 3
FEW_SPEAKERS = 5
SHORT_S = 0.5
QUIET_DB = -60
CLIPPED_SHARE = 0.01

UNREADABLE = "unreadable"
NO_LABEL = "no label"
ONE_CORPUS = "class of one corpus"
LEFT_OUT = {  # The kinds of issue whose clips take no part, and why.
    UNREADABLE: "that could not be analysed",
    NO_LABEL: "without a label",
    ONE_CORPUS: "of a class that only one corpus has",
}


def unreadable(reasons: list[str], *, skipped: bool) -> Iterator[AuditIssue]:
    if reasons and skipped:
        message = f"Clips that cannot be analysed were skipped: {len(reasons):,} in all."
        yield AuditIssue("caution", UNREADABLE, message, reasons)
    elif reasons:
        message = f"{count(len(reasons), 'clip')} cannot be analysed. Mend or remove each."
        yield AuditIssue("fault", UNREADABLE, message, reasons)


def without_label(clips: Sequence[Clip]) -> Iterator[AuditIssue]:
    if clips:
        message = f"{count(len(clips), 'clip')} without a label took no part."
        yield AuditIssue("caution", NO_LABEL, message, [clip.name for clip in clips])


def partitions(clips: Sequence[Clip]) -> Iterator[AuditIssue]:
    """Find speakers and recordings that are in more than one partition."""
    for kind, key in (("speaker", _speaker_key), ("recording", lambda clip: clip.path)):
        by_key = defaultdict(list)
        for clip in clips:
            by_key[key(clip)].append(clip)
        by_key.pop(None, None)
        names = [
            f"{own[0].speaker if kind == 'speaker' else own[0].file}: {' and '.join(sides)}"
            for own in by_key.values()
            if len(sides := dict.fromkeys(str(clip.partition) for clip in own)) > 1
        ]
        if names:
            message = (
                f"{len(names)} {kind}{'s are' if len(names) > 1 else ' is'} in more than one "
                f"partition, so a score would reward knowing the voice. Keep each {kind} in one "
                "partition, or go without partitions: --partition none."
            )
            if kind == "speaker":
                several = len({clip.corpus for clip in clips}) > 1
                remedy = "add --distinct-speakers" if several else "give them different names"
                message += f" If they are different people, {remedy}."
            yield AuditIssue("fault", f"{kind} in two partitions", message, names)


def class_sizes(corpus: Corpus, task: Task, truth: np.ndarray) -> Iterator[AuditIssue]:
    """Count the speakers that each class can be learnt from, and who can be held apart."""
    speakers: dict[str, set[int]] = {name: set() for name in task.classes or [task.label]}
    groups = speaker_groups(corpus.clips)
    for clip, value, group in zip(corpus.clips, truth, groups.tolist(), strict=True):
        if clip.partition != "test":
            speakers[task.classes[int(value)] if task.classes else task.label].add(group)
    scope = " outside test" if any(clip.partition == "test" for clip in corpus.clips) else ""
    if len(set(groups.tolist())) < len({speaker_of(clip) for clip in corpus.clips}):
        scope += " (those who share a recording count as one, so leave out an interviewer's rows)"

    def held_by(counts: range) -> str:
        return listing(
            f"{name!r} has {len(own)}" for name, own in speakers.items() if len(own) in counts
        )

    if too_few := held_by(range(FEWEST_SPEAKERS)):
        advice = "Add speakers."
        if task.classes:
            advice = (
                "Add speakers, or merge or remove the class. If the labels are ratings, add "
                "--task regression."
            )
        message = (
            f"Learning, tuning and testing on different people takes {FEWEST_SPEAKERS} "
            f"speakers{scope}, but {too_few}. {advice}"
        )
        yield AuditIssue("fault", "too few speakers", message)
    if few := held_by(range(FEWEST_SPEAKERS, FEW_SPEAKERS)):
        message = (
            f"With fewer than {FEW_SPEAKERS} speakers{scope}, a result may say more about those "
            f"people than about the label: {few}."
        )
        yield AuditIssue("caution", "few speakers", message)


def stray_labels(corpus: Corpus, truth: np.ndarray) -> Iterator[AuditIssue]:
    """Find speakers with several labels where most have one, which decides what is scored."""
    varied, repeated = labels_per_speaker(corpus, truth)
    if varied and len(varied) < repeated / 2 and corpus.clips[0].speaker:
        effect = (
            "Speakers are still the default unit, and these count once for each label"
            if len(varied) <= STRAY_SHARE * repeated
            else "So clips are scored, and not speakers"
        )
        message = (
            f"Most speakers have one label, but not the {len(varied):,} below. {effect}. "
            "Check their rows."
        )
        yield AuditIssue("caution", "several labels", message, varied)


def classes_by_partition(corpus: Corpus, task: Task, truth: np.ndarray) -> Iterator[AuditIssue]:
    """Find partitions that lack a class, or labels for some of their clips."""
    sides = np.array([clip.partition or "" for clip in corpus.clips])
    several = len({clip.corpus for clip in corpus.clips}) > 1
    consequences = {
        "train": "so there is nobody to learn it from. Move speakers into train.",
        "devel": "so settings are chosen without it.",
        "test": "so its score is over the other classes, and chance is higher.",
    }
    for side, consequence in consequences.items():
        own = truth[(sides == side) & ~np.isnan(truth)]
        if not len(own) and (side != "train" or (sides == "").all()):
            continue
        lacking = [repr(name) for number, name in enumerate(task.classes) if number not in own]
        if lacking or not len(own):
            what = listing(lacking) if len(own) else "any label"
            names = {corpus.clips[row].corpus for row in np.flatnonzero(sides == side)}
            whose = f" ({listing(sorted(names))})" if several and names else ""
            message = f"The partition '{side}'{whose} has no clip with {what}, {consequence}"
            yield AuditIssue(
                "fault" if side == "train" else "caution", f"missing from {side}", message
            )
    hidden = np.flatnonzero(np.isnan(truth))
    if 0 < len(hidden) < np.sum(sides == "test"):
        some = count(len(hidden), "clip")
        message = f"Without a label, {some} in test will be predicted but not scored."
        yield AuditIssue(
            "caution", "partly labelled test", message, [corpus.clips[n].name for n in hidden]
        )


def duplicates(
    corpus: Corpus, stats: Sequence[AudioStats], originals: np.ndarray
) -> Iterator[AuditIssue]:
    """Report the clips that are one recording. `originals` is what `find_duplicates` returns."""
    sets = defaultdict(list)
    for clip, one, original in zip(corpus.clips, stats, originals.tolist(), strict=True):
        sets[original].append((clip, one.digest))
    found = defaultdict(list)
    for members in (members for members in sets.values() if len(members) > 1):
        digests = {digest for _, digest in members}
        voices = {(digest, named_speaker(clip)) for clip, digest in members}
        if len({clip.partition for clip, _ in members}) > 1 or len(voices) > len(digests):
            kind = "duplicates across speakers"
        else:
            kind = "duplicates" if len(digests) == 1 else "near duplicates"
        sign = " = " if len(digests) == 1 else " ~ "
        found[kind].append(sign.join(_with_owner(clip) for clip, _ in members))
    together = "Duplicates and their speakers stay in one fold, but count double. Keep one of each."
    messages = {
        "duplicates across speakers": "The same audio appears under different speakers or "
        "partitions, as it is (=) or as a near duplicate (~), so a system would be tested on a "
        "clip that it has learnt. Keep one of each.",
        "duplicates": f"The same audio appears more than once. {together}",
        "near duplicates": "Some clips are near duplicates of each other: one recording, "
        f"re-encoded, rescaled or cut differently. {together}",
    }
    for kind, names in sorted(found.items()):
        yield AuditIssue("fault" if "across" in kind else "caution", kind, messages[kind], names)


def recordings(corpus: Corpus, stats: Sequence[AudioStats]) -> Iterator[AuditIssue]:
    """Find clips that can be analysed, but badly."""
    clips = [(clip.name, one) for clip, one in zip(corpus.clips, stats, strict=True)]
    short = [f"{name}: {one.seconds:.2f} s" for name, one in clips if one.seconds < SHORT_S]
    quiet = [f"{name}: {one.level_db:.0f} dB" for name, one in clips if one.level_db < QUIET_DB]
    clipped = [
        f"{name}: {one.clipped_share:.1%} of samples"
        for name, one in clips
        if one.clipped_share > CLIPPED_SHARE
    ]
    saturated = f"with over {CLIPPED_SHARE:.0%} of samples at full scale"
    for kind, found, phrase in (
        ("very short", short, f"shorter than {SHORT_S} s, too little for steady statistics"),
        ("nearly silent", quiet, f"below {QUIET_DB} dB of full scale, perhaps without any voice"),
        ("clipped", clipped, f"{saturated}, which distorts the spectrum"),
    ):
        if found:
            message = f"The corpus has {count(len(found), 'clip')} {phrase}. Listen to a few."
            yield AuditIssue("caution", kind, message, found)
    if len(rates := Counter(one.original_rate for one in stats)) > 1:
        counts = listing(
            f"{count(size, 'clip')} at {rate} Hz" for rate, size in rates.most_common()
        )
        message = (
            f"The sample rates differ ({counts}). Resampling does not hide that from a system."
        )
        yield AuditIssue("caution", "mixed sample rates", message)


def doubts(corpus: Corpus) -> Iterator[AuditIssue]:
    """Pass on what the corpus's reader was unsure of."""
    return (AuditIssue("caution", "reading", message) for message in corpus.cautions)


def unknown_speakers(corpus: Corpus) -> Iterator[AuditIssue]:
    if any(clip.speaker is None for clip in corpus.clips):
        message = (
            "The speakers are not given, so nothing shows that the people tested are new. "
            "If a column holds them, name it with --speaker."
        )
        yield AuditIssue("caution", "unknown speakers", message)
    elif corpus.clips and not named_speaker(corpus.clips[0]):
        named = {
            (cell, clip.path)
            for clip in corpus.clips
            for column, cell in clip.columns.items()
            if cell and normalise_name(column) == "speaker"
        }
        if len({speaker for speaker, _ in named}) < len(named):
            message = (
                "--speaker none takes each file for another person, but the column 'speaker' names "
                "some people more than once. If it is right, the score rewards knowing the voice."
            )
            yield AuditIssue("caution", "repeated speakers", message)


def _speaker_key(clip: Clip) -> Hashable:
    """Two corpora may spell one speaker in two ways."""
    return (speaker := named_speaker(clip)) and speaker_key(speaker)


def _with_owner(clip: Clip) -> str:
    known = [text for text in (named_speaker(clip), clip.partition, clip.label) if text]
    return f"{clip.name} ({', '.join(known)})" if known else clip.name
