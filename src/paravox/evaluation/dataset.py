"""From an audited corpus to the arrays that systems learn from."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from paravox.audio.augmentation import Copy
from paravox.corpus import Clip, read_inputs
from paravox.corpus.splits import speaker_groups, speaker_numbers
from paravox.errors import InputError
from paravox.evaluation.duplicates import find_duplicates
from paravox.evaluation.own_noises import own_noises
from paravox.evaluation.prepare import AuditedCorpus
from paravox.features import AudioStats, FeatureSpec, extract_inputs, inspect_clips
from paravox.features.collect import extract_versions
from paravox.options import TrainOptions, path_list
from paravox.runtime import Runtime
from paravox.systems.dataset import NOBODY, WITHHELD, Dataset, TrainSplit
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)


def build_dataset(
    audited: AuditedCorpus,
    recipe: Recipe,
    parts: Sequence[TrainSplit],
    options: TrainOptions,
    runtime: Runtime,
    also: Sequence[FeatureSpec] = (),
) -> Dataset:
    """Extract what the systems read to learn from these parts, and in that pass `also`."""
    clips = audited.corpus.clips
    dataset = Dataset(
        task=audited.task,
        inputs={},
        truth=audited.truth,
        speakers=speaker_numbers(clips),
        groups=speaker_groups(clips),
        digests=np.array([one.digest for one in audited.stats]),
        seconds=np.array([one.seconds for one in audited.stats]),
        corpora=audited.corpora,
    )
    if paths := options["unlabelled"]:
        unlabelled = read_inputs(path_list(paths)).clips
        wanted = [s.features for s in recipe.systems if s.learner.pretrains]
        dataset = _with_unlabelled(dataset, audited, unlabelled, wanted, runtime)
    specs = dict.fromkeys([*(system.features for system in recipe.systems), *also])
    versions: dict[Copy | None, dict[FeatureSpec, None]] = {None: specs}
    for system in recipe.systems:
        for copy in system.robustness.copies_for(min(len(part.rows) for part in parts)):
            versions.setdefault(copy, {})[system.features] = None
    noises = own_noises(options["noise"], recipe, [*clips, *audited.withheld], dataset.digests)
    # What is test to one protocol may be trained on in another. The parts decide.
    trained_on = np.isin(np.arange(len(clips)), np.concatenate([part.rows for part in parts]))
    marked = [
        replace(clip, partition="train" if is_in else "test")
        for clip, is_in in zip(clips, trained_on, strict=True)
    ]
    found = extract_versions(marked, versions, noises, runtime)
    copies = {copy: inputs for copy, inputs in found.items() if copy}
    return replace(dataset, inputs=found[None], copies=copies)


def _with_unlabelled(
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
    usable = _readable(unlabelled, runtime, warn=True)
    if not usable:
        raise InputError(
            "None of the --unlabelled audio can be analysed. Mend it, or leave it out."
        )
    inputs = extract_inputs([clip for clip, _ in usable], wanted, runtime)
    return replace(dataset, unlabelled=inputs, repeats=repeated_groups(audited, usable, runtime))


def repeated_groups(
    audited: AuditedCorpus, extra: Sequence[tuple[Clip, AudioStats]], runtime: Runtime
) -> np.ndarray:
    """Return the group whose recording or file each extra clip repeats; for several, WITHHELD."""
    withheld = _readable(audited.withheld, runtime, warn=False)
    groups = [*speaker_groups(audited.corpus.clips).tolist(), *[WITHHELD] * len(withheld)]
    own = zip(audited.corpus.clips, audited.stats, strict=True)
    clips, stats = zip(*own, *withheld, *extra, strict=True)
    keys = [
        *zip(find_duplicates(clips, stats).tolist(), (c.path.resolve() for c in clips), strict=True)
    ]
    owners = defaultdict(set)
    for group, (original, path) in zip(groups, keys, strict=False):
        owners[original].add(group)
        owners[path].add(group)
    found = (owners[original] | owners[path] or {NOBODY} for original, path in keys[len(groups) :])
    return np.array([one.pop() if len(one) == 1 else WITHHELD for one in found])


def _readable(
    clips: Sequence[Clip], runtime: Runtime, *, warn: bool
) -> list[tuple[Clip, AudioStats]]:
    found = []
    for clip, stats in zip(clips, inspect_clips(clips, runtime), strict=True):
        if isinstance(stats, AudioStats):
            found.append((clip, stats))
        elif warn:
            logger.warning("Left out of the unlabelled audio: %s", stats)
    return found
