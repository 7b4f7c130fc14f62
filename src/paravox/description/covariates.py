"""The columns that `describe` adjusts for, and those that it perhaps should."""

from collections.abc import Sequence

import numpy as np

from paravox.corpus import Corpus
from paravox.corpus.splits import speaker_groups
from paravox.description.contrasts import Question
from paravox.errors import InputError
from paravox.evaluation.baselines.demographics import Trait
from paravox.evaluation.results import AuditIssue
from paravox.metrics.effects import FEWEST_SPEAKERS
from paravox.tables.cells import as_text
from paravox.tables.table import column_key
from paravox.text import count, listing

CORPUS = "corpus"
NO_COVARIATE = "no covariate"
MOST_CATEGORIES = 50
MOST_CODES = 12  # So few different numbers may stand for sites or sentences.
UNEVEN = 0.25  # Standard deviations: past these, groups are no longer alike in age or sex.


def covariates(corpus: Corpus, names: Sequence[str]) -> list[Trait]:
    """Read the named columns. Several corpora are always adjusted for."""
    corpora = np.array([clip.corpus for clip in corpus.clips])
    found = [Trait(CORPUS, corpora)] if len(set(corpora)) > 1 else []
    for name in names:
        if column_key(name) not in (column_key(one.name) for one in found):
            found.append(_covariate(corpus, name))
    return found


def _covariate(corpus: Corpus, name: str) -> Trait:
    trait = Trait.read(name, corpus.column(name), may_be_numbers=True)
    values, value = np.unique(trait.values[trait.known], return_inverse=True)
    if not len(values):
        raise InputError(f"--adjust {name}: the column is empty. Fill it in, or leave it out.")
    if not trait.is_number and len(values) > MOST_CATEGORIES:
        raise InputError(
            f"--adjust {name}: the column has {len(values):,} different texts "
            f"({listing(values.tolist(), most=3)}), and the limit is {MOST_CATEGORIES}. "
            "Write numbers without their unit, or add a column that groups the values."
        )
    if trait.is_number and len(values) <= MOST_CODES:
        held = np.unique(
            np.column_stack([value, speaker_groups(corpus.clips)[trait.known]]), axis=0
        )
        if np.bincount(held[:, 0]).min() >= FEWEST_SPEAKERS:
            cells = [as_text(one) if np.isfinite(one) else "" for one in trait.values.tolist()]
            return Trait(name, np.array(cells))
    return trait


def complete(corpus: Corpus, names: Sequence[str]) -> tuple[Corpus, list[AuditIssue]]:
    """Leave out the labelled clips that lack a covariate, and name them."""
    kept, issues = np.array([clip.label is not None for clip in corpus.clips]), []
    unlabelled = ~kept
    for trait in covariates(corpus, names):
        if len(lacking := np.flatnonzero(~trait.known & ~unlabelled)):
            cells = corpus.column(trait.name)
            message = f"{count(len(lacking), 'clip')} without a usable {trait.name} took no part."
            lines = [f"{corpus.clips[row].name}: {cells[row]!r}" for row in lacking]
            issues.append(AuditIssue("caution", NO_COVARIATE, message, lines))
            kept[lacking] = False
    if len({corpus.clips[row].label for row in np.flatnonzero(kept)}) < 2:
        raise InputError(
            f"--adjust: the clips that have {' and '.join(names)} do not differ in their label. "
            "Adjust only for what is known of every class."
        )
    return corpus.take(np.flatnonzero(kept | unlabelled)), issues


def categories(trait: Trait) -> list[str]:
    return [] if trait.is_number else np.unique(trait.values).tolist()


def as_columns(traits: Sequence[Trait], clips: int) -> np.ndarray:
    """Return (clips, columns): each number, and a flag for each category but the first."""
    columns = (
        trait.values[:, None] if trait.is_number else trait.values[:, None] == categories(trait)[1:]
        for trait in traits
        if trait.is_number or categories(trait)[1:]
    )
    return np.hstack([np.empty((clips, 0)), *columns])


def is_uneven(trait: Trait, question: Question) -> bool:
    """Tell whether the speakers on two sides, or with low and high ratings, differ in a trait."""
    known = trait.known[question.rows]
    if question.contrast.within or not known.any():
        return False
    design, values = question.design.take(np.flatnonzero(known)), trait.inputs()[question.rows]
    is_rating = design.classes is None
    cells = design.speakers if is_rating else 2 * design.speakers + (design.x == 1)
    weights = 1 / np.bincount(cells)[cells]  # A speaker counts once on each side.
    spread = np.cov(design.x, values[known].T, aweights=weights, ddof=0)
    # The trait's slope on x, from one side to the other or over two deviations of the ratings.
    step = 2 * spread[0, 0] ** 0.5 if is_rating else 1
    allowed = UNEVEN * np.sqrt(spread.diagonal()[1:])
    return bool(np.any(step * abs(spread[0, 1:]) > spread[0, 0] * allowed + 1e-12))
