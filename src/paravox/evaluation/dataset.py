"""From an audited corpus to the arrays that systems learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paravox.audio.augmentation import Copy
from paravox.corpus import read_inputs
from paravox.corpus.splits import speaker_groups, speaker_numbers
from paravox.evaluation.own_features import audio_parts, with_tables
from paravox.evaluation.own_noises import own_noises
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.pretraining import other_corpus, with_unlabelled
from paravox.evaluation.steps import SteppedCorpus
from paravox.features import FeatureSpec
from paravox.features.collect import extract_versions
from paravox.options import TrainOptions, path_list
from paravox.runtime import Runtime
from paravox.systems.dataset import Dataset, TrainSplit
from paravox.systems.system import Recipe


def build_dataset(
    audited: AuditedCorpus,
    recipe: Recipe,
    parts: Sequence[TrainSplit],
    options: TrainOptions,
    runtime: Runtime,
    also: Sequence[FeatureSpec] = (),
) -> Dataset:
    """Extract what the systems read to learn from these parts, and in that pass `also`."""
    if isinstance(audited, SteppedCorpus):
        whole = [TrainSplit(np.unique(audited.owners[part.rows])) for part in parts]
        return audited.spread(build_dataset(audited.whole, recipe, whole, options, runtime))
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
        dataset = with_unlabelled(dataset, audited, unlabelled, wanted, runtime)
    if options["pretrain_on"]:
        dataset = replace(dataset, other=other_corpus(audited, recipe, options, runtime))
    specs = dict.fromkeys([*(system.features for system in recipe.systems), *also])
    from_audio = dict.fromkeys(part for spec in specs for part in audio_parts(spec))
    versions: dict[Copy | None, dict[FeatureSpec, None]] = {None: from_audio}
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
    inputs = {spec: with_tables(spec, found[None]) for spec in specs}
    return replace(dataset, inputs=inputs, copies=copies)
