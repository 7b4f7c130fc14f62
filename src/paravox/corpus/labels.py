"""Finding the labels against which a model's predictions can be scored."""

import logging
from contextlib import suppress
from dataclasses import replace

from paravox.corpus import Corpus
from paravox.corpus.roles import relabelled
from paravox.corpus.task import Task
from paravox.errors import InputError
from paravox.text import count, listing

logger = logging.getLogger(__name__)


def with_labels(corpus: Corpus, task: Task, label: str | None) -> Corpus | None:
    """Return the corpus with the labels that the model can be scored on, or None if it has none.

    They come from the column `label`, or else the corpus's own, or else the model's.
    """
    if label is not None:
        return _scorable(relabelled(corpus, label), task)
    found = corpus if corpus.label_name else _labelled_by_guess(corpus, task)
    try:
        return _scorable(found, task) if found else None
    except InputError as error:  # Nobody asked for a score, so the predictions go ahead.
        logger.info("The predictions are not scored. %s", error)
        return None


def _labelled_by_guess(corpus: Corpus, task: Task) -> Corpus | None:
    """Try the column that the model was trained on, and then the column `label`."""
    with suppress(InputError):
        return relabelled(corpus, task.label)
    # Subfolders' names come as this column too, and they may be speakers or dates.
    with suppress(InputError):
        if all(map(task.match, set(corpus.column("label")))):
            return relabelled(corpus, "label")
    return None


def _scorable(corpus: Corpus, task: Task) -> Corpus:
    """Spell the labels as the model does, and take away those that are none of its classes."""
    if not task.classes:
        corpus.ratings()  # Refuses text that is not a number.
        return corpus
    labels = {clip.label for clip in corpus.clips}
    known = {label: task.match(label) for label in labels if label is not None}
    strange = {label for label, name in known.items() if name is None}
    where, names = f"{corpus.source}: column {corpus.label_name!r}", listing(sorted(strange))
    if strange and strange == set(known):
        raise InputError(f"{where} holds {names}, but the model knows {listing(task.classes)}.")
    if strange:
        unscored = count(sum(clip.label in strange for clip in corpus.clips), "clip")
        logger.warning(
            "%s has classes that the model lacks: %s. Unscored: %s.", where, names, unscored
        )
    return corpus.with_clips(
        replace(clip, label=known.get(clip.label or "")) for clip in corpus.clips
    )
