"""A user's features meet the corpus: a table's rows find their clips, a function its columns."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from paravox.audio import RATE, Recording
from paravox.corpus import Clip, Corpus
from paravox.corpus.feature_table import FeatureTable, RowKey
from paravox.corpus.index import ClipIndex, elsewhere
from paravox.errors import InputError
from paravox.features import Feature, FeatureBatch, FeatureSpec, columns, feature_set
from paravox.features.own import FromFunction, FromTable, OwnSet, tables_of
from paravox.learners.estimator import Estimator
from paravox.systems.system import Recipe
from paravox.tables.table import column_key
from paravox.text import count, listing

logger = logging.getLogger(__name__)

SAME_END_S = 0.1  # Decoders and rounding differ on where a file ends.


def with_own_features(recipe: Recipe, corpus: Corpus, seconds: np.ndarray) -> Recipe:
    """Return the recipe with its tables read for these clips, and every column named."""
    # Systems may share a table or a function.
    resolved: dict[object, tuple[OwnSet, list[str]]] = {}

    def resolve(feature: Feature) -> tuple[Feature, list[str]]:
        if not isinstance(own := feature_set(feature.name), OwnSet):
            return feature, []
        if (key := own.given if isinstance(own.given, Path) else id(own.given)) not in resolved:
            # Features are told apart by name, and any two lambdas have the same.
            if any(other.name == own.name for other, _ in resolved.values()):
                own = replace(own, name=f"{own.name} ({len(resolved) + 1})")
            if isinstance(own, FromTable):
                resolved[key] = _from_table(own, corpus, seconds)
            else:
                resolved[key] = _from_function(own, corpus)
        own, notes = resolved[key]
        return feature._replace(name=own.name), notes

    systems = []
    for system in recipe.systems:
        features, by_feature = zip(*map(resolve, system.features), strict=True)
        notes = (*system.notes, *(note for own in by_feature for note in own))
        learner = system.learner
        if isinstance(learner, Estimator):
            learner = replace(learner, columns=tuple(n for one in features for n in columns(one)))
        systems.append(replace(system, features=features, learner=learner, notes=notes))
    return replace(recipe, systems=tuple(systems))


def audio_parts(spec: FeatureSpec) -> list[FeatureSpec]:
    """Return what must be computed from the audio for an input."""
    return [(one,) for one in spec if not tables_of([one])] if tables_of(spec) else [spec]


def with_tables(spec: FeatureSpec, extracted: Mapping[FeatureSpec, FeatureBatch]) -> FeatureBatch:
    """Return an input from its `audio_parts` and its tables."""

    def matrix(feature: Feature) -> np.ndarray:
        own = feature_set(feature.name)
        return own.values if isinstance(own, FromTable) else extracted[feature,].matrix()

    return FeatureBatch.of(np.hstack([*map(matrix, spec)])) if tables_of(spec) else extracted[spec]


def _from_function(own: OwnSet, corpus: Corpus) -> tuple[OwnSet, list[str]]:
    """Return a function with the columns of the first clip, and what a report should say of it."""
    assert isinstance(own, FromFunction)
    try:
        names = tuple(own.measure(Recording.of(corpus.clips[0]).read().samples, RATE))
    except InputError as error:
        raise error.about(corpus.clips[0].name) from error.__cause__
    if not names:
        raise InputError(f"{own.name} gives no values. Return at least one number.")
    return replace(own, names=names), [f"It reads {count(len(names), 'value')} of {own.name}."]


def _from_table(own: FromTable, corpus: Corpus, seconds: np.ndarray) -> tuple[OwnSet, list[str]]:
    """Return a table with a row for each clip, and what a report should say of it."""
    table = FeatureTable.read(own.given, own.encoding)
    one_per_corpus = {clip.corpus: clip for clip in corpus.clips}.values()
    described = {column_key(name) for clip in one_per_corpus for name in clip.columns}
    features, left_out = table.features([*corpus.roles, corpus.label_name or ""], described)
    lines = _lines(table, np.column_stack([*features.values()]), corpus, seconds)
    features = {name: values[lines] for name, values in features.items()}
    # A corpus's table often holds its label twice: as a name and as a code.
    recoded = [*_recoded_labels(features, corpus)]
    left_out += [name for name in recoded if column_key(name) in described]
    features = {name: values for name, values in features.items() if name not in left_out}
    if not features:
        raise InputError(f"{table.rows.source} has the label, but no features. Check the table.")
    values = np.column_stack([*features.values()])
    if len(features) > 1 and len(empty := np.flatnonzero(np.isnan(values).all(axis=1))):
        raise InputError(
            f"{table.rows.source}: the row is empty for {count(len(empty), 'clip')}: "
            f"{listing(corpus.clips[row].name for row in empty)}. Fill it in, or take the clip out "
            "of the corpus."
        )
    notes = [
        f"Taken from {own.name}: {count(len(features), 'column')} ({listing(features, most=12)})."
    ]
    if left_out:
        notes.append(f"Left out, as no features: {listing(left_out, most=12)}.")
    logger.info("%s", " ".join(notes))
    if telling := listing(name for name in recoded if name in features):
        notes.append(f"The label itself seems to be among them, under another name: {telling}.")
        logger.warning("%s: %s Remove it.", table.rows.source, notes[-1])
    notes.append("Whether they were made without the held-out labels cannot be checked here.")
    return replace(own, given=None, names=tuple(features), values=values), notes


def _recoded_labels(features: Mapping[str, np.ndarray], corpus: Corpus) -> Iterator[str]:
    """Yield the columns with one value for each label and one label for each value."""
    rows = np.flatnonzero([clip.label is not None for clip in corpus.clips])
    labels = [str(corpus.clips[row].label) for row in rows]
    names, first, label = np.unique(labels, return_index=True, return_inverse=True)
    if 2 * len(names) > len(rows):  # Labels that hardly repeat would match any column.
        return
    for name, values in features.items():
        codes = values[rows[first]]
        if np.array_equal(codes[label], values[rows]) and len(set(codes)) == len(names):
            yield name


def _lines(
    table: FeatureTable, values: np.ndarray, corpus: Corpus, seconds: np.ndarray
) -> list[int]:
    """Return each clip's line of the table. Lines of other clips are passed over."""
    index, places, clips = ClipIndex(corpus), table.rows.places, corpus.clips
    found: dict[int, list[tuple[bool, int]]] = defaultdict(list)
    unmatched = []
    for line, key in enumerate(table.row_keys()):
        try:
            rows = _clips_of(key, index, clips, seconds)
        except InputError as error:
            raise error.about(places[line]) from None
        for row in rows:
            found[row].append((key.file != clips[row].file, line))
        if not rows:
            unmatched.append(str(key))

    if missing := [clip.name for row, clip in enumerate(clips) if row not in found]:
        hint = f" Its rows for {listing(unmatched, most=3)} match no clip." if unmatched else ""
        raise InputError(
            f"{table.rows.source} has no row for {len(missing):,} of {count(len(clips), 'clip')}: "
            f"{listing(missing, most=10)}.{hint} Rows are matched by file and by start and end. "
            "Add the rows, or take those clips out of the corpus."
        )
    chosen = []
    for row, clip in enumerate(clips):
        (loosely, line), *others = sorted(found[row])  # The corpus's own spelling comes first.
        for other in (other for alike, other in others if alike == loosely):
            if not np.array_equal(values[line], values[other], equal_nan=True):
                raise InputError(
                    f"{clip.name} has two rows that differ: {places[line]} and {places[other]}. "
                    "Keep one row per clip, such as the mean over its frames."
                )
        chosen.append(line)
    return chosen


def _clips_of(
    key: RowKey, index: ClipIndex, clips: Sequence[Clip], seconds: np.ndarray
) -> list[int]:
    """Return the clip that a row describes, if any: several times if the corpus repeats it."""
    start, end = key.times or (0, None)

    def fits(row: int) -> bool:
        clip = clips[row]
        other_channel = None not in (key.channel, clip.channel) and key.channel != clip.channel
        other_end = end and not clip.end and abs(clip.start + seconds[row] - end) > SAME_END_S
        return not (other_channel or other_end or elsewhere(key.file, clip))

    rows = [*filter(fits, index.find(*key))]
    if len({(clips[row].path, clips[row].name) for row in rows}) > 1:
        raise InputError(
            f"{key} could be any of {listing(clips[row].name for row in rows)}. Give each clip a "
            "row, with its whole path, 'start' and 'end' for segments, and 'channel' for channels."
        )
    if not rows and start and not end:
        # A frame, as openSMILE writes them. The first of them must not pass for the whole clip.
        around = (r for r in index.find(key.file) if 0 < start - clips[r].start < seconds[r])
        return [*filter(fits, around)]
    return rows
