"""Training a model to use."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from paravox.api import settings as run_settings
from paravox.api.arguments import Paths, checked_corpus, checked_seed, unlabelled_clips
from paravox.api.model import Model
from paravox.api.settings import RunOptions
from paravox.corpus import Corpus
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.evaluation import audit
from paravox.evaluation.prepare import (
    audit_corpus,
    build_dataset,
    raise_on_faults,
    require_speakers,
)
from paravox.evaluation.protocol import whole_part
from paravox.systems.fitting import fit
from paravox.systems.selection import check_task, select


def train(
    corpus: Corpus,
    systems: str | Sequence[str] | None = None,
    *,
    task: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    settings: Mapping[str, object] | None = None,
    unlabelled: Paths | None = None,
    skip_unreadable: bool = False,
    **options: Unpack[RunOptions],
) -> Model:
    """Fit one system, or a fusion, exactly as `evaluate` fits it in a fold.

    A test partition is left out. The arguments mean the same as for `evaluate`.
    """
    runtime, seed = run_settings.runtime(**options), checked_seed(seed)
    recipe = select(systems, epochs=epochs, settings=settings).answering()
    require_speakers(checked_corpus(corpus))
    learnt = corpus.take(n for n, clip in enumerate(corpus.clips) if clip.partition != "test")
    withheld = [clip for clip in corpus.clips if clip.partition == "test"]
    if not learnt:
        raise InputError(f"{corpus.source} is all test, which train leaves out.")
    target = Task.of(learnt, task)
    recipe = check_task(recipe, target)
    extra = unlabelled_clips(unlabelled)

    audited = raise_on_faults(
        audit_corpus(learnt, target, runtime, beside=withheld), skip_unreadable=skip_unreadable
    )
    part = whole_part(audited)
    dataset = build_dataset(audited, recipe, runtime, extra, withheld)
    (fitted,) = fit(recipe, dataset, [part], seed, runtime)

    # Counted and not named: a model gets passed on, and file names often tell who speaks.
    left_out = [f.message for f in audited.audit if f.kind in (audit.UNREADABLE, audit.NO_LABEL)]
    remarks = dict.fromkeys(note for record in fitted.records.values() for note in record.notes)
    return Model.trained(
        fitted.ensemble.subset(recipe.output or ""),
        dataset,
        audited.corpus,
        audited.profiles,
        seed=seed,
        runtime=runtime,
        notes=[*left_out, *remarks],
    )
