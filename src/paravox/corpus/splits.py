"""Speaker-disjoint folds.

They depend on the speakers' names and labels and on the seed, never on the order of the clips.
`classes` is the number of classes, or 0 for ratings.
"""

from collections.abc import Sequence

import numpy as np

from paravox.audio.clip import Clip
from paravox.corpus.speakers import speaker_keys


def named_speaker(clip: Clip) -> str | None:
    """Return the clip's speaker, unless that is only its file, as with `--speaker none`."""
    return None if clip.speaker == clip.file else clip.speaker


def speaker_of(clip: Clip) -> str:
    return named_speaker(clip) or str(clip.path)


def count_speakers(clips: Sequence[Clip]) -> int:
    """Beside named speakers, a recording that has none is nobody."""
    return len({*map(named_speaker, clips)} - {None} or {*map(speaker_of, clips)})


def speaker_numbers(clips: Sequence[Clip]) -> np.ndarray:
    """Number the speakers in order of name."""
    names = [speaker_of(clip) for clip in clips]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names], dtype=np.int64)


def speaker_groups(clips: Sequence[Clip]) -> np.ndarray:
    """Number the sets of clips that stay together.

    Those are speakers, joined by any file or duplicate that they share and by names that may be one
    person's.
    """
    speakers = speaker_numbers(clips)
    own = speakers.tolist()
    ties: set[tuple[int, object]] = set(zip(own, (clip.path for clip in clips), strict=True))
    names = set(zip(own, map(named_speaker, clips), strict=True))
    ties |= {(speaker, key) for speaker, name in names if name for key in speaker_keys(name)}
    ties |= {(own[row], clip.duplicate_of) for row, clip in enumerate(clips) if clip.duplicate_of}
    numbers: dict[object, int] = {}
    pairs = [(speaker, numbers.setdefault(tie, len(numbers))) for speaker, tie in ties]
    if len(pairs) == len(numbers):
        return speakers  # Nothing is shared, which spares SciPy's import.
    from scipy.sparse import coo_array, csgraph

    tied = coo_array((np.ones(len(pairs)), np.transpose(pairs)))
    # Groups are numbered in the order of their first speaker, on which the folds depend.
    _, groups = csgraph.connected_components(tied @ tied.T, directed=False)
    return groups[speakers].astype(np.int64)


def class_counts(groups: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """Return (groups, classes) clip counts. Ratings are first cut into a few bands."""
    names, group = np.unique(groups, return_inverse=True)
    if not classes:
        bands = int(np.clip(len(names) // 10, 2, 5))
        # Bands hold as many speakers as each other, however many clips those have.
        weights = 1 / np.bincount(group)[group]
        _, value = np.unique(y, return_inverse=True)
        mass = np.bincount(value, weights) / len(names)
        y = (bands * (np.cumsum(mass) - mass / 2)).astype(np.int64)[value]
    names_y, y = np.unique(y, return_inverse=True)
    counts = np.zeros((len(names), len(names_y)), np.int64)
    np.add.at(counts, (group, y), 1)
    return counts


def mostly_one_label(counts: np.ndarray) -> bool:
    """Tell whether most speakers have a single label, as patients and controls do."""
    return bool(np.mean(np.count_nonzero(counts, axis=1) == 1) > 0.5)


def speakers_in_rarest_class(counts: np.ndarray) -> int:
    return int(np.count_nonzero(counts, axis=0).min())


def stratified_folds(
    groups: np.ndarray, y: np.ndarray, classes: int, *, count: int, seed: int, vary: bool = False
) -> np.ndarray:
    """Return each clip's fold, so that every fold gets an even share of every class.

    The shares are of speakers if most have one label, and otherwise of clips. The seed only breaks
    ties, of which speakers of unequal size have none, unless it may `vary` their order too.
    """
    counts = class_counts(groups, y, classes)
    if mostly_one_label(counts):
        counts = np.sign(counts)
    shares = counts / counts.sum(axis=0)
    count = min(count, len(shares))
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(shares))
    sizes = shares[shuffled].max(axis=1) * (2 ** rng.uniform(-1, 1, len(shares)) if vary else 1)
    loads, members = np.zeros((count, shares.shape[1])), np.zeros(count)
    fold_of_group = np.empty(len(shares), np.int64)
    # Those who hold most of a class go first, each to the fold that has least of what they bring.
    for group in shuffled[np.argsort(-sizes, kind="stable")]:
        fold = np.lexsort((members, (loads @ shares[group]).round(12)))[0]
        loads[fold] += shares[group]
        members[fold] += 1
        fold_of_group[group] = fold
    return fold_of_group[np.unique(groups, return_inverse=True)[1]]
