"""Training a model to use."""

from collections.abc import Sequence
from os import PathLike
from typing import Unpack

from paravox.api import settings as run_settings
from paravox.api.arguments import checked_corpus, checked_seed, unlabelled_clips
from paravox.api.model import Model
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
from paravox.options import RunOptions, TrainOptions, keywords, pick
from paravox.runtime import require_writable
from paravox.runtime.outputs import from_home, refuse_overwriting
from paravox.systems.fitting import fit
from paravox.systems.selection import check_task, select


class _Train(TrainOptions, RunOptions): ...


@keywords
def train(
    corpus: Corpus,
    systems: str | Sequence[str] | None = None,
    *,
    output: str | PathLike[str] | None = None,
    **options: Unpack[_Train],
) -> Model:
    """Fit one system, or a fusion, exactly as `evaluate` fits it in a fold.

    A test partition is left out. The model is saved as `output`, if that is given.
    """
    corpus, given = checked_corpus(corpus), pick(TrainOptions, options)
    runtime = run_settings.runtime(**pick(RunOptions, options))
    if output is not None:
        refuse_overwriting(from_home(output), [*corpus.tables, *(c.path for c in corpus.clips)])
        require_writable(from_home(output))
    task, seed, skip_unreadable = (
        given["task"],
        checked_seed(given["seed"]),
        given["skip_unreadable"],
    )
    recipe = select(systems, epochs=given["epochs"], settings=given["settings"]).answering()
    require_speakers(corpus)
    learnt = corpus.take(n for n, clip in enumerate(corpus.clips) if clip.partition != "test")
    withheld = [clip for clip in corpus.clips if clip.partition == "test"]
    if not learnt:
        raise InputError(f"{corpus.source} is all test, which train leaves out.")
    target = Task.of(learnt, task)
    recipe = check_task(recipe, target)
    extra = unlabelled_clips(given["unlabelled"])

    audited = raise_on_faults(
        audit_corpus(learnt, target, runtime, beside=withheld), skip_unreadable=skip_unreadable
    )
    part = whole_part(audited)
    dataset = build_dataset(audited, recipe, runtime, extra, withheld)
    (fitted,) = fit(recipe, dataset, [part], seed, runtime)

    # Counted and not named: a model gets passed on, and file names often tell who speaks.
    left_out = [f.message for f in audited.audit if f.kind in (audit.UNREADABLE, audit.NO_LABEL)]
    remarks = dict.fromkeys(note for record in fitted.records.values() for note in record.notes)
    model = Model.trained(
        fitted.ensemble.subset(recipe.output or ""),
        dataset,
        audited.corpus,
        audited.profiles,
        seed=seed,
        runtime=runtime,
        notes=[*left_out, *remarks],
    )
    if output is not None:
        model.save(output)
    return model
